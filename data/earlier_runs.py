"""The lookup of each starter's earlier runs, which features, strategies and the form guide all use."""

import numpy as np

from gayau.data.history import History
from gayau.support.keys import pair_keys

NO_RUN = -1


class EarlierRuns:
    """Finds the rows in `History.starters` of the runs whose results were official by a starter's off.

    Runs are matched by horse, or by `key`: an integer for each starter, such as a code for its jockey. A
    negative key matches nothing. A key that has several starters in one race counts only the last of them.
    `started` marks the rows that count as runs, if not all do.
    """

    def __init__(
        self, history: History, key: np.ndarray | None = None, started: np.ndarray | bool = True
    ) -> None:
        if key is None:
            key = history.starters["horse_id"].factorize()[0]
        race = history.fields.race
        ran = np.flatnonzero(history.was_run[race] & (key >= 0) & started)[::-1]
        runs, first = np.unique(pair_keys(key[ran], race[ran]), return_index=True)
        first_unofficial = np.searchsorted(history.known_from, race, side="right")
        # Sorted by key and then by race, a starter's earlier runs are `_rows[_start:_stop]`.
        self._rows = np.append(ran[first], NO_RUN)
        self._start = np.searchsorted(runs, pair_keys(key, 0))
        self._stop = np.searchsorted(runs, pair_keys(key, first_unofficial))

    def nth(self, back: int, starters: slice | np.ndarray = slice(None)) -> np.ndarray:
        """Return each starter's run from `back` runs ago, where 1 is its last run, or `NO_RUN`."""
        at = self._stop[starters] - min(back, len(self._rows))
        return self._rows[np.where(at >= self._start[starters], at, NO_RUN)]

    def latest(self, depth: int, starters: slice | np.ndarray = slice(None)) -> np.ndarray:
        """Return `[starters, depth]`: each starter's last runs, the latest first, padded with `NO_RUN`."""
        at = self._stop[starters, None] - 1 - np.arange(depth)
        return self._rows[np.where(at >= self._start[starters, None], at, NO_RUN)]

    def of(self, starter: int) -> np.ndarray:
        """Return all the earlier runs of one starter, the latest first."""
        return self._rows[self._start[starter] : self._stop[starter]][::-1].copy()
