"""The price to expect, as a regression on what earlier days' prices were.

The log of the price, over a first guess, is linear in a few predictors.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gayau.support.running_fit import running_fit

_WILDEST = 20
"""A price this many times what was expected is a jackpot or a typing error, and counts for no more."""
_PRIOR_WEIGHT = 20
"""The prices that the prior's scatter counts for."""


class Predictors(NamedTuple):
    guess: np.ndarray
    values: Sequence[np.ndarray | float]


class Prior(NamedTuple):
    """For each predictor, its usual weight and its standard deviation; and the scatter of one log price."""

    weights: list[tuple[float, float]]
    scatter: float


@dataclass(frozen=True, eq=False)
class Expectation:
    """A gamma regression with a log link, which aims at the mean price and not at the typical one."""

    step: np.ndarray
    """Each race's step of the running fit."""
    races: np.ndarray
    """Those of the prices that it learns from, in order."""
    predictors: Predictors
    prices: np.ndarray
    prior: Prior

    def of(self, races: np.ndarray, predictors: Predictors) -> np.ndarray:
        step = self.step[races]
        terms = (weight[step] * value for weight, value in zip(self._weights, predictors.values, strict=True))
        return predictors.guess * np.exp(sum(terms))

    @cached_property
    def scatter(self) -> np.ndarray:
        """For each race, the standard deviation of earlier days' log prices about what was expected."""
        misses = np.log(self.prices / self.of(self.races, self.predictors)) ** 2
        earlier = np.searchsorted(self.step[self.races], self.step)
        total = np.append(0, misses.cumsum())[earlier] + _PRIOR_WEIGHT * self.prior.scatter**2
        return np.sqrt(total / (earlier + _PRIOR_WEIGHT))

    @cached_property
    def _weights(self) -> np.ndarray:
        """One row a predictor, one column a step. Single precision is ample, and five times as quick."""
        ratio = self.prices / self.predictors.guess
        values = np.column_stack(np.broadcast_arrays(ratio, *self.predictors.values)[1:]).astype(float)

        def evidence(seen: slice, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            surprise = np.minimum(ratio[seen] / np.exp(values[seen] @ weights), _WILDEST) - 1
            scaled = values[seen].T / self.prior.scatter**2
            return scaled @ surprise, scaled @ values[seen]

        fitted = running_fit(self.step, self.races, evidence, *np.array(self.prior.weights).T)
        return fitted.T.astype(np.float32, order="C")
