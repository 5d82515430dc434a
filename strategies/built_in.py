"""What the built-in strategies share."""

from abc import abstractmethod
from collections.abc import Iterable
from functools import cache
from itertools import filterfalse
from typing import ClassVar

from gayau.backtest.bets import Bet
from gayau.backtest.pools.combinations import any_pool_name, spans_races
from gayau.backtest.race_card import RaceCard
from gayau.backtest.staking import Tickets
from gayau.backtest.strategy import Strategy
from gayau.backtest.tickets.choice import Wanted
from gayau.backtest.tickets.slip import best_choices, write_slip

DEFAULT_TICKETS = 3
"""Three keep nearly all of the expected profit in the pools of one or two runners."""


@cache
def split_pools(pools: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the pools on one race, and those over several."""
    spanning = tuple(map(any_pool_name, filter(spans_races, pools)))
    return tuple(filterfalse(spans_races, pools)), spanning


class TicketStrategy(Strategy):
    """A strategy that says what it wants in each race, and places the best few tickets for that."""

    default_tickets: ClassVar[Tickets] = DEFAULT_TICKETS

    @abstractmethod
    def wants(self, race: RaceCard) -> list[Wanted]:
        """Return what is wanted in each pool. It is asked ahead, so it must depend on the card alone."""

    def on_race(self, race: RaceCard, bankroll: float) -> Iterable[Bet] | None:
        return write_slip(race, best_choices(race, self.wants)) or None
