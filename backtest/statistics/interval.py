"""The confidence interval for an ROI.

A sample of longshots hides its own variance: fifty losers look like a certain loss. Their odds do not. So a
ledger is restated as so many level bets at one price, chosen to have the same variance at any true return,
and gets the exact (Clopper-Pearson) interval of those. This is the effective sample size that Korn and
Graubard (1998, Survey Methodology 24) use for proportions in surveys.

Let each bet return r on its stake s on average, so that at odds d it wins with probability r / d. In an
exclusive set of bets, of which at most one can win, the winnings have the variance
r * sum(s**2 * d) - r**2 * sum(s)**2. Independent sets add up to

    variance = r * A - r**2 * B,  A = sum(s**2 * d),  B = sum over the sets of sum(s)**2.

n level bets at one price D, with the same total stake S, have the variance (S**2 / n) * (r * D - r**2).
The two agree at every r if n = S**2 / B and D = A / B. So the ledger is worth n trials at a strike rate of
r / D. Where the sets are correlated, D - r = variance / (r * B) is raised to match.
"""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
import pandas as pd

from gayau.backtest.statistics.clusters import Clusters, Grouping, linked_variance, variance_odds
from gayau.backtest.statistics.money import refunded, won

LEAST_DAYS, LEAST_RACES, LEAST_WINNING_RACES = 5, 30, 10
"""The smallest sample that is judged. These are judgements, which `benchmarks.verdicts` tests."""

_ALPHA = 0.05
"""How often an interval may miss the true return."""

_PRIOR_RACES = 10
"""The assumption that a race's bets are fully correlated has the weight of so many winning races.

It is a judgement. With it, `benchmarks.verdicts` finds 95% coverage or more for four pools bet at once.
"""


@dataclass(frozen=True, eq=False)
class EffectiveSample:
    """For each group of a ledger's bets, the level bets at one price that have the same variance."""

    trials: np.ndarray
    strike_rate: np.ndarray
    best_return: np.ndarray
    """The return on 1 had every trial won."""
    certain_return: np.ndarray
    """The return on 1 from refunds and rebates."""
    days: np.ndarray
    races: np.ndarray
    winning_races: np.ndarray

    @classmethod
    def of(cls, ledger: pd.DataFrame, groups: Grouping | None = None) -> "EffectiveSample":
        """Restate each of the groups, or else the whole ledger."""
        groups = groups or Grouping.single(len(ledger))
        clusters = Clusters.of(ledger, groups)
        days, races, race_pools = clusters.days, clusters.races, clusters.race_pools
        stake, payout, rebate = (ledger[column].to_numpy(float) for column in ("stake", "payout", "rebate"))
        winners = won(ledger)
        risked, winnings = np.where(refunded(ledger), 0, stake), np.where(winners, payout, 0)
        day_count, race_count = (groups.sum_subgroups(each, np.ones(each.count)) for each in (days, races))
        winning_races = groups.sum_subgroups(races, races.sum(winners) > 0)

        with np.errstate(invalid="ignore", divide="ignore"):
            # These two sums are A and B in the module's docstring.
            squares = risked**2 * variance_odds(ledger)
            odds_squares = groups.sum(squares)
            stake_squares = groups.sum_subgroups(clusters.exclusive, clusters.exclusive.sum(risked) ** 2)
            at_risk, staked = groups.sum(risked), groups.sum(stake)
            mean_return = groups.sum(winnings) / at_risk

            # Until winners show how a race's bets are correlated, lean towards full correlation.
            deviation = np.sqrt(race_pools.sum(squares) * clusters.joint_winners)
            worst_inflation = linked_variance(ledger, groups, race_pools, deviation) / odds_squares
            inflation = 1 + (worst_inflation - 1) * _PRIOR_RACES / (_PRIOR_RACES + winning_races)
            excess_by_odds = (odds_squares / stake_squares - mean_return) * inflation

            # The variance clustered by day is used instead where it is larger.
            residuals = days.sum(winnings - np.nan_to_num(mean_return)[groups.labels] * risked)
            day_variance = groups.sum_subgroups(days, residuals**2) * small_sample_factor(day_count)
            excess_by_days = day_variance / (stake_squares * mean_return)

            price = mean_return + np.fmax(np.fmax(excess_by_odds, excess_by_days), 0)
            return cls(
                trials=at_risk**2 / stake_squares,
                strike_rate=mean_return / price,
                best_return=price * at_risk / staked,
                certain_return=groups.sum(payout - winnings + rebate) / staked,
                days=day_count,
                races=race_count,
                winning_races=winning_races,
            )

    @property
    def roi(self) -> np.ndarray:
        return self._roi(self.strike_rate)

    @property
    def has_enough_bets(self) -> np.ndarray:
        return (self.days >= LEAST_DAYS) & (self.races >= LEAST_RACES)

    @property
    def has_enough_winners(self) -> np.ndarray:
        return self.has_enough_bets & (self.winning_races >= LEAST_WINNING_RACES)

    def interval(self, tries: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Return the ends of the ROI's 95% interval, widened if it was picked from several tries."""
        z = critical_value(tries)
        low = _lower_limit(self.strike_rate, self.trials, z)
        high = 1 - _lower_limit(1 - self.strike_rate, self.trials, z)
        return self._roi(low), self._roi(high)

    def repeated(self, times: np.ndarray) -> "EffectiveSample":
        """Return the sample that the same results would give over a period so many times as long."""
        counts = ("trials", "days", "races", "winning_races")
        return replace(self, **{name: getattr(self, name) * times for name in counts})

    def _roi(self, strike_rate: np.ndarray) -> np.ndarray:
        return self.best_return * strike_rate + self.certain_return - 1


def small_sample_factor(clusters: np.ndarray | int) -> np.ndarray:
    """Return the factor for a variance estimated from so few clusters: Bessel's correction and Student's t.

    Student's t is z * (1 + (z**2 + 1) / (4 * freedom)), to the first term of its Cornish-Fisher expansion.
    """
    freedom = np.maximum(clusters - 1, 1)
    return clusters / freedom * (1 + (critical_value() ** 2 + 1) / (4 * freedom)) ** 2


def critical_value(tries: int = 1) -> float:
    """Return the z of a two-sided 95% interval, with Bonferroni's correction for so many tries."""
    return -NormalDist().inv_cdf(_ALPHA / 2 / tries)


def _lower_limit(rate: np.ndarray, trials: np.ndarray, z: float) -> np.ndarray:
    """Return the Clopper-Pearson lower limit, by Paulson's (1942) cube-root form of the F distribution.

    scipy's beta quantile would do the same, but importing it adds 0.07 s to every backtest.

    The limit is wins * F / (wins * F + others), for F's lower quantile on 2 * wins and 2 * others degrees of
    freedom. With x = F**(1/3), ((1 - v) * x - (1 - u)) / sqrt(v * x**2 + u) is nearly standard normal. Set
    to -z, that is a quadratic in x, of which `root` is the smaller root.
    """
    wins, others = rate * trials, (1 - rate) * trials + 1
    with np.errstate(invalid="ignore", divide="ignore"):
        u, v = 1 / (9 * wins), 1 / (9 * others)
        root = ((1 - u) ** 2 - z**2 * u) / (
            (1 - u) * (1 - v) + z * np.sqrt(u * (1 - v) ** 2 + v * (1 - u) ** 2 - z**2 * u * v)
        )
        scaled_wins = np.where(1 - u > z * np.sqrt(u), wins * root**3, 0)
        return scaled_wins / (scaled_wins + others)
