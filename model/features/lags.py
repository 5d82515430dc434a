"""The rows of the last few races of a horse, a jockey or a trainer."""

import numpy as np

from gayau.data.earlier_runs import EarlierRuns
from gayau.model.features.entries import Entries
from gayau.model.features.past import key_of


def lags(entries: Entries, depth: int, *parts: np.ndarray) -> np.ndarray:
    """`[starters, depth]`: a row from each of the latest races that match in every part, or -1.

    A race of the same day counts once its result is official.
    """
    return EarlierRuns(entries.history, key_of(*parts)).latest(depth)


def finishing_positions(entries: Entries) -> np.ndarray:
    """Each starter's position, with a non-finisher last. Only later races may see these."""
    return np.fmin(entries.position, entries.size)
