"""The rows of the last few races of a horse, a jockey or a trainer."""

import numpy as np

from gayau.model.features.entries import Entries
from gayau.model.features.past import Past, key_of


def lags(entries: Entries, depth: int, *parts: np.ndarray) -> np.ndarray:
    """`[starters, depth]`: a row from each of the latest races that match in every part, or -1.

    A meeting's earlier races count. Those at another venue that day do not, since they may be later.
    """
    race = entries.fields.race
    today = Past(key_of(entries.race_meeting[race], *parts), race).latest(entries.ran)
    previous = np.append(np.where(today >= 0, today, entries.past(*parts).latest(entries.ran)), -1)
    rows = [previous[:-1]]
    while len(rows) < depth:
        rows.append(previous[rows[-1]])
    return np.column_stack(rows)


def finishing_positions(entries: Entries) -> np.ndarray:
    """Each starter's position, with a non-finisher last. Only later races may see these."""
    return np.fmin(entries.history.starters["position"].to_numpy(), entries.size)
