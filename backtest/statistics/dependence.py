"""How the bets of one race bear on each other."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.data.tables import POOLS

_WINNING_PAIRS = 3


@dataclass(frozen=True, eq=False)
class Parts:
    """A division of bets into numbered parts."""

    of: np.ndarray
    """Each bet's part."""
    count: int

    @classmethod
    def by(cls, keys: np.ndarray | pd.Series) -> "Parts":
        numbers, names = pd.factorize(keys, use_na_sentinel=False)
        return cls(numbers, len(names))

    @classmethod
    def whole(cls, bets: int) -> "Parts":
        return cls(np.zeros(bets, np.int64), 1)

    def split(self, other: "Parts") -> "Parts":
        return Parts.by(self.of * other.count + other.of)

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Each part's total of its bets' values."""
        return np.bincount(self.of, values, self.count).astype(float, copy=False)

    def pick(self, values: np.ndarray) -> np.ndarray:
        """Each part's value, where its bets all have the same."""
        picked = np.zeros(self.count, values.dtype)
        picked[self.of] = values
        return picked

    def gather(self, smaller: "Parts", values: np.ndarray) -> np.ndarray:
        """Each part's total of a value held by the smaller parts within it."""
        return Parts(smaller.pick(self.of), self.count).sum(values)


@dataclass(frozen=True, eq=False)
class Dependence:
    """A ledger's bets, divided ever more finely."""

    days: Parts
    races: Parts
    tickets: Parts
    """One race's bets in one pool."""
    draws: Parts
    """Bets of which at most one can win: a ticket, or a single bet in a pool with several dividends."""
    together: np.ndarray
    """For each ticket, how many of its bets one good result tends to bring in at once."""

    @classmethod
    def of(cls, ledger: pd.DataFrame, groups: Parts) -> "Dependence":
        """Divide each of the groups."""
        pools, names = pd.factorize(ledger["pool"])
        picks, places = (
            np.array([getattr(POOLS[name], field) for name in names], int)[pools]
            for field in ("picks", "places")
        )
        days = groups.split(Parts.by(ledger["date"].to_numpy()))
        races = groups.split(Parts.by(ledger["race"].to_numpy()))
        tickets = races.split(Parts(pools, len(names)))
        # All but one of a race's lays win. Taking them as independent errs on the safe side.
        several = (picks < places) | (names == "lay")[pools]
        draws = Parts.by(np.where(several, -1 - np.arange(len(ledger)), tickets.of))
        # Place bets compete for the places, but Quinella Place bets share horses and so win together.
        together = np.clip(tickets.sum(several & (picks > 1)), 1, _WINNING_PAIRS)
        return cls(days, races, tickets, draws, together)


def heat_odds(ledger: pd.DataFrame) -> np.ndarray:
    """The odds of a plain bet that swings as much as each of these: its mean squared return over its mean.

    Those are its own odds, but for each way, which pays far more for a win than for a place. On the standard
    terms that about doubles the odds to one: 1.4 becomes 1.8 for a favourite, and 5.1 becomes 9.2 at 20/1.
    """
    odds = ledger["odds"].to_numpy(float)
    return np.where((ledger["pool"] == "each_way").to_numpy(), 2 * odds - 1, odds)
