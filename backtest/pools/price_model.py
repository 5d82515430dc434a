"""The expected price, by regression on the prices of earlier days.

The log of the price over a baseline is linear in a few predictors.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gayau.support.regression import Derivatives, running_fit

_MAX_RATIO = 20
"""A judgement: a price over this many times the expected one is a jackpot or a typo, and is capped."""
_PRIOR_OBSERVATIONS = 20
"""The weight of the prior's scatter, in prices. A judgement: two meetings' worth."""


class Predictors(NamedTuple):
    baseline: np.ndarray
    values: Sequence[np.ndarray | float]


class Prior(NamedTuple):
    weights: list[tuple[float, float]]
    """The mean and the standard deviation of each predictor's weight."""
    scatter: float
    """The standard deviation of one log price."""


@dataclass(frozen=True, eq=False)
class PriceModel:
    """A gamma regression with a log link, which estimates the mean price and not the median."""

    fit_step: np.ndarray
    """Each race's step of the running fit."""
    races: np.ndarray
    """The race of each observed price, in order."""
    predictors: Predictors
    prices: np.ndarray
    prior: Prior

    def predict(self, races: np.ndarray, predictors: Predictors) -> np.ndarray:
        step = self.fit_step[races]
        terms = (weight[step] * value for weight, value in zip(self._weights, predictors.values, strict=True))
        return predictors.baseline * np.exp(sum(terms))

    @cached_property
    def scatter(self) -> np.ndarray:
        """For each race, the standard deviation of the log residuals of earlier days."""
        squares = np.log(self.prices / self.predict(self.races, self.predictors)) ** 2
        earlier = np.searchsorted(self.fit_step[self.races], self.fit_step)
        total = np.append(0, squares.cumsum())[earlier] + _PRIOR_OBSERVATIONS * self.prior.scatter**2
        return np.sqrt(total / (earlier + _PRIOR_OBSERVATIONS))

    @cached_property
    def _weights(self) -> np.ndarray:
        """The weights as `[predictors, steps]`. Single precision is ample, and five times as fast."""
        ratio = self.prices / self.predictors.baseline
        values = np.column_stack(np.broadcast_arrays(ratio, *self.predictors.values)[1:]).astype(float)

        def derivatives(batch: slice, weights: np.ndarray) -> Derivatives:
            residuals = np.minimum(ratio[batch] / np.exp(values[batch] @ weights), _MAX_RATIO) - 1
            scaled = values[batch].T / self.prior.scatter**2
            return scaled @ residuals, scaled @ values[batch]

        fitted = running_fit(self.fit_step, self.races, derivatives, *np.array(self.prior.weights).T)
        return fitted.T.astype(np.float32, order="C")
