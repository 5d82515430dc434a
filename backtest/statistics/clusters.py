"""Grouping a ledger's bets by how their results depend on each other."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.backtest.pools.catalogue import pool_class, several_can_win
from gayau.data.tables import POOLS
from gayau.support.keys import pair_keys

_WINNING_PAIRS = 3
"""The first three horses make three winning pairs in Quinella Place."""


@dataclass(frozen=True, eq=False)
class Grouping:
    """A partition of bets into numbered groups, with sums by group that cost one `np.bincount`."""

    labels: np.ndarray
    """Each bet's group."""
    count: int

    @classmethod
    def by(cls, keys: np.ndarray | pd.Series) -> "Grouping":
        labels, values = pd.factorize(keys, use_na_sentinel=False)
        return cls(labels, len(values))

    @classmethod
    def single(cls, bets: int) -> "Grouping":
        """Put all the bets in one group."""
        return cls(np.zeros(bets, np.int64), 1)

    def example_rows(self) -> np.ndarray:
        """Return the row of one bet in each group."""
        rows = np.empty(self.count, np.intp)
        rows[self.labels] = np.arange(len(self.labels))
        return rows

    def split(self, other: "Grouping") -> "Grouping":
        """Subdivide each group by another grouping."""
        return Grouping.by(self.labels * other.count + other.labels)

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Sum a value of each bet by group."""
        return np.bincount(self.labels, values, self.count).astype(float, copy=False)

    def sum_subgroups(self, subgroups: "Grouping", values: np.ndarray) -> np.ndarray:
        """Sum a value of each subgroup by the group that contains it."""
        parents = np.zeros(subgroups.count, self.labels.dtype)
        parents[subgroups.labels] = self.labels
        return Grouping(parents, self.count).sum(values)


@dataclass(frozen=True, eq=False)
class Clusters:
    """A ledger's bets in ever finer clusters."""

    days: Grouping
    races: Grouping
    race_pools: Grouping
    """One race's bets in one pool."""
    exclusive: Grouping
    """Sets of which at most one bet can win: a race's pool, or one bet in a pool with several winners."""
    joint_winners: np.ndarray
    """For each of the `race_pools`, how many of its bets one good result tends to bring in at once."""

    @classmethod
    def of(cls, ledger: pd.DataFrame, groups: Grouping | None = None) -> "Clusters":
        """Cluster the bets within each of the groups, or within the whole ledger."""
        groups = groups or Grouping.single(len(ledger))
        pools, names = pd.factorize(ledger["pool"])
        picks = np.array([POOLS[name].picks if name in POOLS else 1 for name in names], int)[pools]
        several_win = np.array([several_can_win(name) for name in names], bool)[pools]

        days = groups.split(Grouping.by(ledger["date"].to_numpy()))
        races = groups.split(Grouping.by(ledger["race"].to_numpy()))
        race_pools = races.split(Grouping(pools, len(names)))
        # Single bets that can win together compete for the places, so taking them as independent is cautious.
        exclusive = Grouping.by(np.where(several_win, -1 - np.arange(len(ledger)), race_pools.labels))
        # Combinations that can win together share horses, and so tend to.
        joint_winners = np.clip(race_pools.sum(several_win & (picks > 1)), 1, _WINNING_PAIRS)
        return cls(days, races, race_pools, exclusive, joint_winners)


def linked_variance(
    ledger: pd.DataFrame, groups: Grouping, race_pools: Grouping, deviation: np.ndarray
) -> np.ndarray:
    """Return each group's variance, were all of its `race_pools` that share a race fully correlated.

    `deviation` is the standard deviation of each of those.
    """
    if "together" in ledger:
        rows, races = _races_spanned(ledger, race_pools)
    else:
        rows = race_pools.example_rows()
        races = ledger["race"].to_numpy()[rows]
    owners, own = Grouping(groups.labels[rows], groups.count), deviation[race_pools.labels[rows]]
    in_race = owners.split(Grouping.by(races))
    covariances = owners.sum_subgroups(in_race, in_race.sum(own) ** 2) - owners.sum(own**2)
    return groups.sum_subgroups(race_pools, deviation**2) + covariances


def _races_spanned(ledger: pd.DataFrame, race_pools: Grouping) -> tuple[np.ndarray, np.ndarray]:
    """Return a bet's row and a race's key, for each of the `race_pools` and each of its legs."""
    # The parlays of one All Up have different legs.
    rows = race_pools.split(Grouping.by(ledger["legs"])).example_rows()
    venue, race_no, legs = (ledger[name].array.take(rows) for name in ("venue", "race_no", "legs"))
    alike = Grouping.by(venue).split(Grouping.by(race_no)).split(Grouping.by(legs))
    names: dict[str, int] = {}
    spans = []
    for at in alike.example_rows().tolist():
        own = legs[at].split("/") if isinstance(legs[at], str) else [str(race_no[at])]
        spans.append(
            [names.setdefault(f"{venue[at]} {leg}" if leg.isdecimal() else leg, len(names)) for leg in own]
        )
    padded = np.full((len(spans), max(map(len, spans), default=0)), -1)
    for at, span in enumerate(spans):
        padded[at, : len(span)] = span
    bet, leg = (padded[alike.labels] >= 0).nonzero()
    rows, name = rows[bet], padded[alike.labels[bet], leg]
    once = Grouping.by(pair_keys(race_pools.labels[rows], name)).example_rows()
    day = Grouping.by(ledger["date"].to_numpy()[rows[once]]).labels
    return rows[once], pair_keys(day, name[once])


def variance_odds(ledger: pd.DataFrame) -> np.ndarray:
    """Return for each bet the odds of a plain bet with the same variance.

    They are its own odds, unless its pool pays different sums for different results, or they win together.
    """
    pools, names = pd.factorize(ledger["pool"])
    factor = np.array([pool_class(name).variance_factor for name in names], float)[pools]
    odds = factor * ledger["odds"].to_numpy(float) - (factor - 1)
    return odds * ledger["together"].fillna(1).to_numpy() if "together" in ledger else odds
