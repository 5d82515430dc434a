"""The network of `profit-loss`, which turns a forecast and the odds into a preference over not betting."""

import torch
from torch import Tensor, nn

from gayau.data.forecasts import Policy
from gayau.model.metrics import MIN_PROBABILITY
from gayau.model.networks.layers import Standardise
from gayau.model.training.batches import Batch
from gayau.model.training.losses import masked_log_softmax

_INITIAL_MARGIN = 0.04
"""The log expected return that an untrained network needs to bet. Like the next two, a judgement."""
_HIDDEN = 8
_TYPICAL_VALUE = 0.1


class StakingNetwork(nn.Module):
    """Scores each runner against "no bet", which scores zero.

    It starts as a value bettor, so it cannot collapse to "no bet" before it has learnt anything. No input
    identifies a runner, so it cannot memorise the longshots that won.
    """

    blend: Tensor
    """The weights of the market and the forecast."""

    def __init__(self, own: int) -> None:
        super().__init__()
        self.register_buffer("blend", torch.tensor([0.0, 1.0]))
        self.standardise = Standardise(own)
        self.adjust = nn.Sequential(nn.Linear(own + 2, _HIDDEN), nn.Tanh(), last := nn.Linear(_HIDDEN, 1))
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)

    def forward(self, batch: Batch) -> Tensor:
        mask = batch["mask"]
        log_probabilities = (
            torch.stack([batch["market"], batch["probability"]], -1).clamp(min=MIN_PROBABILITY).log()
        )
        price = batch["odds"].clamp(min=1).log()
        value = (masked_log_softmax(log_probabilities @ self.blend, mask) + price).clamp(-1, 1)
        return Policy.SHARPNESS * (value - self._margin(value, price, self.standardise(batch["own"])))

    def policy(self) -> Tensor:
        """Return the values of `Policy.COLUMNS`, for a bet of typical value and average features."""
        price = torch.tensor(Policy.ODDS).log()
        average = torch.zeros(len(price), len(self.standardise.mean))
        return torch.cat(
            [self.blend[1:].clamp(0, 1), self._margin(torch.full_like(price, _TYPICAL_VALUE), price, average)]
        )

    def _margin(self, value: Tensor, price: Tensor, own: Tensor) -> Tensor:
        predictors = torch.stack([10 * value, price - 2], -1)
        return _INITIAL_MARGIN - self.adjust(torch.cat([predictors, own], -1))[..., 0] / Policy.SHARPNESS
