"""The stored columns that a card may show: of the race itself, and of each starter's earlier runs."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gayau.data.earlier_runs import EarlierRuns
from gayau.data.history import History
from gayau.data.prerace import visible_column
from gayau.data.tables import AFTER_THE_OFF, COLUMNS, WITHDRAWN
from gayau.support.errors import GayauError, unknown

# Odds reach a card only as its board, since a pre-off price may be missing because of how the horse ran.
_PAST_NAMES = [
    name for name in COLUMNS["races"] | {"starters": 0} | COLUMNS["runners"] if name != "preoff_odds"
]
_CARD_NAMES = [name for name in _PAST_NAMES if name not in (*AFTER_THE_OFF, "win_odds", "starters")]


class CardColumns:
    """Converts each column for the whole history on first use, since slicing pandas for each race is slow."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._current: dict[str, list[Any] | np.ndarray] = {}
        self._past: dict[str, np.ndarray] = {}

    def current(self, name: str) -> list[Any] | np.ndarray:
        """Return a column that is known before the off: a list by race, or an array by starter."""
        if name not in self._current:
            if name not in _CARD_NAMES:
                raise unknown("column of the card", name, _CARD_NAMES)
            history = self._history
            if name == "date":
                self._current[name] = history.days.tolist()
            elif name in history.races:
                self._current[name] = _to_array(history.races[name]).tolist()
            else:
                self._current[name] = _to_array(visible_column(history, name))
        return self._current[name]

    def past(self, name: str, starters: slice, back: int) -> np.ndarray:
        """Return a column of each starter's run from `back` runs ago."""
        if not (isinstance(back, int | np.integer) and back >= 1):
            raise GayauError(f"Past runs are counted from 1, the last run, so {back!r} is none of them.")
        return self._past_column(name)[self._runs.nth(back, starters)]

    def past_runs(self, starter: int) -> pd.DataFrame:
        """Return all of one starter's earlier runs, the latest first."""
        runs = self._runs.of(starter)
        return pd.DataFrame({name: self._past_column(name)[runs] for name in _PAST_NAMES})

    def _past_column(self, name: str) -> np.ndarray:
        """Return a value for each starter, and then a blank one, which `NO_RUN` indexes."""
        if name not in self._past:
            if name not in _PAST_NAMES:
                raise unknown("column of a past run", name, _PAST_NAMES)
            history, race = self._history, self._history.fields.race
            races = history.races.assign(starters=history.fields.sizes)
            values = races[name].take(race) if name in races else visible_column(history, name)
            self._past[name] = _to_array(values.reset_index(drop=True).reindex(range(len(race) + 1)))
        return self._past[name]

    @cached_property
    def _runs(self) -> EarlierRuns:
        # The card of a later leg also lists the horses that were withdrawn late.
        return EarlierRuns(
            self._history, started=~self._history.starters["status"].isin(WITHDRAWN).to_numpy()
        )


def _to_array(values: pd.Series) -> np.ndarray:
    return values.fillna("").to_numpy(object) if values.dtype == "str" else values.to_numpy()
