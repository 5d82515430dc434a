"""Which dividends to keep. Settling from part of a pool would count winners as losers."""

from itertools import groupby
from math import comb, perm

import numpy as np
import pandas as pd

from gayau.data.tables import POOLS, WITHDRAWN

_MOST_STARTERS_FOR_TWO_PLACES = {"ST": 6, "HV": 6}
_ELSEWHERE = 7


def whole_pools(
    dividends: pd.DataFrame, runners: pd.DataFrame, venues: pd.Series
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The stacked rows that make up whole pools, and the race and pool of each that no source completes.

    The best source that has a whole pool says which combinations won. Only their number is checked,
    because placings may be amended after dividends are paid.
    """
    rows = dividends[["race", "pool", "combination", "priority"]].assign(
        needed=_needed(dividends, runners, venues),
        # 'Any horse' or 'any order' stands for all the combinations that nobody held.
        worth=np.where(dividends["combination"].str.contains("[FM]"), np.inf, 1),
    )
    rows["pool"] = rows["race"] * len(POOLS) + pd.Index(POOLS).get_indexer(rows["pool"])
    rows["combination"] = rows["combination"].factorize()[0]

    def enough(within: list[str]) -> pd.Series:
        worth = rows["worth"].mask(rows.duplicated([*within, "combination"]), 0)
        return worth.groupby([rows[name] for name in within]).transform("sum") >= rows["needed"]

    best = rows["priority"].where(enough(["pool", "priority"])).groupby(rows["pool"]).transform("max")
    named = (rows["priority"] == best).groupby([rows["pool"], rows["combination"]]).transform("any")
    whole = enough(["pool"])
    return dividends[named | (best.isna() & whole)], dividends.loc[~whole, ["race", "pool"]].drop_duplicates()


def _needed(dividends: pd.DataFrame, runners: pd.DataFrame, venues: pd.Series) -> np.ndarray:
    """The least number of dividends that each row's pool must have paid."""
    started = runners["race"][~runners["status"].isin(WITHDRAWN)]
    small = venues.map(_MOST_STARTERS_FOR_TWO_PLACES).fillna(_ELSEWHERE).to_numpy()
    two_places = np.bincount(started, minlength=len(venues)) <= small

    placed = runners[["race", "position"]].dropna()
    tied = placed["race"][placed.duplicated() & (placed["position"] <= 4)]
    needed = np.array([_winning([1] * 4, pool, False) for pool in POOLS]) * np.ones((len(venues), 1), int)
    needed[two_places, list(POOLS).index("place")] = 2
    for race, positions in placed[placed["race"].isin(tied)].groupby("race")["position"]:
        ties = [len(list(level)) for _, level in groupby(sorted(positions))]
        needed[race] = [_winning(ties, pool, two_places[race]) for pool in POOLS]
    return needed[dividends["race"], pd.Index(POOLS).get_indexer(dividends["pool"])]


def _winning(ties: list[int], pool: str, two_places: bool) -> int:
    """How many combinations win, where `ties` counts the horses that share each placing."""
    picks, places, ordered = POOLS[pool]
    left = 2 if pool == "place" and two_places else places
    ways, horses = 1, 0
    for tie in ties:
        if left > 0:
            ways *= (perm if ordered else comb)(tie, min(tie, left))
            horses, left = horses + tie, left - tie
    return comb(horses, picks) if picks < places else ways
