"""Learning where the closing market errs, from the first few places.

There are two corrections to a runner's log odds: one for every place, and a further one for winning, since
what makes a horse likely to win is not quite what makes it likely to run well.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

from gayau.model.training.batches import Batch
from gayau.model.training.losses import contests, log_chances

POWERS = (1.05, 0.87, 0.75, 0.65, 0.58)
"""The market's probabilities, raised to these, are about right for first, second and so on."""
_WORTH = (1.0, 0.5, 0.5, 0.4, 0.4)
"""How much each place counts."""
_WIN_SHARE = 0.7
_WIN_SD, _PLACE_SD = 0.015, 0.014
"""Before any race is seen, the standard deviations of a standardised input's two weights."""
_PRICE_SD, _PRICE_NOISE = 0.04, 0.4
"""Likewise of its weight in the log of the closing market, and of what no input explains of that."""


def log_of(market: Tensor) -> Tensor:
    """The log of a padded market, with zero for the padding."""
    return market.masked_fill(market == 0, 1).log()


def correction_losses(win: Tensor, place: Tensor, batch: Batch) -> Tensor:
    """The loss of each pair of `[..., races, slots]` corrections, over the leading axes."""
    labels, left, market = _contests(batch)
    corrections = torch.stack([place + _WIN_SHARE * win, *[place] * (len(POWERS) - 1)], -3)
    return -(labels * log_chances(market + corrections, left)).sum((-3, -1)).mean(-1)


def ridge(batches: Iterable[Batch], columns: int) -> Tensor:
    """`[3, columns]`: the linear weights of the `features` in the price, and in the two corrections.

    Corrections are small, so one Newton step from the market all but reaches the best. Many slight effects
    are estimated better so than by a network's noisy steps. The price is fitted by least squares, in the
    same metric as the win.
    """
    slopes = torch.zeros(3, columns, dtype=torch.float64)
    curvatures = torch.zeros(2, columns, columns, dtype=torch.float64)
    for batch in batches:
        inputs, (labels, left, market) = batch["features"], _contests(batch)
        chance, weight = log_chances(market, left).exp(), labels.sum(-1, keepdim=True)
        means = (chance * weight.sqrt()).transpose(0, 1) @ inputs
        expected, rows, logs = chance * weight, inputs.flatten(0, 1), log_of(batch["closing"])
        slopes[0] += (expected[0] * (logs - (chance[0] * logs).sum(-1, keepdim=True))).flatten() @ rows
        for task, places in enumerate((slice(0, 1), slice(1, None))):
            mean = means[:, places].flatten(0, 1)
            slopes[1 + task] += (labels - expected)[places].sum(0).flatten() @ rows
            curvatures[task] += (rows * expected[places].sum(0).view(-1, 1)).T @ rows - mean.T @ mean

    first, minor = curvatures
    price = torch.linalg.solve(first + (_PRICE_NOISE / _PRICE_SD) ** 2 * torch.eye(columns), slopes[0])
    curvature = torch.cat([torch.cat([first, first], 1), torch.cat([first, first + minor], 1)])
    curvature += torch.tensor([_WIN_SD, _PLACE_SD]).repeat_interleave(columns).pow(-2).diag()
    corrections = torch.linalg.solve(curvature, slopes[1:].cumsum(0).flatten())
    return torch.cat([price, corrections]).view(3, columns).float()


def _contests(batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """For each place: its labels, weighted; who is left in it; and the market's scores."""
    labels, left = contests(batch, len(POWERS))
    worth, powers = (labels.new_tensor(each)[:, None, None] for each in (_WORTH, POWERS))
    return labels * worth * batch["weight"][:, None], left, powers * log_of(batch["closing"])
