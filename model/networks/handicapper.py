"""`ensemble`'s network: how the betting will close on a card, and how that market will err."""

import torch
from torch import Tensor, nn

from gayau.model.networks.committee import Committee
from gayau.model.networks.standardise import Standardise
from gayau.model.training.batches import Batch

_PRICE_UNITS = 96


class Handicapper(nn.Module):
    """In training, `[scores, races, slots]`: the price, then each member's two corrections.

    Otherwise each runner has the price, the members' mean corrections, and the linear member's.
    """

    relative: Tensor
    linear: Tensor
    """The linear member's weights, which are solved for and not trained."""

    def __init__(self, relative: list[bool], members: int, hidden: int) -> None:
        super().__init__()
        inputs = len(relative)
        self.standardise = Standardise(inputs)
        self.register_buffer("relative", torch.tensor(relative, dtype=torch.float32))
        self.register_buffer("linear", torch.zeros(2, inputs))
        self.price = Committee(inputs, heads=1, members=1, hidden=_PRICE_UNITS, dropout=0.0)
        self.edge = Committee(inputs, heads=2, members=members, hidden=hidden, dropout=0.2)

    def read(self, batch: Batch) -> Tensor:
        """The features: standardised, and measured from the field's mean where they are relative."""
        mask = batch["mask"]
        inputs = self.standardise(batch["features"]).mul_(mask[..., None])
        return inputs.sub_(inputs.sum(1, keepdim=True) / mask.sum(1)[:, None, None] * self.relative)

    def forward(self, batch: Batch) -> Tensor:
        inputs, shape = self.read(batch).flatten(0, 1), batch["mask"].shape
        price, edge = self.price(inputs)[0], self.edge(inputs)
        if self.training:
            return torch.cat([price, edge.flatten(0, 1)]).unflatten(1, shape)
        return torch.cat([price, edge.mean(0), self.linear @ inputs.T]).T.unflatten(0, shape)
