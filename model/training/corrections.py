"""Learning corrections to the closing market from the first five places.

There are two corrections to a runner's log odds: one for every place, and a further one for winning, since
what makes a horse likely to win is not quite what makes it likely to run well.

The constants were chosen with the ensemble's other settings, on the seasons that docs/models.md names.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

from gayau.model.training.batches import Batch
from gayau.model.training.losses import masked_log_softmax, place_choice_sets

_POWERS = (1.05, 0.87, 0.75, 0.65, 0.58)
"""The market's probabilities, raised to these powers, are about right for first, second and so on."""
_PLACE_WEIGHTS = (1.0, 0.5, 0.5, 0.4, 0.4)
"""The weight of each place in the loss."""
_WIN_SHARE = 0.7
_WIN_SD, _PLACE_SD = 0.015, 0.014
"""The prior standard deviations of a standardised feature's weights in the two corrections."""
_PRICE_SD, _PRICE_NOISE = 0.04, 0.4
"""The prior standard deviation of a feature's weight in the log closing market, and that of the residual."""


def padded_log(market: Tensor) -> Tensor:
    """Return the log of a padded market, with zero for the padding."""
    return market.masked_fill(market == 0, 1).log()


def correction_losses(win: Tensor, place: Tensor, batch: Batch) -> Tensor:
    """Return the loss of each pair of `[..., races, slots]` corrections, keeping the leading axes."""
    labels, remaining, market = _choice_sets(batch)
    corrections = torch.stack([place + _WIN_SHARE * win, *[place] * (len(_POWERS) - 1)], -3)
    return -(labels * masked_log_softmax(market + corrections, remaining)).sum((-3, -1)).mean(-1)


def ridge(batches: Iterable[Batch], columns: int) -> Tensor:
    """Return `[3, columns]`: the ridge weights of the `features` in the price and the two corrections.

    Corrections are small, so one Newton step from the market almost reaches the optimum, and it estimates
    many slight effects better than stochastic gradient descent does. The price is fitted by least squares,
    weighted as the win is.

    The sums are those of `logit_derivatives`, taken here on padded tensors so that four places share one
    product of the features.
    """
    gradients = torch.zeros(3, columns, dtype=torch.float64)
    informations = torch.zeros(2, columns, columns, dtype=torch.float64)
    for batch in batches:
        inputs, (labels, remaining, market) = batch["features"], _choice_sets(batch)
        probability, weight = masked_log_softmax(market, remaining).exp(), labels.sum(-1, keepdim=True)
        means = (probability * weight.sqrt()).transpose(0, 1) @ inputs
        expected, rows, logs = probability * weight, inputs.flatten(0, 1), padded_log(batch["closing"])
        gradients[0] += (
            expected[0] * (logs - (probability[0] * logs).sum(-1, keepdim=True))
        ).flatten() @ rows
        for task, places in enumerate((slice(0, 1), slice(1, None))):
            mean = means[:, places].flatten(0, 1)
            gradients[1 + task] += (labels - expected)[places].sum(0).flatten() @ rows
            informations[task] += (rows * expected[places].sum(0).view(-1, 1)).T @ rows - mean.T @ mean

    first, minor = informations
    price = torch.linalg.solve(first + (_PRICE_NOISE / _PRICE_SD) ** 2 * torch.eye(columns), gradients[0])
    information = torch.cat([torch.cat([first, first], 1), torch.cat([first, first + minor], 1)])
    information += torch.tensor([_WIN_SD, _PLACE_SD]).repeat_interleave(columns).pow(-2).diag()
    corrections = torch.linalg.solve(information, gradients[1:].cumsum(0).flatten())
    return torch.cat([price, corrections]).view(3, columns).float()


def _choice_sets(batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """Return, for each place, its weighted labels, the mask of the runners left, and the market's scores."""
    labels, remaining = place_choice_sets(batch, len(_POWERS))
    place_weights, powers = (labels.new_tensor(each)[:, None, None] for each in (_PLACE_WEIGHTS, _POWERS))
    return labels * place_weights * batch["weight"][:, None], remaining, powers * padded_log(batch["closing"])
