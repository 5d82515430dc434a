"""The interval for a return.

A sample of longshots hides its own spread: fifty losers look like a certain loss. Their odds do not. So a
ledger is restated as so many level bets at one price, chosen to have the same variance at any true return,
and gets the exact (Clopper-Pearson) interval of those. Korn and Graubard (1998) treat surveys likewise.

The derivation. Let each bet return r on its stake s on average, so that at odds d it wins with chance r / d.
In a draw, a set of bets of which at most one can win, the winnings then have the variance
r * sum(s**2 * d) - r**2 * sum(s)**2. Independent draws add up to

    variance = r * heat - r**2 * bulk,  heat = sum(s**2 * d),  bulk = sum over draws of sum(s)**2.

n level bets at one price D, with the same total stake S, have the variance (S**2 / n) * (r * D - r**2).
The two agree at every r if n = S**2 / bulk and D = heat / bulk. So the ledger is worth n trials at a strike
rate of r / D. Where draws move together, D - r = variance / (r * bulk) is raised to match.
"""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
import pandas as pd

from gayau.backtest.statistics.dependence import Dependence, Parts, heat_odds
from gayau.backtest.statistics.money import refunded, won

LEAST_DAYS, LEAST_RACES, LEAST_WINNING_RACES = 5, 30, 10
"""The smallest sample that is judged. These are judgements, which `benchmarks.verdicts` tests."""

_MISS = 0.05
"""How often an interval may miss the true return."""

_HALF_TRUSTED = 10
"""The winning races after which the worst case of dependence within a race counts for half."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """For each group of a ledger's bets, the level bets that are worth as much as evidence."""

    trials: np.ndarray
    strike_rate: np.ndarray
    prize: np.ndarray
    """The return on 1 had every trial won."""
    certain: np.ndarray
    """The return on 1 from refunds and rebates."""
    days: np.ndarray
    races: np.ndarray
    winning_races: np.ndarray

    @classmethod
    def of(cls, ledger: pd.DataFrame, groups: Parts | None = None) -> "Evidence":
        groups = groups or Parts.whole(len(ledger))
        parts = Dependence.of(ledger, groups)
        stake, payout, rebate = (ledger[column].to_numpy(float) for column in ("stake", "payout", "rebate"))
        winners = won(ledger)
        risked, winnings = np.where(refunded(ledger), 0, stake), np.where(winners, payout, 0)
        days, races = (groups.gather(part, np.ones(part.count)) for part in (parts.days, parts.races))
        winning_races = groups.gather(parts.races, parts.races.sum(winners) > 0)

        with np.errstate(invalid="ignore", divide="ignore"):
            # At a true return of r on 1, the odds put the winnings' variance at r * heat - r**2 * bulk.
            heats = risked**2 * heat_odds(ledger)
            heat, bulk = groups.sum(heats), groups.gather(parts.draws, parts.draws.sum(risked) ** 2)
            at_risk, staked = groups.sum(risked), groups.sum(stake)
            rate = groups.sum(winnings) / at_risk

            # Until winners show how bets in one race move together, lean towards their moving as one.
            as_one = parts.races.gather(parts.tickets, np.sqrt(parts.tickets.sum(heats) * parts.together))
            worst = groups.gather(parts.races, as_one**2) / heat
            by_odds = (heat / bulk - rate) * (
                1 + (worst - 1) * _HALF_TRUSTED / (_HALF_TRUSTED + winning_races)
            )

            # Where whole days' results lay further apart than the odds account for, the days are believed.
            surprises = parts.days.sum(winnings - np.nan_to_num(rate)[groups.of] * risked)
            spread = groups.gather(parts.days, surprises**2) * few_days(days)
            price = rate + np.fmax(np.fmax(by_odds, spread / (bulk * rate)), 0)
            return cls(
                trials=at_risk**2 / bulk,
                strike_rate=rate / price,
                prize=price * at_risk / staked,
                certain=groups.sum(payout - winnings + rebate) / staked,
                days=days,
                races=races,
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
        """The ends of the ROI's 95% interval, wider if it was picked from several tries."""
        z = critical_value(tries)
        low = _least_rate(self.strike_rate, self.trials, z)
        high = 1 - _least_rate(1 - self.strike_rate, self.trials, z)
        return self._roi(low), self._roi(high)

    def repeated(self, times: np.ndarray) -> "Evidence":
        """The evidence of the same results over a period so many times as long."""
        counts = ("trials", "days", "races", "winning_races")
        return replace(self, **{name: getattr(self, name) * times for name in counts})

    def _roi(self, strike_rate: np.ndarray) -> np.ndarray:
        return self.prize * strike_rate + self.certain - 1


def few_days(days: np.ndarray | int) -> np.ndarray:
    """What to multiply a variance by for its being measured on only so many days: Bessel's and Student's.

    Student's t is z * (1 + (z**2 + 1) / (4 * freedom)), to the first term of its Cornish-Fisher expansion.
    """
    freedom = np.maximum(days - 1, 1)
    return days / freedom * (1 + (critical_value() ** 2 + 1) / (4 * freedom)) ** 2


def critical_value(tries: int = 1) -> float:
    """Standard errors from an estimate to the end of its interval, allowing (Bonferroni) for its tries."""
    return -NormalDist().inv_cdf(_MISS / 2 / tries)


def _least_rate(rate: np.ndarray, trials: np.ndarray, z: float) -> np.ndarray:
    """The Clopper-Pearson lower limit, through Paulson's (1942) cube-root form of the F distribution.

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
        least = np.where(1 - u > z * np.sqrt(u), wins * root**3, 0)
        return least / (least + others)
