"""Losses over padded fields. Scores are `[..., races, slots]`; leading axes are averaged."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad

from gayau.model.training.batches import Batch

Loss = Callable[[Tensor, Batch], Tensor]

_NO_CHANCE = -1e9


def log_chances(scores: Tensor, mask: Tensor) -> Tensor:
    """The log of the softmax over each race's real runners."""
    return scores.masked_fill(~mask, _NO_CHANCE).log_softmax(-1)


def place_labels(position: Tensor, weights: Sequence[float] | Tensor = (1.0,)) -> Tensor:
    """Each runner's part of the weights for first, second and so on. Dead-heaters share their places'.

    Several sets of weights, along leading axes, give as many sets of labels.
    """
    position = position.nan_to_num(0)
    finished = position > 0
    ahead = (finished[..., None, :] & (position[..., None, :] < position[..., None])).sum(-1)
    level = (position[..., None, :] == position[..., None]).sum(-1)
    upto = pad(torch.as_tensor(weights).to(position), (1, 0)).cumsum(-1)
    last = upto.shape[-1] - 1
    held = upto[..., (ahead + level).clamp(max=last)] - upto[..., ahead.clamp(max=last)]
    return held / level * finished


def cross_entropy(scores: Tensor, labels: Tensor, mask: Tensor, weight: Tensor | None = None) -> Tensor:
    """The mean over races of the softmax cross-entropy, each race counting for its `weight`."""
    losses = -(labels * log_chances(scores, mask)).sum(-1)
    return (losses if weight is None else losses * weight).mean()


def contests(batch: Batch, places: int) -> tuple[Tensor, Tensor]:
    """For each of the first places, its labels and the mask of the runners not already ahead."""
    position = batch["position"]
    labels = place_labels(position, torch.eye(places))
    place = torch.arange(1, places + 1, device=position.device)[:, None, None]
    return labels, batch["mask"] & ~((position < place) & (labels == 0))


def placing_loss(scores: Tensor, batch: Batch, place: int) -> Tensor:
    """The loss in picking the runner that took this place from those that did not finish ahead of it."""
    labels, left = contests(batch, place)
    return cross_entropy(scores, labels[-1], left[-1], batch["weight"])


def profit_loss(shares: Tensor, gains: Tensor) -> Tensor:
    """Minus the mean profit of splitting a unit stake among each row's choices.

    `gains` is what each choice made on a unit: its odds less one, -1 if it lost, and 0 for "no bet".
    """
    return -torch.mean((shares * gains).sum(-1))
