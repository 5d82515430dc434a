"""Finding a race by its date, number and venue, and a runner by its race and number."""

import numpy as np
import pandas as pd

NO_RACE, SEVERAL_RACES = -1, -2


def find_races(keys: pd.DataFrame, races: pd.DataFrame) -> np.ndarray:
    """The row in `races` of each date, race number and venue, where either side may not know the venue."""
    if keys.empty:
        return np.zeros(0, dtype=np.int64)
    # A race's rows usually lie together, so each run of them is looked up once.
    slots, venues = _slots(keys), keys["venue"].array
    starts = np.flatnonzero(
        np.append(True, (slots[1:] != slots[:-1]) | np.asarray(venues[1:] != venues[:-1]))
    )
    known = _slots(races)
    order = np.argsort(known, kind="stable")
    first, end = (known[order].searchsorted(slots[starts], side) for side in ("left", "right"))
    # Each run is paired with every race of its day and number.
    run = np.repeat(np.arange(len(starts)), end - first)
    row = order[np.arange(len(run)) - np.repeat(np.cumsum(end - first) - end, end - first)]
    ours, theirs = venues.take(starts[run]), races["venue"].array.take(row)

    found = np.full(len(starts), NO_RACE)
    vague = np.asarray((ours == "") | (theirs == ""))
    found[run[vague]] = row[vague]
    found[np.bincount(run[vague], minlength=len(starts)) > 1] = SEVERAL_RACES
    exact = np.asarray(ours == theirs)
    found[run[exact]] = row[exact]
    return np.repeat(found, np.diff(starts, append=len(keys)))


def _slots(keys: pd.DataFrame) -> np.ndarray:
    days = keys["date"].to_numpy().astype("datetime64[D]").astype(np.int64)
    return days << 32 | keys["race_no"].to_numpy().astype(np.int64)


class RunnerIndex:
    """Of runners that are sorted by `race` and `number`."""

    def __init__(self, runners: pd.DataFrame) -> None:
        keys = _runner_keys(runners["race"].to_numpy(), runners["number"].to_numpy())
        self._keys = np.append(keys, np.iinfo(np.int64).max)

    def rows(self, races: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """The row of each race's numbered runner, or -1."""
        wanted = _runner_keys(races, numbers)
        rows = np.searchsorted(self._keys, wanted)
        return np.where(self._keys[rows] == wanted, rows, -1)


def _runner_keys(races: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    return races.astype(np.int64, copy=False) << 32 | numbers
