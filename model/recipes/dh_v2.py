"""DH_v2, the end-to-end model that Ga Yau sketched and left unfinished.

The paper gives no settings for it, so the constants and priors here are judgements.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from torch import Tensor, nn

from gayau.data.history import History
from gayau.model.base import Calibration, Model, check_ranges, with_recency_weights
from gayau.model.features.ga_yau import raw_runs
from gayau.model.inputs import Inputs
from gayau.model.metrics import MIN_PROBABILITY
from gayau.model.networks.dh_v2 import DhV2Network
from gayau.model.training.batches import Batch, Schedule
from gayau.model.training.losses import cross_entropy, placing_loss
from gayau.support.regression import fit_logit

_WIDTH = 48
_HALF_LIFE = 5.0
"""The years after which a race counts half as much in training."""
_RESULTS_WEIGHT = 0.25
"""The weight of results in the loss, against 1 for past prices, which are far less noisy."""
_POWERS = (1.05, 0.87, 0.75)
"""First, second and third places follow the market's probabilities raised to about these."""


@dataclass(frozen=True)
class DhV2(Model):
    board: bool = True
    """Whether the forecast starts from today's odds, or from the network's own price."""
    runs: int = 8
    """How many of each horse's past runs are encoded."""
    epochs: int = 8

    def __post_init__(self) -> None:
        check_ranges(self, runs=(1, 64), epochs=(1, 10_000))

    def features(self, history: History, own: pd.DataFrame) -> Inputs:
        return raw_runs(history, self.runs)

    def network(self, inputs: Inputs) -> nn.Module:
        return DhV2Network(inputs, _WIDTH)

    def prepare(self, network: nn.Module, train: Inputs) -> Inputs:
        assert isinstance(network, DhV2Network)
        network.fit(train)
        return with_recency_weights(train, _HALF_LIFE)

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        price, win, place = output.unbind(-1)
        market = batch["market"].clamp(min=MIN_PROBABILITY).log()
        first, second, third = (
            placing_loss(power * market + correction, batch, index + 1)
            for index, (power, correction) in enumerate(zip(_POWERS, (win, place, place), strict=True))
        )
        price_loss = cross_entropy(price, batch["market"], batch["mask"], batch["weight"])
        return price_loss + _RESULTS_WEIGHT * (first + (second + third) / 2)

    def schedule(self, races: int) -> Schedule:
        batch_size = min(64, max(16, races // 64))
        return Schedule(self.epochs, batch_size, learning_rate=6e-3, weight_decay=0.3, anneal=True)

    def calibrate(self, scores: np.ndarray, earlier: Inputs) -> Calibration:
        """Fit the weights of the network's price, its two corrections and, with `board`, the market."""
        prior = np.array([0, 0.55, 0.1, 1.03] if self.board else [1, 0.55, 0.1])
        prior_sd = np.array([0.1, 0.3, 0.3, 0.1])[: len(prior)]
        won = earlier.outcome["position"] == 1
        weights, _ = fit_logit(earlier.fields, self._predictors(scores, earlier), won, prior, prior_sd)
        return lambda scores, inputs: {
            "probability": inputs.fields.softmax((self._predictors(scores, inputs) * weights).sum(1))
        }

    def _predictors(self, scores: np.ndarray, inputs: Inputs) -> np.ndarray:
        return np.column_stack([scores, np.log(inputs.runner["market"])]) if self.board else scores
