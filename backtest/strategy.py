"""The interface of a strategy, and how each run gets a fresh copy of one."""

import copy
import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable, MutableMapping, MutableSequence, MutableSet
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gayau.backtest.bets import Bet
from gayau.backtest.race_card import RaceCard, RaceResult
from gayau.backtest.staking import Staking, Tickets, parse_tickets
from gayau.data.rules import Rules
from gayau.support.errors import GayauError
from gayau.support.user_code import Script

_ORIGIN = "_gayau_origin"
_CONTAINERS = (MutableMapping, MutableSequence, MutableSet, np.ndarray)


class Strategy(ABC):
    """Chooses the bets on each race. `--set` reaches a dataclass's fields. Every run gets a fresh copy."""

    stake: float = 100
    """Set by `--stake`."""
    pools: tuple[str, ...] = ("win",)
    """Set by `--pool`."""
    rebate: bool = False
    """Set by `--rebate`."""
    already_staked: float = 0
    """The day's stakes so far in the journal, when `predict` runs in the middle of a meeting."""
    shrink: bool = False
    """Whether cards show the forecast shrunk to the part of its edge that earlier races bear out."""

    default_bankroll: ClassVar[float | None] = None
    default_tickets: ClassVar[Tickets] = "all"
    """The `--tickets` of a run that gives none."""
    default_odds: ClassVar[str] = "preoff"
    """The `--odds` of a run that gives none."""
    needs_shares: ClassVar[bool] = False
    only_pools: ClassVar[tuple[str, ...] | None] = None
    """If given, any other `--pool` is refused."""

    @abstractmethod
    def on_race(self, race: RaceCard, bankroll: float) -> Iterable[Bet] | Bet | None:
        """Return the bets on a race. The bankroll is infinite unless the run has one."""

    def on_result(self, result: RaceResult) -> None:  # noqa: B027
        """Receive a race's result once it is official. Results from before the run arrive too."""

    def why_no_bets(self) -> str:
        """Return the explanation for the report of a run in which the strategy asked for no bets."""
        return "The strategy asked for no bets."


def source_file(strategy: type[Strategy]) -> str:
    """Return the file in which to look for the line at fault when the strategy fails."""
    return inspect.unwrap(strategy.on_race).__code__.co_filename


def max_tickets(strategy: Strategy, staking: Staking) -> Tickets:
    """Return the most tickets that a run places in one pool of one race."""
    return staking.tickets or parse_tickets(strategy.default_tickets) or "all"


def prepare(strategy: Strategy, staking: Staking, rules: Rules) -> tuple[Strategy, float | None]:
    """Validate the staking, and return a copy of the strategy that is set to it, and its first bankroll."""
    staking.check(rules)
    if strategy.only_pools is not None and not set(staking.pools or ()) <= set(strategy.only_pools):
        offered = [pool for pool in strategy.only_pools if pool in rules.all_pools] or strategy.only_pools
        message = f"This strategy bets only in {', '.join(offered)}. Drop --pool."
        raise GayauError(message, "conflicting_arguments")
    try:
        fresh = copy.deepcopy(strategy)
    except Exception as error:
        raise GayauError(
            f"Each run needs a fresh copy of {type(strategy).__name__}, which cannot be made: {error}.\n"
            "Keep open files and connections out of its attributes.",
            "user_code",
        ) from error
    for name in ("pools", "stake", "rebate"):
        if value := getattr(staking, name):
            # The strategy may be a frozen dataclass.
            object.__setattr__(fresh, name, value)
    bankroll = strategy.default_bankroll if staking.bankroll is None else staking.bankroll
    if bankroll is not None and bankroll < rules.unit:
        raise GayauError(
            f"A bankroll of {rules.money(bankroll)} is under the least stake, {rules.money(rules.unit)}."
        )
    return fresh, bankroll


@dataclass
class _Origin:
    script: Script
    name: str
    used: bool = False


def record_origin(cls: type[Strategy], script: Script, name: str) -> None:
    """Record the file that a class came from and its name there, so that `isolate` can run the file again."""
    setattr(cls, _ORIGIN, _Origin(script, name))


def isolate(strategy: Strategy) -> None:
    """Detach a strategy from any state that earlier runs left in its class or in its file's globals.

    Results that one run stored there would be the next run's future.
    """
    if origin := vars(type(strategy)).get(_ORIGIN):
        if origin.used:
            object.__setattr__(strategy, "__class__", getattr(origin.script.run(), origin.name))
        origin.used = True
        return
    for cls in type(strategy).__mro__:
        for name, value in vars(cls).items():
            shared = isinstance(value, _CONTAINERS) and not name.startswith("__")
            if shared and getattr(strategy, name) is value:
                vars(strategy)[name] = copy.deepcopy(value)
