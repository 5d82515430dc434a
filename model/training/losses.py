"""Losses over padded fields. Scores are `[..., races, slots]`; leading axes are averaged."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad

from gayau.model.training.batches import Batch

Loss = Callable[[Tensor, Batch], Tensor]

_MASKED_SCORE = -1e9


def masked_log_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """Return the log softmax over each race's real runners."""
    return scores.masked_fill(~mask, _MASKED_SCORE).log_softmax(-1)


def place_labels(position: Tensor, weights: Sequence[float] | Tensor = (1.0,)) -> Tensor:
    """Return each runner's label, given the weights for first, second and so on. Dead-heaters share theirs.

    Several sets of weights, along leading axes, give as many sets of labels.
    """
    position = position.nan_to_num(0)
    finished = position > 0
    ahead = (finished[..., None, :] & (position[..., None, :] < position[..., None])).sum(-1)
    tied = (position[..., None, :] == position[..., None]).sum(-1)
    cumulative = pad(torch.as_tensor(weights).to(position), (1, 0)).cumsum(-1)
    last = cumulative.shape[-1] - 1
    shared = cumulative[..., (ahead + tied).clamp(max=last)] - cumulative[..., ahead.clamp(max=last)]
    return shared / tied * finished


def cross_entropy(scores: Tensor, labels: Tensor, mask: Tensor, weight: Tensor | None = None) -> Tensor:
    """Return the mean over races of the softmax cross-entropy, each race weighted by `weight`."""
    losses = -(labels * masked_log_softmax(scores, mask)).sum(-1)
    return (losses if weight is None else losses * weight).mean()


def place_choice_sets(batch: Batch, places: int) -> tuple[Tensor, Tensor]:
    """Return, for each of the first places, its labels and the mask of the runners not already ahead."""
    position = batch["position"]
    labels = place_labels(position, torch.eye(places))
    place = torch.arange(1, places + 1, device=position.device)[:, None, None]
    return labels, batch["mask"] & ~((position < place) & (labels == 0))


def placing_loss(scores: Tensor, batch: Batch, place: int) -> Tensor:
    """Return the cross-entropy for one place, among the runners that did not finish ahead of it.

    This is one term of the Plackett-Luce, or rank-ordered logit, likelihood.
    """
    labels, remaining = place_choice_sets(batch, place)
    return cross_entropy(scores, labels[-1], remaining[-1], batch["weight"])


def profit_loss(shares: Tensor, gains: Tensor) -> Tensor:
    """Return minus the mean profit of splitting a unit stake among each row's choices.

    `gains` is what each choice made on a unit: its odds less one, -1 if it lost, and 0 for "no bet".
    """
    return -torch.mean((shares * gains).sum(-1))
