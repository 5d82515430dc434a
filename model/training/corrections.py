"""Learning where the closing market errs, from the first few places.

There are two corrections to a runner's log odds: one for every place, and a further one for winning, since
what makes a horse likely to win is not quite what makes it likely to run well.
"""

from collections.abc import Callable, Iterable

import torch
from torch import Tensor

from gayau.model.training.batches import Batch
from gayau.model.training.losses import contest, log_chances, placing_loss

_POWERS = (1.05, 0.87, 0.75, 0.65, 0.58)
"""The market's probabilities, raised to these, are about right for first, second and so on."""
_WORTH = (1.0, 0.5, 0.5, 0.4, 0.4)
"""How much each place counts."""
_WIN_SHARE = 0.7
_WIN_SD, _PLACE_SD = 0.015, 0.014
"""Before any race is seen, the standard deviations of a standardised input's two weights."""


def log_of(market: Tensor) -> Tensor:
    """The log of a padded market, with zero for the padding."""
    return market.masked_fill(market == 0, 1).log()


def correction_loss(win: Tensor, place: Tensor, batch: Batch) -> Tensor:
    logs, corrections = log_of(batch["closing"]), [place + _WIN_SHARE * win, *[place] * (len(_POWERS) - 1)]
    losses = [
        worth * placing_loss(power * logs + correction, batch, index + 1)
        for index, (power, worth, correction) in enumerate(zip(_POWERS, _WORTH, corrections, strict=True))
    ]
    return torch.stack(losses).sum()


def ridge(batches: Iterable[Batch], read: Callable[[Batch], Tensor], columns: int) -> Tensor:
    """`[2, inputs]`: the weights of linear corrections for winning and for every place.

    `read` gives a batch's inputs. Corrections are small, so one Newton step from the market all but reaches
    the best. Many slight effects are estimated better so than by a network's noisy steps.
    """
    slopes = torch.zeros(2, columns, dtype=torch.float64)
    curvatures = torch.zeros(2, columns, columns, dtype=torch.float64)
    for batch in batches:
        inputs, logs = read(batch), log_of(batch["closing"])
        contests = [contest(batch, place + 1) for place in range(len(_POWERS))]
        labels, left = (torch.stack(parts, 1) for parts in zip(*contests, strict=True))
        chance = log_chances(torch.tensor(_POWERS)[:, None] * logs[:, None], left).exp()
        weight = batch["weight"][:, None] * torch.tensor(_WORTH) * labels.sum(-1)
        means = chance @ inputs * weight.sqrt()[..., None]
        expected, missed = chance * weight[..., None], (labels - chance) * weight[..., None]
        rows = inputs.flatten(0, 1)
        for task, places in enumerate((slice(0, 1), slice(1, None))):
            mean = means[:, places].flatten(0, 1)
            slopes[task] += missed[:, places].sum(1).flatten() @ rows
            curvatures[task] += (rows * expected[:, places].sum(1).view(-1, 1)).T @ rows - mean.T @ mean

    first, minor = curvatures
    curvature = torch.cat([torch.cat([first, first], 1), torch.cat([first, first + minor], 1)])
    curvature += torch.tensor([_WIN_SD, _PLACE_SD]).repeat_interleave(columns).pow(-2).diag()
    return torch.linalg.solve(curvature, slopes.cumsum(0).flatten()).view(2, -1).float()
