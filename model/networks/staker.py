"""A network that turns a forecast and the odds into a preference for each runner over not betting."""

import torch
from torch import Tensor, nn

from gayau.model.metrics import LEAST_PROBABILITY
from gayau.model.networks.standardise import Standardise
from gayau.model.training.batches import Batch
from gayau.model.training.losses import log_chances

_SHARPNESS = 50.0
_MARGIN = 0.04
_HIDDEN = 8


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
        known = torch.stack([10 * value, price - 2], -1)
        adjustment = self.adjust(torch.cat([known, self.standardise(batch["own"])], -1))[..., 0]
        return _SHARPNESS * (value - _MARGIN) + adjustment
