"""A network that turns a forecast and the odds into a preference for each runner over not betting."""

import torch
from torch import Tensor, nn

from gayau.data.forecasts import Policy
from gayau.model.metrics import LEAST_PROBABILITY
from gayau.model.networks.layers import Standardise
from gayau.model.training.batches import Batch
from gayau.model.training.losses import log_chances

_MARGIN = 0.04
_HIDDEN = 8
_USUAL_VALUE = 0.1


class Staker(nn.Module):
    """Each runner's score against "no bet", which scores zero.

    It starts as a value bettor, so it cannot collapse to "no bet" before it has learnt anything. It knows
    nothing that names a runner, so it cannot memorise the longshots that won.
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
        opinions = torch.stack([batch["market"], batch["probability"]], -1).clamp(min=LEAST_PROBABILITY).log()
        price = batch["odds"].clamp(min=1).log()
        value = (log_chances(opinions @ self.blend, mask) + price).clamp(-1, 1)
        return Policy.SHARPNESS * (value - self._margin(value, price, self.standardise(batch["own"])))

    def policy(self) -> Tensor:
        """The figures of `Policy.COLUMNS`, for a bet of a usual value that is average in all else."""
        price = torch.tensor(Policy.ODDS).log()
        average = torch.zeros(len(price), len(self.standardise.mean))
        return torch.cat(
            [self.blend[1:].clamp(0, 1), self._margin(torch.full_like(price, _USUAL_VALUE), price, average)]
        )

    def _margin(self, value: Tensor, price: Tensor, own: Tensor) -> Tensor:
        known = torch.stack([10 * value, price - 2], -1)
        return _MARGIN - self.adjust(torch.cat([known, own], -1))[..., 0] / Policy.SHARPNESS
