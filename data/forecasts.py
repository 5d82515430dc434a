"""Forecasts, which are all that passes from models to strategies."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import reduce
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from gayau.data.boards import Board
from gayau.data.history import History
from gayau.support.arguments import check_period
from gayau.support.errors import GayauError

_UNSET: Any = None


@dataclass(frozen=True, eq=False)
class Policy:
    """The profit-loss network's staking rule, in a form that applies to any bet without torch.

    A bet scores `SHARPNESS` times the amount by which its log value exceeds a margin. "No bet" scores zero.
    """

    trust: np.ndarray
    """For each race, the network's weight on the forecast against the market, from 0 to 1."""
    margins: np.ndarray
    """For each race, the margin at each of `ODDS`."""

    SHARPNESS: ClassVar[float] = 50
    """A judgement: 2% more value multiplies a stake by e, so that shares are nearly all or nothing."""
    ODDS: ClassVar[tuple[int, ...]] = (2, 6, 20, 100)
    COLUMNS: ClassVar[tuple[str, ...]] = ("trust", *(f"margin_{odds}" for odds in ODDS))

    @classmethod
    def of(cls, history: History, columns: dict[str, np.ndarray]) -> "Policy":
        """Build the policy from the network's columns, which repeat a race's values for each starter."""
        trust, *margins = (history.fields.max(columns[name]) for name in cls.COLUMNS)
        return cls(trust, np.column_stack(margins))

    def shares(self, race: int, returns: np.ndarray, odds: np.ndarray, usual_return: float) -> np.ndarray:
        """Return each bet's share of the stake, given its expected return on 1 and the market's average."""
        trust = self.trust[race]
        value = np.log(np.maximum(returns, np.exp(-1))) * trust + np.log(usual_return) * (1 - trust)
        margin = np.interp(np.log(odds), np.log(self.ODDS), self.margins[race])
        weights = np.nan_to_num(np.exp(self.SHARPNESS * (np.minimum(value, 1) - margin)))
        return weights / (1 + weights.sum())


@dataclass(frozen=True, eq=False)
class Forecasts:
    """Out-of-sample win probabilities for a history's starters, and the board that they were made on."""

    name: str
    """The model, or the user's file."""
    history: History
    board: Board
    probability: np.ndarray
    """For each starter; NaN throughout a race that has no forecast."""
    share: np.ndarray | None = None
    """The profit-loss network's share of a race's stake for each starter."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The arguments of `fit` that made them: the seed, and any others that were given."""
    line: np.ndarray = _UNSET
    """For each starter, its expected share of the Win pool once betting closes. By default, the board's."""
    spread: np.ndarray = _UNSET
    """For each race, the standard deviation of the log of the move from the line to the close."""
    closing_probability: np.ndarray = _UNSET
    """The forecast given the final odds. It is hindsight, used only on later days and to value a bet."""
    place_edge: np.ndarray | None = None
    """For each starter, an adjustment to its log strength for second to fourth place."""
    fixed: bool = True
    """Whether the probabilities stay as they are when the line moves."""
    policy: Policy | None = None
    """The profit-loss network's rule for other pools than Win."""
    card_only: Callable[[], "Forecasts"] | None = None
    """Returns the forecasts without any board, on which a bet's later legs are priced. By default, these."""
    stated_legs: Mapping[str, Sequence[tuple[int, ...]]] = field(default_factory=dict)
    """For a pool over several races, its legs among the races to come, if not the usual ones."""

    def __post_init__(self) -> None:
        defaults = {
            "line": self.board.market,
            "spread": np.zeros(len(self.history.races)),
            "closing_probability": self.probability,
        }
        for name, values in defaults.items():
            if getattr(self, name) is None:
                object.__setattr__(self, name, values)

    def races(self, start: date | None = None, end: date | None = None) -> np.ndarray:
        """Return the period's sound races that have a forecast, or raise if there are none."""
        history = self.history
        check_period(start, end)
        covered = history.sound & (history.fields.sum(self.probability) > 0)
        if not covered.any():
            raise GayauError(
                f"{self.name} forecasts no race that can be scored. See 'gayau data check'.", "no_data"
            )
        races = np.flatnonzero(covered & history.between(start, end))
        if not races.size:
            first, last = history.days[covered][[0, -1]]
            raise GayauError(
                f"{self.name} has no race in that period. Its forecasts cover {first} to {last}.", "no_data"
            )
        return races

    def preoff_races(self, races: np.ndarray) -> int:
        """Count the races that were decided without their final odds."""
        return int(self.board.preoff[races].sum())

    def card_races(self, races: np.ndarray) -> int:
        """Count the races that had no board, and were decided on the card alone."""
        return int((~self.board.priced(self.history.fields))[races].sum())

    def frame(self, races: np.ndarray) -> pd.DataFrame:
        """Return the races' forecasts as the table that users read and write."""
        table = self.history.starters[["race", "number"]].assign(probability=self.probability)
        if self.history.made_up[races].any():
            table.insert(2, "horse_id", self.history.starters["horse_id"])
        if self.share is not None:
            table["share"] = self.share
        return self.history.with_race_keys(table.take(self.history.fields.rows(races)))


def shared_races(several: Iterable[Forecasts], start: date | None, end: date | None) -> np.ndarray:
    """Return the period's races that have all of the forecasts, or raise if there are none."""
    races = reduce(np.intersect1d, (each.races(start, end) for each in several))
    if not races.size:
        raise GayauError("These forecasts have no race in common. Evaluate them one at a time.", "no_data")
    return races
