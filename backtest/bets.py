"""What a strategy hands in."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, permutations, repeat
from typing import NamedTuple

from gayau.backtest.pools.combinations import pool_name
from gayau.data.tables import POOLS
from gayau.support.errors import GayauError

_new = tuple.__new__
"""Half the cost of calling the class, which counts at one bet a race."""


class Bet(NamedTuple):
    """A stake on one combination of runners' numbers, in finishing order for an ordered pool."""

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
    def box(
        cls, pool: str, numbers: Iterable[int], stake: float | None = None, *, total: float | None = None
    ) -> list["Bet"]:
        """One ticket: the stake on every combination of the runners, or a Flexi Bet of `total`."""
        return cls.banker(pool, (), numbers, stake, total=total)

    @classmethod
    def banker(
        cls,
        pool: str,
        bankers: int | Iterable[int],
        legs: Iterable[int],
        stake: float | None = None,
        *,
        total: float | None = None,
    ) -> list["Bet"]:
        """One ticket: the stake on every combination of all the bankers with some of the legs.

        In an ordered pool the bankers take the first places, in the order given. A `total` in place of the
        stake makes it a Flexi Bet, which is spread evenly over the combinations.
        """
        kind = POOLS[pool_name(pool)]
        fixed = tuple(map(int, bankers if isinstance(bankers, Iterable) else [bankers]))
        if len(fixed) >= kind.picks:
            raise GayauError(f"A {pool} bet names {kind.picks} in all, so {fixed} leaves no room for a leg.")
        if (stake is None) == (total is None):
            raise GayauError("Give a box or a banker either a stake for each combination, or a total.")
        others = [leg for leg in dict.fromkeys(legs) if leg not in fixed]
        choose = permutations if kind.ordered else combinations
        rests = list(choose(others, kind.picks - len(fixed)))
        ticket, bets = BoxOrBanker(len(rests), flexi=total is not None), []
        for rest in rests:
            bet = _new(PartOfTicket, (pool, fixed + rest, stake if total is None else total / len(rests)))
            bet.ticket = ticket
            bets.append(bet)
        return bets  # type: ignore[return-value]


class BetBatch(NamedTuple):
    """Single bets on different combinations from one pool's quotes for this race, kept as columns."""

    pool: str
    picks: list[list[int]]
    """For each pick, its number in every bet."""
    stakes: list[float]

    def bets(self) -> list[Bet]:
        rows = zip(repeat(self.pool), zip(*self.picks, strict=True), self.stakes)
        return list(map(_new, repeat(Bet), rows))  # type: ignore[arg-type]


@dataclass(frozen=True, slots=True)
class BetBatches:
    """A race's bets, a batch a pool. The engine takes them without making a `Bet` of each, if it can."""

    each: list[BetBatch]

    def __iter__(self) -> Iterator[Bet]:
        return (bet for batch in self.each for bet in batch.bets())


@dataclass(frozen=True, eq=False)
class BoxOrBanker:
    combinations: int
    flexi: bool


class PartOfTicket(Bet):
    """One combination of a box or a banker. They count as a ticket only if all of them are handed in."""

    ticket = BoxOrBanker(1, flexi=False)
