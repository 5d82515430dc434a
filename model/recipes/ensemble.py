"""The default model: the market's probabilities, with a learned correction."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from gayau.model.batches import Batch
from gayau.model.corrections import correction_loss
from gayau.model.inputs import Inputs
from gayau.model.recipes.handicapper import Handicapper


@dataclass(frozen=True)
class Ensemble(Handicapper):
    heads = 2
    market = "market"
    dropout = 0.2
    prior = ((1.04, 0.05), (0.2, 0.15), (0.55, 0.15), (0.55, 0.15), (0.3, 0.15))

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        win, place = output.unbind(1)
        return correction_loss(win, place, batch["market"], batch)

    def evidence(self, scores: np.ndarray, inputs: Inputs) -> np.ndarray:
        return np.column_stack([np.log(inputs.runner["market"]), scores])
