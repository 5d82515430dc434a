"""The default model: the market's probabilities, with a learned correction."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from gayau.model.base import Calibration
from gayau.model.batches import Batch
from gayau.model.blend import weigh
from gayau.model.inputs import Inputs
from gayau.model.losses import placing_loss
from gayau.model.networks.committee import log_market
from gayau.model.recipes.handicapper import Handicapper

_POWERS = (1.05, 0.87, 0.75)
"""The market's probabilities, raised to these, are about right for first, second and third."""
_PRIOR, _DOUBT = np.array([1.0, 0.4, 0.25]), np.array([0.1, 0.2, 0.2])


@dataclass(frozen=True)
class Ensemble(Handicapper):
    heads = 2
    sees_odds = True

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        market, (win, place) = log_market(batch), output.unbind(1)
        first, second, third = (power * market for power in _POWERS)
        minor = placing_loss(second + place, batch, 2) + placing_loss(third + place, batch, 3)
        return placing_loss(first + place + 0.7 * win, batch, 1) + minor / 2

    def calibrate(self, scores: np.ndarray, earlier: Inputs) -> Calibration:
        def weights(preoff: bool) -> np.ndarray:
            races = np.flatnonzero(earlier.race["preoff"] == preoff)
            rows = earlier.fields.rows(races)
            won = earlier.outcome["position"][rows] == 1
            return weigh(earlier.fields.select(races), _terms(scores, earlier)[rows], won, _PRIOR, _DOUBT)[0]

        by_board = np.array([weights(False), weights(True)])

        def calibration(scores: np.ndarray, inputs: Inputs) -> np.ndarray:
            board = inputs.race["preoff"].astype(int)[inputs.fields.race]
            return inputs.fields.softmax((_terms(scores, inputs) * by_board[board]).sum(1))

        return calibration


def _terms(scores: np.ndarray, inputs: Inputs) -> np.ndarray:
    return np.column_stack([np.log(inputs.runner["market"]), scores[:, ::-1]])
