"""The difference between two rates that were measured on the same races, with its standard error.

A rate is sum(made) / sum(weight): profit over stakes, or gain over races. By the delta method a race moves
it by (made - rate * weight) / sum(weight). Luck that both sides share cancels in the difference of those
residuals. The error is clustered by race day (Liang and Zeger, 1986), since a day's races share their going
and their riders.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gayau.backtest.statistics.interval import (
    LEAST_DAYS,
    LEAST_RACES,
    LEAST_WINNING_RACES,
    critical_value,
    small_sample_factor,
)


@dataclass(frozen=True, eq=False)
class RaceOutcomes:
    """One side of a comparison, with a value in each array for each race."""

    made: np.ndarray
    weight: np.ndarray
    implied_sd: np.ndarray
    """The standard deviation of `made` that the odds imply, or 0."""

    @classmethod
    def of_gains(cls, gains: np.ndarray) -> "RaceOutcomes":
        return cls(gains, np.ones(len(gains)), np.zeros(len(gains)))

    @property
    def rate(self) -> float:
        return float(self.made.sum() / self.weight.sum()) if self.weight.any() else np.nan

    @property
    def residuals(self) -> np.ndarray:
        return (self.made - self.rate * self.weight) / self.weight.sum()

    def take(self, races: np.ndarray) -> "RaceOutcomes":
        return RaceOutcomes(self.made[races], self.weight[races], self.implied_sd[races])


@dataclass(frozen=True)
class Difference:
    value: float
    error: float
    """One standard error, widened for a small number of days."""
    too_few: str | None
    """Why the sample is too small to rely on the interval, if it is."""

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval."""
        margin = critical_value() * self.error
        return self.value - margin, self.value + margin

    @property
    def significant(self) -> bool:
        return not self.too_few and abs(self.value) > critical_value() * self.error


def difference(a: RaceOutcomes, b: RaceOutcomes, days: np.ndarray) -> Difference:
    """Return B's rate less A's."""
    value = b.rate - a.rate
    if np.isnan(value):
        return Difference(np.nan, np.nan, "one of them has no bets")
    day = np.unique(days, return_inverse=True)[1]
    # The residuals of a single day sum to zero, so there each race is a cluster.
    cluster = day if day.any() else np.arange(len(day))
    sums = np.bincount(cluster, b.residuals - a.residuals)
    observed = np.square(sums).sum() * small_sample_factor(len(sums))
    # Longshots that all lost hide their own variance. It is at least this, even if both always win together.
    floor = np.square(b.implied_sd / b.weight.sum() - a.implied_sd / a.weight.sum()).sum()
    return Difference(value, float(np.sqrt(max(observed, floor))), _too_few(a, b, day))


def mean_by_day(gains: ArrayLike, days: np.ndarray) -> Difference:
    """Return the mean of race-by-race differences in log loss."""
    no_gains = RaceOutcomes.of_gains(np.zeros(len(days)))
    return difference(no_gains, RaceOutcomes.of_gains(np.asarray(gains)), days)


def _too_few(a: RaceOutcomes, b: RaceOutcomes, day: np.ndarray) -> str | None:
    for side in (a, b):
        active = side.weight > 0
        if active.sum() < LEAST_RACES or len(np.unique(day[active])) < LEAST_DAYS:
            return f"it takes {LEAST_RACES} races on {LEAST_DAYS} days for each"
    ahead = b if b.rate > a.rate else a
    if ahead.implied_sd.any() and (ahead.made > 0).sum() < LEAST_WINNING_RACES:
        return f"that takes wins in {LEAST_WINNING_RACES} races"
    return None
