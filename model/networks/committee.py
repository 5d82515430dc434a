"""Many small networks, each shared by all runners, trained side by side as one."""

import torch
from torch import Tensor, nn


class Committee(nn.Module):
    """From `[runners, inputs]` to `[members, heads, runners]`.

    Each member has one hidden layer. Its heads start at zero, so an untrained committee has no opinion.
    """

    def __init__(self, inputs: int, *, heads: int, members: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.dropout = dropout
        self.weight = nn.Parameter(torch.randn(members, hidden, inputs) / (30 * inputs) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(members * hidden, 1))
        self.heads = nn.Parameter(torch.zeros(members, heads, hidden))

    def forward(self, inputs: Tensor) -> Tensor:
        weight: Tensor = self.weight
        members, hidden, _ = weight.shape
        if self.training:
            # One draw a member and a batch, which costs nothing beside one for every runner.
            weight = weight * nn.functional.dropout(torch.ones_like(weight[:, :1]), self.dropout)
        units = torch.addmm(self.bias, weight.flatten(0, 1), inputs.T).relu_()
        return torch.bmm(self.heads, units.view(members, hidden, -1))
