"""A ticket over several races, and the book's entries for it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from gayau.backtest.multi_race.selection import MultiSelection, leg_prefixes
from gayau.backtest.pools.combinations import Numbers, format_combination, parse_combination
from gayau.data.legs import Legs


class MultiRaceTicket(NamedTuple):
    pool: str
    legs: Legs
    selection: MultiSelection
    stake: float
    """The stake on each combination."""
    flexi: bool = False


@dataclass(eq=False, slots=True)
class Parlay:
    """A stake on every way of taking one combination from each leg. An All Up's formula has several.

    Its bets are numbered in the order of `itertools.product`. Money is in whole cents.
    """

    pool: str
    race: int
    """The race at whose off the ticket was struck."""
    ticket: int
    """The same for all of a ticket's parlays, and for no other in the book."""
    selection: str
    legs: Legs
    pools: tuple[str, ...]
    """The single-race pool that each leg's combinations are like, or are in."""
    combinations: Sequence[Sequence[Numbers]]
    total: int
    # Settlement fills the rest. Each mapping is by bet, and a bet that it lacks has lost.
    outcomes: dict[int, str] = field(default_factory=dict)
    payouts: dict[int, int] = field(default_factory=dict)
    rebates: dict[int, int] = field(default_factory=dict)
    commissions: dict[int, int] = field(default_factory=dict)
    unrecorded: dict[int, int] = field(default_factory=dict)
    """The prize that a bet won by the placings, and whose dividend is not on record."""
    consolation: set[int] = field(default_factory=set)
    """The bets that were paid only a lesser prize."""
    unwon: set[int] = field(default_factory=set)
    """The bets that won by the placings a prize which nobody else had."""

    @property
    def count(self) -> int:
        return math.prod(map(len, self.combinations))

    @property
    def exact_stake(self) -> float:
        """The stake on which each bet is paid."""
        return self.total / self.count

    def stake(self, bet: int) -> int:
        """Return one bet's stake in the ledger. The odd cents of a Flexi Bet go to the last ones."""
        count = self.count
        return self.total // count + (bet >= count - self.total % count)

    def bets_among(self, chosen: Sequence[Sequence[int]]) -> Iterator[int]:
        """Yield the bets that take one of the `chosen` indices in every leg."""
        strides = [math.prod(map(len, self.combinations[leg + 1 :])) for leg in range(len(chosen))]
        return map(
            sum, product(*([at * stride for at in leg] for leg, stride in zip(chosen, strides, strict=True)))
        )


def format_legs(pools: Sequence[str], combination: Sequence[Numbers], names_pools: bool) -> str:
    """Return one bet as `7/8` or, for an All Up that is not in Win alone, as `place 7/quinella 1-2`."""
    return "/".join(
        prefix + format_combination(numbers)
        for prefix, numbers in zip(leg_prefixes(pools, names_pools), combination, strict=True)
    )


def parse_legs(combination: str, default_pool: str) -> tuple[tuple[str, ...], list[Numbers]]:
    """Parse the text of `format_legs` into each leg's pool and numbers."""
    legs = [leg.rpartition(" ") for leg in combination.split("/")]
    return tuple(pool or default_pool for pool, _, _ in legs), [parse_combination(leg[2]) for leg in legs]
