"""The same race under two dates, venues or numbers, known by its finishers' odds in finishing order."""

import numpy as np
import pandas as pd

from gayau.data.merging.stack import RANK, STORED, Stack
from gayau.data.tables import ODDS_CAP
from gayau.support.words import counted

_LEAST_FINISHERS = 5


def duplicate_races(keys: pd.DataFrame, runners: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The earlier and the later of each two races that have one result, and one day or race number."""
    race, position = runners["race"].to_numpy(), runners["position"].to_numpy()
    odds = np.minimum(runners["win_odds"].to_numpy(), ODDS_CAP)
    marks = pd.util.hash_array(1000 * position + odds)
    # Several sources may give one finisher.
    counted = ~np.isnan(position + odds) & ~pd.Index(marks + race.astype(np.uint64)).duplicated()
    results = np.zeros(len(keys), dtype=np.uint64)
    np.add.at(results, race[counted], marks[counted])
    races = np.flatnonzero(np.bincount(race[counted], minlength=len(keys)) >= _LEAST_FINISHERS)
    races = races[np.argsort(results[races], kind="stable")]
    _, first, times = np.unique(results[races], return_index=True, return_counts=True)
    # A result that comes up again and again is made up, not copied.
    early, late = races[first[times == 2]], races[first[times == 2] + 1]
    number, day = keys["race_no"].to_numpy(), keys["date"].to_numpy()
    alike = np.flatnonzero((number[early] == number[late]) | (day[early] == day[late]))
    alike = alike[np.argsort(early[alike])]
    return early[alike], late[alike]


def count_once(stack: Stack, replace: bool) -> list[str]:
    """Join duplicates of one day, and leave out one of those that differ in date."""
    runners, days = stack.frames["runners"], stack.keys["date"].to_numpy()
    early, late = duplicate_races(stack.keys, runners)
    if not early.size:
        return []
    same_day = days[early] == days[late]
    meeting = pd.DataFrame({"early": days[early], "late": days[late]}).duplicated(keep=False).to_numpy()
    old = np.zeros(len(days), dtype=bool)
    old[runners["race"][runners["layer"] == STORED]] = True
    sure = (same_day | meeting) & ~(old[early] & old[late])

    rank = (runners["priority"] // RANK).groupby(runners["race"]).max().reindex(range(len(days))).to_numpy()
    trust = rank + (-RANK if replace else 0.5) * old
    # Between equals the later date stays, because a result that is dated too early would be seen too soon.
    kept, lost = np.where(trust[early] > trust[late], [early, late], [late, early])
    becomes = np.arange(len(days))
    becomes[lost[sure]] = np.where(same_day, kept, -1)[sure]
    for table, frame in stack.frames.items():
        race = becomes[frame["race"]]
        stack.frames[table] = frame.assign(race=race)[race >= 0]

    notes = []
    for chosen, how in ((sure & same_day, "venue or number"), (sure & ~same_day, "date")):
        if chosen.any():
            first = np.argmax(chosen)
            notes.append(
                f"{counted(chosen.sum(), 'race')} given again under another {how}, and counted once: "
                f"{stack.race_name(lost[first])} is {stack.race_name(kept[first])}."
                + (" If the dates just imported are the right ones, use --replace." * (how == "date"))
            )
    return notes
