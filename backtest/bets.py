"""The bets and tickets that a strategy hands in."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations, permutations
from numbers import Real
from typing import Any, NamedTuple

from gayau.backtest.pools.combinations import Numbers, pool_names, spans_races
from gayau.backtest.pools.selection import Selection
from gayau.data.rules import Rules
from gayau.data.tables import POOLS
from gayau.support.errors import GayauError


class Bet(NamedTuple):
    """A stake on one combination of runners' numbers, in finishing order for an ordered pool.

    `box`, `banker`, `formation` and `ticket` each return the bets of one ticket. They put `stake` on every
    combination, or spread a `total` over them as a Flexi Bet. Their pool may be two, as in "win+place".
    """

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
        """Return one ticket on every combination of the runners."""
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
        """Return one ticket on all the bankers with some of the legs. Bankers take the first places."""
        pools = pool_names(pool)
        fixed, others = whole_numbers(bankers), whole_numbers(legs)
        selection = Selection.banker(pools[0], fixed, others)
        # The bets name their runners in the order given, with the bankers first.
        shape, others = POOLS[pools[0]], tuple(leg for leg in dict.fromkeys(others) if leg not in fixed)
        rests = (permutations if shape.ordered else combinations)(others, shape.picks - len(fixed))
        return _bets_of(pools, selection, stake, total, [fixed + rest for rest in rests])

    @classmethod
    def formation(
        cls,
        pool: str,
        places: Iterable[int | Iterable[int]],
        stake: float | None = None,
        *,
        total: float | None = None,
    ) -> list["Bet"]:
        """Return one ticket on every combination that takes a different runner from each place's list."""
        pools = pool_names(pool)
        return _bets_of(pools, Selection.formation(pools[0], map(whole_numbers, places)), stake, total)

    @classmethod
    def ticket(
        cls,
        pool: str,
        selection: str | int,
        stake: float | None = None,
        *,
        total: float | None = None,
        legs: str | Iterable[int] | None = None,
    ) -> list["Bet"]:
        """Return one ticket on a selection as `predict` prints it, such as "8 > 3,5 > 1,2,3,5" or "7/3,8".

        A ticket over several races is handed in at its first. `legs` gives the races' numbers, for an All Up
        that skips some.
        """
        if spans_races(pool):
            _check_stake_or_total(stake, total)
            return [
                MultiRaceBet.of(pool, str(selection), total if stake is None else stake, stake is None, legs)
            ]
        pools = pool_names(pool)
        return _bets_of(pools, Selection.read(pools[0], str(selection)), stake, total)


@dataclass(eq=False, slots=True)
class Ticket:
    """What a person places: one stake on each combination of a selection, in one pool or in two."""

    pools: tuple[str, ...]
    selection: Selection
    combinations: list[Numbers]
    stake: float
    flexi: bool = False
    """Whether only the total need be whole units."""

    @classmethod
    def on(cls, selection: Selection, stake: float, flexi: bool = False) -> "Ticket":
        return cls((selection.pool,), selection, selection.combinations, stake, flexi)

    @property
    def total(self) -> float:
        return self.stake * len(self.combinations) * len(self.pools)


class TicketBet(Bet):
    """One combination of a user's ticket. The bets count as one ticket only if all of them are handed in."""

    part_of: Ticket


class MultiRaceBet(Bet):
    """A whole ticket over several races. Its combinations are not listed, since they may be very many."""

    selection: str
    is_total: bool
    """Whether the stake is for the whole ticket, as a Flexi Bet."""
    legs: str | Iterable[int] | None

    @classmethod
    def of(
        cls,
        pool: str,
        selection: str,
        stake: Any,
        is_total: bool = False,
        legs: str | Iterable[int] | None = None,
    ) -> "MultiRaceBet":
        bet = cls(pool, (), stake)
        bet.selection, bet.is_total, bet.legs = selection, is_total, legs
        return bet


class BetBatch(NamedTuple):
    """Single bets on different combinations from this race's quotes, which therefore need no validation.

    Not making and checking a `Bet` for each saves about a seventh of a backtest of `ev` in Quartets.
    """

    pool: str
    combinations: list[Numbers]
    stakes: list[float]


def pair_up(tickets: list[Ticket], rules: Rules, under: float = math.inf) -> list[Ticket]:
    """Join tickets that differ only in pools that are sold together, if their total is `under` this."""
    joined: list[Ticket] = []
    unpaired: dict[tuple[str, Numbers, Numbers, tuple[Numbers, ...], float, bool], int] = {}
    for ticket in tickets:
        (pool,), selection = ticket.pools, ticket.selection
        terms = selection.bankers, selection.legs, selection.places, ticket.stake, ticket.flexi
        other = rules.sold_with(pool)
        if other and 2 * ticket.total < under and (at := unpaired.pop((other, *terms), None)) is not None:
            joined[at] = replace(joined[at], pools=pool_names(f"{pool}+{other}"))
        else:
            unpaired[pool, *terms] = len(joined)
            joined.append(ticket)
    return joined


def _check_stake_or_total(stake: float | None, total: float | None) -> None:
    if (stake is None) == (total is None):
        raise GayauError("Give a ticket either a stake for each combination, or a total.", "invalid_bet")


def _bets_of(
    pools: tuple[str, ...],
    selection: Selection,
    stake: float | None,
    total: float | None,
    listed: list[Numbers] | None = None,
) -> list[Bet]:
    _check_stake_or_total(stake, total)
    listed = listed or selection.combinations
    each = stake if total is None else total / max(len(listed) * len(pools), 1)
    assert each is not None
    ticket = Ticket(pools, selection, listed, each, flexi=total is not None)
    bets = [TicketBet(pool, numbers, each) for pool in pools for numbers in listed]
    for bet in bets:
        bet.part_of = ticket
    return list(bets)


def whole_numbers(numbers: int | Iterable[int]) -> Numbers:
    """Validate one runner's number or several."""
    listed = list(numbers) if isinstance(numbers, Iterable) else [numbers]
    if not all(type(each) is int or (isinstance(each, Real) and float(each).is_integer()) for each in listed):
        raise GayauError(
            f"A bet names runners by their numbers, one each, not by {listed!r:.60}.", "invalid_bet"
        )
    return tuple(map(int, listed))
