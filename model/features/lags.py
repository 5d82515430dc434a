"""The rows of the last few races of a horse, a jockey or a trainer."""

import numpy as np

from gayau.model.features.entries import Entries
from gayau.model.features.past import key_of


def lags(entries: Entries, depth: int, *parts: np.ndarray) -> np.ndarray:
    """`[starters, depth]`: a row from each of the latest races that match in every part, or -1.

    A race of the same day counts once its result is official.
    """
    race, races, key = entries.fields.race, len(entries.fields), key_of(*parts)
    ran = np.flatnonzero(entries.ran & (key >= 0))[::-1]
    # In order of key and then of race, with the last row of a key that has several in one race.
    visits, first = np.unique(key[ran] * races + race[ran], return_index=True)
    official = np.searchsorted(entries.history.known_from, race, side="right")
    earliest, beyond = np.searchsorted(visits, key * races), np.searchsorted(visits, key * races + official)
    wanted = beyond[:, None] - 1 - np.arange(depth)
    return np.append(ran[first], -1)[np.where(wanted >= earliest[:, None], wanted, -1)]


def finishing_positions(entries: Entries) -> np.ndarray:
    """Each starter's position, with a non-finisher last. Only later races may see these."""
    return np.fmin(entries.position, entries.size)
