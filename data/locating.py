"""Finding a race by its date, number and venue, and a runner by its race and number."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

NO_RACE, SEVERAL_RACES = -1, -2
FIRST_CLOCK_NUMBER, _HALF_DAY = 100, 1200
"""Where races go by their off time, these are the numbers of 1:00 and of 12:00."""


def find_races(keys: pd.DataFrame, races: pd.DataFrame) -> np.ndarray:
    """The row in `races` of each date, race number and venue, where either side may not know the venue."""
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
    for alike in (same_on_the_dial(*numbers), np.equal(*numbers)):
        vague = alike & np.asarray((ours == "") | (theirs == ""))
        found[run[vague]] = row[vague]
        found[np.bincount(run[vague], minlength=len(starts)) > 1] = SEVERAL_RACES
        exact = alike & np.asarray(ours == theirs)
        found[run[exact]] = row[exact]
    return np.repeat(found, np.diff(starts, append=len(keys)))


def same_on_the_dial(ours: ArrayLike, theirs: ArrayLike) -> np.ndarray:
    """Whether race numbers are equal, or are off times that a 12-hour clock shows alike, as 125 and 1325."""
    low, high = np.minimum(ours, theirs), np.maximum(ours, theirs)
    apart = high - low
    twins = ((apart == _HALF_DAY) & (low >= FIRST_CLOCK_NUMBER)) | (apart == 2 * _HALF_DAY)
    return (apart == 0) | (twins & (high < 3 * _HALF_DAY))


def race_named(race_no: float, listed: Iterable[int]) -> int | None:
    """The listed race number that is meant: the same, or else the same off time on a 12-hour clock."""
    alike = [number for number in listed if same_on_the_dial(race_no, number)]
    return min(alike, key=lambda number: number != race_no, default=None)


def superseded(keys: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """Whether each race is among the others under a later reading of its off time, as 125 is under 1325."""
    match, back = find_races(keys, others), find_races(others, keys)
    later = np.append(others["race_no"].to_numpy(), [0, 0])[match] > keys["race_no"].to_numpy()
    return later & (np.append(back, [NO_RACE, NO_RACE])[match] == np.arange(len(keys)))


def _slots(dates: ArrayLike, race_nos: ArrayLike) -> np.ndarray:
    """One integer for each day and race number, which numbers that may be the same off time share."""
    days = np.asarray(dates).astype("datetime64[D]").astype(np.int64)
    numbers = np.asarray(race_nos).astype(np.int64)
    return days << 32 | np.where(numbers < 3 * _HALF_DAY, numbers % _HALF_DAY, numbers)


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
