"""Each starter's earlier runs."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from gayau.data.gaps import shown
from gayau.data.history import History
from gayau.data.tables import COLUMNS
from gayau.support.errors import GayauError, unknown

NAMES = tuple(
    name for name in {**COLUMNS["races"], "starters": 0, **COLUMNS["runners"]} if name != "preoff_odds"
)

_NO_RUN = -1


@dataclass(frozen=True, eq=False)
class PastRuns:
    history: History
    _columns: dict[str, np.ndarray] = field(default_factory=dict)

    def column(self, name: str, rows: slice, back: int) -> np.ndarray:
        """A figure from so many runs back, for each of some starters."""
        if not (isinstance(back, int | np.integer) and back >= 1):
            raise GayauError(f"Past runs are counted from 1, the last run, so {back!r} is none of them.")
        runs = self._previous[rows]
        for _ in range(back - 1):
            if runs.max(initial=_NO_RUN) == _NO_RUN:
                break
            runs = self._previous[runs]
        return self._column(name)[runs]

    def frame(self, row: int) -> pd.DataFrame:
        """All of one starter's, the latest first."""
        runs = []
        while (row := self._previous[row]) != _NO_RUN:
            runs.append(row)
        return pd.DataFrame({name: self._column(name)[runs] for name in NAMES})

    def _column(self, name: str) -> np.ndarray:
        """For each starter, and then a blank, which is where `_NO_RUN` points."""
        if name not in self._columns:
            if name not in NAMES:
                raise unknown("column of a past run", name, NAMES)
            history, race = self.history, self.history.fields.race
            races = history.races.assign(starters=history.fields.sizes)
            values = races[name].take(race) if name in races else shown(history, name)
            values = values.reset_index(drop=True).reindex(range(len(race) + 1))
            text = values.dtype == "str"
            self._columns[name] = values.fillna("").to_numpy(object) if text else values.to_numpy()
        return self._columns[name]

    @cached_property
    def _previous(self) -> np.ndarray:
        """For each starter, and then for `_NO_RUN`, the horse's last run that was official by the off."""
        history, race = self.history, self.history.fields.race
        horse, _ = history.starters["horse_id"].factorize()
        order = np.argsort(horse, kind="stable")
        ran = history.was_run[race[order]]
        latest = np.maximum.accumulate(np.where(ran, np.arange(len(order)), _NO_RUN))
        before = np.append(_NO_RUN, latest[:-1])
        earlier = order[before]
        own = (before != _NO_RUN) & (horse[earlier] == horse[order]) & (horse[order] >= 0)
        previous = np.full(len(order) + 1, _NO_RUN)
        previous[order] = np.where(own & (history.known_from[race[earlier]] <= race[order]), earlier, _NO_RUN)
        return previous
