"""Many small networks, each shared by all runners, trained side by side as one."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class Committee(nn.Module):
    """From the parts of `[runners, inputs]` to `[members, heads, runners]`.

    Each member has one hidden layer. Its heads start at zero, so an untrained committee has no opinion.
    """

    def __init__(self, inputs: int, *, heads: int, members: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.dropout = dropout
        self.weight = nn.Parameter(torch.randn(members, hidden, inputs) / (30 * inputs) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(members * hidden, 1))
        self.heads = nn.Parameter(torch.zeros(members, heads, hidden))

    def forward(self, parts: Sequence[Tensor]) -> Tensor:
        weight: Tensor = self.weight
        members, hidden, _ = weight.shape
        if self.training:
            # One draw a member and a batch, which costs nothing beside one for every runner.
            weight = weight * nn.functional.dropout(torch.ones_like(weight[:, :1]), self.dropout)
        units = linear_in_parts(parts, weight.flatten(0, 1), self.bias).relu_()
        return torch.bmm(self.heads, units.view(members, hidden, -1))


def linear_in_parts(parts: Sequence[Tensor], weight: Tensor, bias: Tensor) -> Tensor:
    """`[units, runners]`: a linear layer over the parts side by side.

    Joining them would make autograd work out a gradient for the features too, which costs half as much again.
    """
    units = bias
    for part, own in zip(parts, weight.split([part.shape[1] for part in parts], 1), strict=True):
        units = torch.addmm(units, own, part.T)
    return units
