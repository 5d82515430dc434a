"""The difference between two rates that were measured on the same races, and its interval.

A rate is sum(made) / sum(weight): profit over stakes, or gain over races. To first order a race moves it by
(made - rate * weight) / sum(weight). Luck that the two share cancels in the difference of those moves,
whose variance is summed over days, since a day's races have their going and their riders in common.
"""

from dataclasses import dataclass

import numpy as np

from gayau.backtest.statistics.evidence import critical_value, few_days
from gayau.backtest.statistics.verdict import LEAST_DAYS, LEAST_RACES, LEAST_WINNING_RACES


@dataclass(frozen=True, eq=False)
class Series:
    """For each race."""

    made: np.ndarray
    weight: np.ndarray
    spread: np.ndarray
    """The standard deviation of `made` that the odds imply, or 0."""

    @property
    def rate(self) -> float:
        return float(self.made.sum() / self.weight.sum()) if self.weight.any() else np.nan

    def take(self, races: np.ndarray) -> "Series":
        return Series(self.made[races], self.weight[races], self.spread[races])


@dataclass(frozen=True)
class Difference:
    value: float
    low: float
    high: float
    too_few: str | None
    """Why the interval is not to be relied on."""


def difference(a: Series, b: Series, days: np.ndarray) -> Difference:
    """B's rate less A's."""
    value = b.rate - a.rate
    if np.isnan(value):
        return Difference(value, value, value, "one of them has no bets")
    moves, spreads = (
        [values(each) / each.weight.sum() for each in (a, b)]
        for values in (lambda each: each.made - each.rate * each.weight, lambda each: each.spread)
    )
    day = np.unique(days, return_inverse=True)[1]
    seen = np.square(np.bincount(day, moves[1] - moves[0])).sum() * few_days(day.max() + 1)
    # Longshots that all lost hide their own spread. It is at least this, even if the two always win together.
    least = np.square(spreads[1] - spreads[0]).sum()
    margin = critical_value() * float(np.sqrt(max(seen, least)))
    return Difference(value, value - margin, value + margin, _too_few(a, b, day))


def _too_few(a: Series, b: Series, day: np.ndarray) -> str | None:
    for each in (a, b):
        active = each.weight > 0
        if active.sum() < LEAST_RACES or len(np.unique(day[active])) < LEAST_DAYS:
            return f"it takes {LEAST_RACES} races on {LEAST_DAYS} days for each"
    ahead = b if b.rate > a.rate else a
    if ahead.spread.any() and (ahead.made > 0).sum() < LEAST_WINNING_RACES:
        return f"that takes wins in {LEAST_WINNING_RACES} races"
    return None
