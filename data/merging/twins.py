"""The same race under two dates or venues, known by its finishers' odds in finishing order."""

import numpy as np
import pandas as pd

from gayau.data.cells.numbers import ODDS_CAP
from gayau.data.merging.stack import RANK, STORED, Stack

_LEAST_FINISHERS = 5


def twin_races(keys: pd.DataFrame, runners: pd.DataFrame) -> pd.DataFrame:
    """The pairs of races, `early` and `late`, that have one race number and one result."""
    placed = runners[["race", "position"]].assign(odds=runners["win_odds"].clip(upper=ODDS_CAP)).dropna()
    placed = placed.drop_duplicates()
    marks = pd.util.hash_pandas_object(placed[["position", "odds"]], index=False)
    results = marks.groupby(placed["race"]).agg(["sum", "size"])
    results = results[results["size"] >= _LEAST_FINISHERS].reset_index()
    # A result that comes up again and again is made up, not copied.
    twice = results.groupby("sum")["race"].agg(early="min", late="max", times="size").query("times == 2")
    number = keys["race_no"].to_numpy()
    return twice.loc[number[twice["early"]] == number[twice["late"]], ["early", "late"]].reset_index(
        drop=True
    )


def count_once(stack: Stack, replace: bool) -> list[str]:
    """Join twins that differ only in venue, and leave out one of those that differ in date."""
    runners, days = stack.frames["runners"], stack.keys["date"].to_numpy()
    twins = twin_races(stack.keys, runners)
    if twins.empty:
        return []
    early, late = twins["early"].to_numpy(), twins["late"].to_numpy()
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
    for chosen, how in ((sure & same_day, "venue"), (sure & ~same_day, "date")):
        if chosen.any():
            first = np.argmax(chosen)
            notes.append(
                f"{chosen.sum():,} races are given again under another {how}, and are counted once: "
                f"{stack.race_name(lost[first])} is {stack.race_name(kept[first])}."
                + (" If the dates just imported are the right ones, use --replace." * (how == "date"))
            )
    return notes
