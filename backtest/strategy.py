"""The interface of a strategy."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from gayau.backtest.bets import Bet
from gayau.backtest.card.events import RaceCard, RaceResult
from gayau.data.tables import POOLS


class Strategy(ABC):
    """Make it a dataclass, and `--set` reaches its fields. Every run starts from a fresh copy."""

    stake: float = 100
    """What `--stake` sets."""
    pools: tuple[str, ...] = ("win",)
    """What `--pool` sets."""
    rebate: bool = False
    """What `--rebate` sets."""
    already_staked: float = 0
    """What the journal holds for the day, when advice is asked for in the middle of it."""
    shrink: bool = False
    """Whether to be shown only the part of the forecast's edge that has lately proved real."""

    default_bankroll: ClassVar[float | None] = None
    default_odds: ClassVar[str] = "preoff"
    """The `--odds` of a run that gives none."""
    needs_shares: ClassVar[bool] = False
    only_pools: ClassVar[tuple[str, ...]] = tuple(POOLS)
    """Any other `--pool` is refused."""

    @abstractmethod
    def on_race(self, race: RaceCard, bankroll: float) -> Iterable[Bet] | Bet | None:
        """The bets on a race. The bankroll is infinite unless the run has one."""

    def on_result(self, result: RaceResult) -> None:  # noqa: B027
        """Hear how a race ended, once that is official. Races from before the run are heard too."""

    def why_no_bets(self) -> str:
        """For the report of a run in which it asked for none."""
        return "The strategy asked for no bets."


def source_file(strategy: type[Strategy]) -> str:
    """Where to look for the line at fault when the strategy fails."""
    return inspect.unwrap(strategy.on_race).__code__.co_filename
