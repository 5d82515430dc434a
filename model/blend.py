"""Weighing a few scores against each other: Benter's second stage, a small conditional logit."""

import numpy as np

from gayau.data.fields import Fields

_MOST_STEPS = 50
_TOLERANCE = 1e-9


def weigh(
    fields: Fields, scores: np.ndarray, won: np.ndarray, prior: np.ndarray, prior_sd: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """The weights under which `softmax(scores @ weights)` best picks the winners, and their standard errors.

    Each weight starts from a normal prior with a mean of `prior` and a standard deviation of `prior_sd`.
    """
    target = fields.normalise(won.astype(np.float64))
    precision = np.broadcast_to(1 / np.square(prior_sd), prior.shape)

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        chance = fields.softmax(scores @ weights)
        misfit = -target[won] @ np.log(np.maximum(chance[won], np.finfo(float).tiny))
        return misfit + precision @ np.square(weights - prior) / 2, chance

    weights = prior.astype(np.float64)
    lowest, chance = cost(weights)
    for _ in range(_MOST_STEPS):
        weighted = scores * chance[:, None]
        means = fields.sum(weighted)
        curvature = scores.T @ weighted - means.T @ means + np.diag(precision)
        slope = scores.T @ (chance - target) + precision * (weights - prior)
        step = np.linalg.solve(curvature, slope)
        if slope @ step < _TOLERANCE * max(1, lowest):
            break
        # Newton's step overshoots when the start is far off, as with a user's overconfident forecasts.
        while (trial := cost(weights - step))[0] > lowest:
            step /= 2
        weights -= step
        lowest, chance = trial
    return weights, np.sqrt(np.diag(np.linalg.inv(curvature)))
