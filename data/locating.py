"""Finding a race by its date, number and venue, and a runner by its race and number."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gayau.data.clock import clock_slot, same_clock_time
from gayau.support.keys import pair_keys

NO_RACE, SEVERAL_RACES = -1, -2


def find_races(keys: pd.DataFrame, races: pd.DataFrame) -> np.ndarray:
    """Return the row in `races` of each date, race number and venue. Either side may lack the venue."""
    if keys.empty:
        return np.zeros(0, dtype=np.int64)
    # A race's rows usually lie together, so each run of them is looked up once.
    days, race_nos, venues = keys["date"].to_numpy(), keys["race_no"].to_numpy(), keys["venue"].array
    changes = (days[1:] != days[:-1]) | (race_nos[1:] != race_nos[:-1])
    starts = np.flatnonzero(np.append(True, changes | np.asarray(venues[1:] != venues[:-1])))
    slots, known = _slots(days[starts], race_nos[starts]), _slots(races["date"], races["race_no"])
    order = np.argsort(known, kind="stable")
    first, end = (known[order].searchsorted(slots, side) for side in ("left", "right"))
    # Each run is paired with every race of its day and number.
    run = np.repeat(np.arange(len(starts)), end - first)
    row = order[np.arange(len(run)) - np.repeat(np.cumsum(end - first) - end, end - first)]
    ours, theirs = venues.take(starts[run]), races["venue"].array.take(row)
    numbers = race_nos[starts[run]], races["race_no"].to_numpy()[row]

    found = np.full(len(starts), NO_RACE)
    # Each kind of match overrules those before it.
    for same_number in (same_clock_time(*numbers), np.equal(*numbers)):
        venue_unknown = same_number & np.asarray((ours == "") | (theirs == ""))
        found[run[venue_unknown]] = row[venue_unknown]
        found[np.bincount(run[venue_unknown], minlength=len(starts)) > 1] = SEVERAL_RACES
        exact = same_number & np.asarray(ours == theirs)
        found[run[exact]] = row[exact]
    return np.repeat(found, np.diff(starts, append=len(keys)))


def superseded(keys: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """Mark the races that `others` holds under a later reading of the off time, as 125 under 1325."""
    match, back = find_races(keys, others), find_races(others, keys)
    later = np.append(others["race_no"].to_numpy(), [0, 0])[match] > keys["race_no"].to_numpy()
    return later & (np.append(back, [NO_RACE, NO_RACE])[match] == np.arange(len(keys)))


def _slots(dates: ArrayLike, race_nos: ArrayLike) -> np.ndarray:
    """Return a key for each day and race number. Numbers that may be the same off time share one."""
    days = np.asarray(dates).astype("datetime64[D]").astype(np.int64)
    return pair_keys(days, clock_slot(np.asarray(race_nos).astype(np.int64)))


class RunnerIndex:
    """An index of runners that are sorted by `race` and `number`."""

    def __init__(self, runners: pd.DataFrame) -> None:
        keys = pair_keys(runners["race"].to_numpy(), runners["number"].to_numpy())
        self._keys = np.append(keys, np.iinfo(np.int64).max)

    def rows(self, races: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Return the row of each race's numbered runner, or -1."""
        wanted = pair_keys(races, numbers)
        rows = np.searchsorted(self._keys, wanted)
        return np.where(self._keys[rows] == wanted, rows, -1)
