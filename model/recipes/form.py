"""A model that never sees today's odds."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from gayau.model.base import Calibration
from gayau.model.batches import Batch
from gayau.model.blend import weigh
from gayau.model.inputs import Inputs
from gayau.model.losses import cross_entropy, placing_loss
from gayau.model.recipes.handicapper import Handicapper


@dataclass(frozen=True)
class Form(Handicapper):
    heads = 3
    sees_odds = False

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        win, place, market = output.unbind(1)
        minor = placing_loss(place, batch, 2) + placing_loss(place, batch, 3)
        taught = cross_entropy(market, batch["closing"], batch["mask"], batch["weight"])
        return placing_loss(win, batch, 1) + minor / 2 + 3 * taught

    def calibrate(self, scores: np.ndarray, earlier: Inputs) -> Calibration:
        won = earlier.outcome["position"] == 1
        weights, _ = weigh(earlier.fields, scores, won, np.array([0.4, 0.2, 0.4]), 0.3)
        return lambda scores, inputs: inputs.fields.softmax((scores * weights).sum(1))
