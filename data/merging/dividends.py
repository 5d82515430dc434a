"""Which dividends to keep. Settling from part of a pool would count winners as losers."""

from itertools import groupby
from math import comb, perm

import numpy as np
import pandas as pd

from gayau.data.tables import POOLS, WITHDRAWN, pool_codes

_MOST_STARTERS_FOR_TWO_PLACES = {"ST": 6, "HV": 6}
_ELSEWHERE = 7


def whole_pools(
    dividends: pd.DataFrame, runners: pd.DataFrame, venues: pd.Series
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The stacked rows that make up whole pools, and the race and pool of each that no source completes.

    The best source that has a whole pool says which combinations won. Only their number is checked,
    because placings may be amended after dividends are paid.
    """
    pool = dividends["race"].to_numpy() * len(POOLS) + pool_codes(dividends)
    combination, written = dividends["combination"].factorize()
    # The store counts as one source, though a better one may have corrected some of a pool's rows.
    priority = dividends["priority"].groupby([pool, dividends["layer"]]).transform("min").to_numpy()
    needed = _needed(runners, venues).ravel()[pool]
    # 'Any horse' or 'any order' stands for all the combinations that nobody held.
    worth = np.where(written.str.contains("[FM]"), np.inf, 1)[combination]

    def enough(group: np.ndarray) -> np.ndarray:
        repeated = pd.Index(_pairs(group, combination)).duplicated()
        return np.bincount(group, np.where(repeated, 0, worth))[group] >= needed

    best = np.full(len(venues) * len(POOLS), -1)
    np.maximum.at(best, pool, np.where(enough(_pairs(pool, priority)), priority, -1))
    ticket = _pairs(pool, combination)
    named = np.bincount(ticket, priority == best[pool])[ticket] > 0
    whole = enough(pool)
    lacking = dividends.loc[~whole, ["race", "pool"]].drop_duplicates()
    return dividends[named | ((best[pool] < 0) & whole)], lacking


def _pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A small number for each distinct pair."""
    return pd.factorize(first << 32 | second)[0]


def _needed(runners: pd.DataFrame, venues: pd.Series) -> np.ndarray:
    """The least number of dividends that each race's pools must have paid."""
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
    return needed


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
