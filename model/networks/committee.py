"""Many small networks, each shared by all runners, trained side by side as one."""

import torch
from torch import Tensor, nn

from gayau.model.networks.standardise import Standardise
from gayau.model.training.batches import Batch
from gayau.model.training.corrections import log_of

_ODDS_CAP = 99
_BOARD_SD = [4.0, 4.0, 10.0]
"""How much more each of the board's inputs may matter than a feature does."""


class Committee(nn.Module):
    """Scores of `[members, heads, races, slots]` in training.

    Otherwise each runner has the members' mean for each head, and then the linear member's two corrections.
    Each member has one hidden layer. Its heads start at zero, so an untrained committee has no opinion.
    """

    relative: Tensor
    linear: Tensor
    """The linear member's weights, which are solved for and not trained."""

    def __init__(
        self, relative: list[bool], heads: int, members: int, hidden: int, dropout: float, sees_odds: bool
    ) -> None:
        super().__init__()
        self.sees_odds, self.dropout = sees_odds, dropout
        self.prior_sd = torch.tensor([1.0] * len(relative) + _BOARD_SD * sees_odds)
        inputs = len(self.prior_sd)
        self.standardise = Standardise(len(relative))
        self.register_buffer("relative", torch.tensor(relative, dtype=torch.float32))
        self.register_buffer("linear", torch.zeros(2, inputs))
        self.weight = nn.Parameter(torch.randn(members, hidden, inputs) / (30 * inputs) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(members * hidden, 1))
        self.heads = nn.Parameter(torch.zeros(members, heads, hidden))

    def read(self, batch: Batch) -> Tensor:
        """The members' inputs: standardised, and measured from the field's mean where they are relative."""
        mask = batch["mask"]
        inputs = self.standardise(batch["features"]).mul_(mask[..., None])
        inputs -= inputs.sum(1, keepdim=True) / mask.sum(1)[:, None, None] * self.relative
        return torch.cat([inputs, _board(batch)], -1) if self.sees_odds else inputs

    def forward(self, batch: Batch) -> Tensor:
        inputs = self.read(batch)
        weight: Tensor = self.weight
        members, hidden, _ = weight.shape
        if self.training:
            # One draw a member and a batch, which costs nothing beside one for every runner.
            weight = weight * nn.functional.dropout(torch.ones_like(weight[:, :1]), self.dropout)
        units = torch.addmm(self.bias, weight.flatten(0, 1), inputs.flatten(0, 1).T).relu_()
        scores = torch.bmm(self.heads, units.view(members, hidden, -1)).unflatten(-1, inputs.shape[:2])
        if self.training:
            return scores
        return torch.cat([scores.mean(0).permute(1, 2, 0), inputs @ self.linear.T], -1)


def _board(batch: Batch) -> Tensor:
    """Today's odds, at about the scale of the standardised features."""
    market, odds = batch["market"], batch["odds"]
    # Older boards stopped at 99, which overstates the chances of the runners shown at it.
    capped = (odds == _ODDS_CAP) & (odds.amax(1, keepdim=True) == _ODDS_CAP)
    return torch.stack([log_of(market) + 2.8, market * 12 - 1, 5.0 * capped], -1)
