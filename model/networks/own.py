"""A user's network, given scaled features and asked for a score for each runner."""

import inspect

import torch
from torch import Tensor, nn

from gayau.model.networks.standardise import Standardise
from gayau.model.training.batches import Batch
from gayau.support.errors import GayauError


class OwnNetwork(nn.Module):
    """The user's reads `[runners, features]` or, if it takes a `mask` too, `[races, slots, features]`."""

    def __init__(self, own: nn.Module, features: int) -> None:
        super().__init__()
        self.own, self.standardise = own, Standardise(features)
        self.whole_fields = "mask" in inspect.signature(own.forward).parameters
        # Lazy layers take their sizes from the first batch, and the optimiser must not come before it.
        with torch.no_grad():
            self.eval()({"features": torch.zeros(2, 2, features), "mask": torch.ones(2, 2, dtype=torch.bool)})
        self.train()

    def forward(self, batch: Batch) -> Tensor:
        mask, features = batch["mask"], self.standardise(batch["features"])
        given = features * mask[..., None] if self.whole_fields else features[mask]
        scores = self.own(given, mask=mask) if self.whole_fields else self.own(given)
        if scores.numel() != given.shape[:-1].numel():
            raise GayauError(
                f"the network must give one score for each runner, not the shape {tuple(scores.shape)}."
            )
        return (
            scores.view_as(mask)
            if self.whole_fields
            else features.new_zeros(mask.shape).masked_scatter(mask, scores)
        )
