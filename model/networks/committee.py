"""Many small networks, each shared by all runners, trained side by side as one."""

import torch
from torch import Tensor, nn

from gayau.model.batches import Batch
from gayau.model.networks.standardise import Standardise


class Committee(nn.Module):
    """Scores of `[members, heads, races, slots]` in training, and the members' mean otherwise.

    Each member has one hidden layer. Its heads start at zero, so an untrained committee has no opinion.
    """

    relative: Tensor

    def __init__(
        self, relative: list[bool], heads: int, members: int, hidden: int, dropout: float, sees_odds: bool
    ) -> None:
        super().__init__()
        self.standardise = Standardise(len(relative))
        self.register_buffer("relative", torch.tensor(relative, dtype=torch.float32))
        self.sees_odds, self.dropout = sees_odds, dropout
        inputs = len(relative) + 3 * sees_odds
        self.weight = nn.Parameter(torch.randn(members, hidden, inputs) / (3 * inputs) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(members * hidden, 1))
        self.heads = nn.Parameter(torch.zeros(members, heads, hidden))

    def forward(self, batch: Batch) -> Tensor:
        mask = batch["mask"]
        inputs = self.standardise(batch["features"]).mul_(mask[..., None])
        inputs -= inputs.sum(1, keepdim=True) / mask.sum(1)[:, None, None] * self.relative
        if self.sees_odds:
            inputs = torch.cat([inputs, _board(batch)], -1)

        members, hidden, _ = self.weight.shape
        weight = self.weight
        if self.training:
            # One draw a member and a batch, which costs nothing beside one for every runner.
            weight = weight * nn.functional.dropout(torch.ones_like(weight[:, :1]), self.dropout)
        units = torch.addmm(self.bias, weight.flatten(0, 1), inputs.flatten(0, 1).T).relu_()
        scores = torch.bmm(self.heads, units.view(members, hidden, -1)).unflatten(-1, mask.shape)
        return scores if self.training else scores.mean(0).permute(1, 2, 0)


def log_market(batch: Batch) -> Tensor:
    return batch["market"].masked_fill(~batch["mask"], 1).log()


def _board(batch: Batch) -> Tensor:
    """Today's odds, at about the scale of the standardised features."""
    market = batch["market"]
    return torch.stack(
        [log_market(batch) + 2.8, market * 12 - 1, batch["preoff"][:, None].expand_as(market)], -1
    )
