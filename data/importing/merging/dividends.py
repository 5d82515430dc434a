"""Which dividends to keep. Settling from part of a pool would count winners as losers."""

from itertools import groupby
from math import comb, perm

import numpy as np
import pandas as pd

from gayau.data.rules import Rules
from gayau.data.tables import BRACKET_POOL, POOLS, REFUND, WITHDRAWN, pool_codes


def whole_pools(
    dividends: pd.DataFrame, runners: pd.DataFrame, places: np.ndarray, rules: Rules
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The stacked rows that make up whole pools, and the race and pool of each that no source completes.

    The best source that has a whole pool says which combinations won. Only their number is checked,
    because placings may be amended after dividends are paid. `places` is how many Place pays in each race,
    where a source says.
    """
    dividends = _without_partial_refunds(dividends)
    pool = dividends["race"].to_numpy() * len(POOLS) + pool_codes(dividends)
    combination, written = dividends["combination"].factorize()
    # The store counts as one source, though a better one may have corrected some of a pool's rows.
    priority = dividends["priority"].groupby([pool, dividends["layer"]]).transform("min").to_numpy()
    needed = _needed(runners, places, rules).ravel()[pool]
    # 'Any horse' or 'any order' stands for all the combinations that nobody held, as a refund does for all.
    worth = np.where(written.str.contains("[FM]") | (written == REFUND), np.inf, 1)[combination]

    def enough(group: np.ndarray) -> np.ndarray:
        repeated = pd.Index(_pairs(group, combination)).duplicated()
        return np.bincount(group, np.where(repeated, 0, worth))[group] >= needed

    best = np.full(len(places) * len(POOLS), -1)
    np.maximum.at(best, pool, np.where(enough(_pairs(pool, priority)), priority, -1))
    ticket = _pairs(pool, combination)
    named = np.bincount(ticket, priority == best[pool])[ticket] > 0
    whole = enough(pool)
    lacking = dividends.loc[~whole, ["race", "pool"]].drop_duplicates()
    return dividends[named | ((best[pool] < 0) & whole)], lacking


def _without_partial_refunds(dividends: pd.DataFrame) -> pd.DataFrame:
    """Drop a refund where the same source pays dividends in its pool. It is that of a withdrawn runner."""
    refund = dividends["combination"] == REFUND
    return dividends[
        ~refund | refund.groupby([dividends[key] for key in ("race", "pool", "layer")]).transform("all")
    ]


def _pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A small number for each distinct pair."""
    return pd.factorize(first << 32 | second)[0]


def _needed(runners: pd.DataFrame, places: np.ndarray, rules: Rules) -> np.ndarray:
    """The least number of dividends that each race's pools must have paid."""
    starters = np.bincount(runners["race"][~runners["status"].isin(WITHDRAWN)], minlength=len(places))
    places = np.where(np.isnan(places), 2 + (starters >= rules.three_places_from), places).astype(np.int64)

    placed = runners[["race", "position"]].dropna()
    tied = placed["race"][placed.duplicated() & (placed["position"] <= 4)]
    needed = np.tile([_winning([1] * 4, pool, 3) for pool in POOLS], (len(places), 1))
    needed[:, list(POOLS).index("place")] = places
    for race, positions in placed[placed["race"].isin(tied)].groupby("race")["position"]:
        ties = [len(list(level)) for _, level in groupby(sorted(positions))]
        needed[race] = [_winning(ties, pool, places[race]) for pool in POOLS]
    return needed


def _winning(ties: list[int], name: str, place_pays: int) -> int:
    """How many combinations are sure to win, where `ties` counts the horses that share each placing."""
    pool = POOLS[name]
    if name == BRACKET_POOL:
        # Dead-heaters may share a bracket.
        return 1
    left = place_pays if name == "place" else pool.places
    ways, horses, last = 1, 0, 1
    for tie in ties:
        if left > 0:
            ways *= (perm if pool.ordered else comb)(tie, min(tie, left))
            horses, last, left = horses + tie, tie if left < pool.picks else 1, left - tie
    # Some totes pay on two horses that tie for the last place together, and some do not.
    return comb(horses, pool.picks) - comb(last, 2) * (pool.picks == 2) if pool.picks < pool.places else ways
