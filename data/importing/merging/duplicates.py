"""Finding one running of a race under two dates, venues or numbers."""

import numpy as np
import pandas as pd

from gayau.data.importing.merging.results import LEAST_FINISHERS, Results


def copies(results: Results, keys: pd.DataFrame, lone: np.ndarray) -> pd.DataFrame:
    """Each result that is the `copy` of an `original` in another race, and whether their `meeting` is too.

    `lone` says whether a result is the only one that its source has of its meeting. The original is the
    earliest result, but one with odds or times comes first, and then one that is not lone.
    """
    table = results.table.assign(lone=lone).join(keys, on="race")
    table = table[table["size"] >= LEAST_FINISHERS - 1]
    table = table.sort_values(["measured", "lone", "race"], ascending=[False, True, True])
    candidates = [_alike(table, mark) for mark in ("by_odds", "by_id", "by_name", "by_number")]
    pairs = pd.concat(candidates).drop_duplicates(ignore_index=True)
    original, copy = pairs["original"].to_numpy(), pairs["copy"].to_numpy()
    one, other = (table.loc[side].reset_index(drop=True) for side in (original, copy))

    same = results.same_running(original, copy)
    # Whatever they call their horses, the races of one day or of two meetings do not share odds by chance.
    exact = results.equal("by_odds", original, copy) & (one["placings"] >= LEAST_FINISHERS).to_numpy()
    same_day = one["date"] == other["date"]
    exact &= (same_day | (one["race_no"] == other["race_no"])).to_numpy()
    races = one["race"].where(same | exact).groupby([one["date"], other["date"]]).transform("nunique")
    return pairs.assign(meeting=races > 1)[same | (exact & (same_day | (races > 1)))]


def duplicate_races(keys: pd.DataFrame, runners: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The earlier and the later of each two races of a history that are one running."""
    results = Results.of(runners, runners["race"].to_numpy())
    race = results.table["race"].to_numpy()
    pairs = copies(results, keys[["date", "race_no"]], np.zeros(len(race), dtype=bool)).sort_values("copy")
    return race[pairs["original"]], race[pairs["copy"]]


def _alike(table: pd.DataFrame, mark: str) -> pd.DataFrame:
    """Each result that has the hash of an earlier row in another race, paired with the first such row."""
    table = table[(table[mark] != 0) & table.duplicated(mark, keep=False)].reset_index(names="result")
    first = table.groupby(mark)[["result", "race", "lone"]].transform("first")
    # A result that comes up again and again is made up, unless the others are strays from a whole meeting.
    copied = (table.groupby(mark)["race"].transform("nunique") == 2) | (table["lone"] & ~first["lone"])
    pairs = pd.DataFrame({"original": first["result"], "copy": table["result"]})
    return pairs[copied & (table["race"] != first["race"])]
