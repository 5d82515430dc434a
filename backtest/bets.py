"""What a strategy hands in."""

from collections.abc import Iterable
from itertools import combinations, permutations
from typing import NamedTuple

from gayau.backtest.pools.combinations import pool_name
from gayau.data.tables import POOLS
from gayau.support.errors import GayauError

_new = tuple.__new__
"""Half the cost of calling the class, which counts at one bet a race."""


class Bet(NamedTuple):
    """A stake in dollars on one combination of runners' numbers, in finishing order for an ordered pool."""

    pool: str
    combination: tuple[int, ...]
    stake: float

    @classmethod
    def win(cls, number: int, stake: float) -> "Bet":
        return _new(cls, ("win", (number,), stake))

    @classmethod
    def place(cls, number: int, stake: float) -> "Bet":
        return _new(cls, ("place", (number,), stake))

    @classmethod
    def on(cls, pool: str, numbers: Iterable[int], stake: float) -> "Bet":
        """One combination in any pool."""
        return cls(pool, tuple(numbers), stake)

    @classmethod
    def box(cls, pool: str, numbers: Iterable[int], stake: float) -> list["Bet"]:
        """The stake on every combination of the runners."""
        return cls.banker(pool, (), numbers, stake)

    @classmethod
    def banker(
        cls, pool: str, bankers: int | Iterable[int], legs: Iterable[int], stake: float
    ) -> list["Bet"]:
        """The stake on every combination of all the bankers with some of the legs.

        In an ordered pool the bankers take the first places, in the order given.
        """
        kind = POOLS[pool_name(pool)]
        fixed = tuple(map(int, bankers if isinstance(bankers, Iterable) else [bankers]))
        if len(fixed) >= kind.picks:
            raise GayauError(f"A {pool} bet names {kind.picks} in all, so {fixed} leaves no room for a leg.")
        others = [leg for leg in dict.fromkeys(legs) if leg not in fixed]
        choose = permutations if kind.ordered else combinations
        return [cls(pool, fixed + rest, stake) for rest in choose(others, kind.picks - len(fixed))]
