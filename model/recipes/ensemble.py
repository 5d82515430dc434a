"""The default model: the market's probabilities, with a learned correction."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from gayau.model.inputs import Inputs
from gayau.model.recipes.handicapper import Handicapper
from gayau.model.training.batches import Batch
from gayau.model.training.corrections import correction_loss

_USUAL_MIX = np.array([0.2, 0.55, 0.55, 0.3])
"""The committee's four scores as a long history weighs them.

They are right or wrong together, so one weight on this mix lets a short history learn how far to trust them.
"""


@dataclass(frozen=True)
class Ensemble(Handicapper):
    heads = 2
    market = "market"
    dropout = 0.2
    prior = ((1.04, 0.05), (0.5, 0.25), *[(0, 0.1)] * len(_USUAL_MIX))

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        win, place = output.unbind(1)
        return correction_loss(win, place, batch["market"], batch)

    def evidence(self, scores: np.ndarray, inputs: Inputs) -> np.ndarray:
        return np.column_stack([np.log(inputs.runner["market"]), (scores * _USUAL_MIX).sum(1), scores])
