"""The bets that a strategy hands in."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import NamedTuple

from gayau.backtest.pools.combinations import pool_name
from gayau.data.tables import POOLS
from gayau.support.errors import GayauError


class Bet(NamedTuple):
    """A stake on one combination of runners' numbers, in finishing order for an ordered pool."""

    pool: str
    combination: tuple[int, ...]
    stake: float

    @classmethod
    def win(cls, number: int, stake: float) -> "Bet":
        return cls("win", (number,), stake)

    @classmethod
    def place(cls, number: int, stake: float) -> "Bet":
        return cls("place", (number,), stake)

    @classmethod
    def on(cls, pool: str, numbers: Iterable[int], stake: float) -> "Bet":
        """Return a bet on one combination in any pool."""
        return cls(pool, tuple(numbers), stake)

    @classmethod
    def box(
        cls, pool: str, numbers: Iterable[int], stake: float | None = None, *, total: float | None = None
    ) -> list["Bet"]:
        """Return one ticket: the stake on every combination of the runners, or a Flexi Bet of `total`."""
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
        """Return one ticket: the stake on every combination of all the bankers with some of the legs.

        In an ordered pool the bankers take the first places, in the order given. A `total` in place of the
        stake makes it a Flexi Bet, which is spread evenly over the combinations.
        """
        shape = POOLS[pool_name(pool)]
        fixed = tuple(map(int, bankers if isinstance(bankers, Iterable) else [bankers]))
        if len(fixed) >= shape.picks:
            message = f"A {pool} bet names {shape.picks} in all, so {fixed} leaves no room for a leg."
            raise GayauError(message, "invalid_bet")
        if (stake is None) == (total is None):
            message = "Give a box or a banker either a stake for each combination, or a total."
            raise GayauError(message, "invalid_bet")
        others = [leg for leg in dict.fromkeys(legs) if leg not in fixed]
        choose = permutations if shape.ordered else combinations
        rests = list(choose(others, shape.picks - len(fixed)))
        ticket = Ticket(len(rests), flexi=total is not None)
        bets: list[Bet] = []
        for rest in rests:
            bet = TicketBet(pool, fixed + rest, stake if total is None else total / len(rests))  # type: ignore[arg-type]
            bet.ticket = ticket
            bets.append(bet)
        return bets


class BetBatch(NamedTuple):
    """Single bets on different combinations from this race's quotes, which therefore need no validation.

    Not making and checking a `Bet` for each saves about a seventh of a backtest of `ev` in Quartets.
    """

    pool: str
    combinations: list[tuple[int, ...]]
    stakes: list[float]


@dataclass(frozen=True, eq=False)
class Ticket:
    """Identifies a box or a banker. Its bets count as one ticket only if all of them are handed in."""

    combinations: int
    flexi: bool


class TicketBet(Bet):
    """One combination of a box or a banker."""

    ticket: Ticket
