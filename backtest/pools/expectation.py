"""The dividend to expect if a combination wins, fitted on what earlier winners were paid.

The log of that dividend, over a first guess made from the Win board, is linear in a few predictors. One is
the forecast's lean, log(forecast / board): the crowd in the other pools, and the late money in every pool,
know part of what a model knows, so the combinations that it likes pay less than the board suggests.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gayau.support.running_fit import running_fit

_WHOLE_ODDS_FROM = 10
_FURTHEST_LEAN = 3.0
_WILDEST_DIVIDEND = 20
"""A dividend this many times what was expected is a jackpot or a typing error, and counts for no more."""


class Predictors(NamedTuple):
    """What is known of some combinations before the off."""

    guess: np.ndarray
    """The odds that the Win board implies."""
    values: list[np.ndarray]


class Prior(NamedTuple):
    """For each predictor, its usual weight and its standard deviation; and the scatter of one dividend."""

    weights: list[tuple[float, float]]
    scatter: float


def lean(probability: np.ndarray, market: np.ndarray) -> np.ndarray:
    return np.log(np.clip(probability / market, np.exp(-_FURTHEST_LEAN), np.exp(_FURTHEST_LEAN)))


def win_predictors(
    odds: np.ndarray, probability: np.ndarray, market: np.ndarray, preoff: np.ndarray
) -> Predictors:
    """Final odds are the dividend cut off, to a tenth or to a whole number. Pre-off odds have yet to move."""
    cut, whole = ~preoff / odds, odds >= _WHOLE_ODDS_FROM
    drift = [preoff * 1.0, preoff * np.log(odds / 8), preoff * lean(probability, market)]
    return Predictors(odds, [cut * ~whole, cut * whole, *drift])


WIN_PRIOR = Prior([(0.025, 0.05), (0.45, 0.5), (-0.01, 0.03), (0, 0.03), (-0.25, 0.1)], scatter=0.15)


def pool_predictors(
    paid_out: np.ndarray, usual: np.ndarray, probability: np.ndarray, market: np.ndarray, preoff: np.ndarray
) -> Predictors:
    """`paid_out` over a fair price is the first guess; `usual` is the chance of a combination at random."""
    rarity, leaning = np.log(usual / market), lean(probability, market)
    values = [np.ones_like(rarity), rarity, rarity**2, leaning, preoff * 1.0, preoff * leaning]
    return Predictors(paid_out / market, values)


def pool_prior(picks: int) -> Prior:
    """The more runners a ticket names, the fewer people hold it, and the more its dividend scatters."""
    weights = [(0, 0.05), (-0.06, 0.03), (-0.02, 0.01), (-0.2, 0.15), (0, 0.05), (-0.3, 0.15)]
    return Prior(weights, scatter=0.2 * picks)


@dataclass(frozen=True, eq=False)
class Expectation:
    step: np.ndarray
    weights: np.ndarray
    """One row a predictor, one column a step."""

    @classmethod
    def fit(
        cls, step: np.ndarray, races: np.ndarray, predictors: Predictors, paid: np.ndarray, prior: Prior
    ) -> "Expectation":
        """A gamma regression with a log link, which aims at the mean dividend and not at the typical one."""
        values, ratio = np.column_stack(predictors.values), paid / predictors.guess

        def evidence(seen: slice, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            surprise = np.minimum(ratio[seen] / np.exp(values[seen] @ weights), _WILDEST_DIVIDEND) - 1
            scaled = values[seen].T / prior.scatter**2
            return scaled @ surprise, scaled @ values[seen]

        return cls(step, running_fit(step, races, evidence, *np.array(prior.weights).T).T.copy())

    def odds(self, races: np.ndarray, predictors: Predictors) -> np.ndarray:
        step = self.step[races]
        log = np.zeros(len(races))
        for weight, value in zip(self.weights, predictors.values, strict=True):
            log += weight[step] * value
        return predictors.guess * np.exp(log)
