"""When a model is refitted."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from gayau.data.history import History

LEAST_RACES = 300
_GROWTH = 1.5


@dataclass(frozen=True, eq=False)
class Fold:
    train: np.ndarray
    """The races to learn from, all run before the first day of `races`."""
    races: np.ndarray
    """The races to forecast."""


def folds(history: History, usable: np.ndarray, start: date | None = None) -> list[Fold]:
    """A fold for each season, and another whenever the usable races have grown by half since the last.

    A fold's first day depends on earlier races alone, so new data never moves it.
    """
    seasons = history.races["season"].to_numpy()
    known = np.cumsum(usable) - usable
    firsts: list[int] = []
    for first in np.unique(history.days, return_index=True)[1].tolist():
        if firsts:
            due = seasons[first] != seasons[firsts[-1]] or known[first] >= _GROWTH * known[firsts[-1]]
        else:
            due = known[first] >= LEAST_RACES
        if due:
            firsts.append(first)
    wanted = np.flatnonzero(history.between(start) & (history.fields.sizes > 0))
    parts = np.split(wanted, np.searchsorted(wanted, firsts))[1:]
    train = np.flatnonzero(usable)
    return [
        Fold(train[: known[first]], races) for first, races in zip(firsts, parts, strict=True) if races.size
    ]
