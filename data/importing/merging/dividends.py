"""Choosing the dividends to store. Settling from part of a pool would count winners as losers."""

from itertools import groupby
from math import comb, perm

import numpy as np
import pandas as pd

from gayau.data.importing.merging.stack import Stack, count_new_rows
from gayau.data.rules import Rules
from gayau.data.tables import POOLS, REFUND, WITHDRAWN, pool_codes
from gayau.support.keys import pair_keys


def drop_incomplete_pools(stack: Stack, races: pd.DataFrame, runners: pd.DataFrame, rules: Rules) -> None:
    """Keep the stacked dividends that make up complete pools, given the flattened races and runners.

    The best source that has a complete pool decides which combinations won. Only their number is checked,
    because placings may be amended after dividends are paid.
    """
    given = stack.frames["dividends"]
    # A refund beside the same source's dividends for that pool is only that of a withdrawn runner.
    refund = given["combination"] == REFUND
    only_refunds = refund.groupby([given[name] for name in ("race", "pool", "layer")]).transform("all")
    dividends = given[~refund | only_refunds]
    places = races.set_index("race")["places"].reindex(stack.keys.index).to_numpy()
    pool = dividends["race"].to_numpy() * len(POOLS) + pool_codes(dividends)
    combination, distinct = dividends["combination"].factorize()
    # The store counts as one source, though a better one may have corrected some of a pool's rows.
    priority = dividends["priority"].groupby([pool, dividends["layer"]]).transform("min").to_numpy()
    needed = _dividends_needed(runners, places, rules).ravel()[pool]
    # F (any horse) and M (any order) stand for all the combinations that nobody held, and a refund for all.
    weight = np.where(distinct.str.contains("[FM]") | (distinct == REFUND), np.inf, 1)[combination]

    def is_complete(group: np.ndarray) -> np.ndarray:
        repeated = pd.Index(pair_keys(group, combination)).duplicated()
        return np.bincount(group, np.where(repeated, 0, weight))[group] >= needed

    source, ticket = (pd.factorize(pair_keys(pool, minor))[0] for minor in (priority, combination))
    best = np.full(len(places) * len(POOLS), -1)
    np.maximum.at(best, pool, np.where(is_complete(source), priority, -1))
    in_best = np.bincount(ticket, priority == best[pool])[ticket] > 0
    complete = is_complete(pool)
    stack.frames["dividends"] = dividends[in_best | ((best[pool] < 0) & complete)]

    if len(lacking := dividends.loc[~complete, ["race", "pool"]].drop_duplicates()):
        stack.left_out["of pools that lack some of their dividends"] += count_new_rows(given.merge(lacking))
        example = f"{stack.race_name(lacking['race'].iloc[0])}, {lacking['pool'].iloc[0]}"
        stack.remarks.append(
            f"{len(lacking):,} pools lack some of their dividends and are left out, such as {example}."
        )


def _dividends_needed(runners: pd.DataFrame, places: np.ndarray, rules: Rules) -> np.ndarray:
    """Return the fewest dividends that each pool must have paid in each race. `places` may be unknown."""
    starters = np.bincount(runners["race"][~runners["status"].isin(WITHDRAWN)], minlength=len(places))
    places = np.where(np.isnan(places), 2 + (starters >= rules.three_places_from), places).astype(np.int64)

    placed = runners[["race", "position"]].dropna()
    tied = placed["race"][placed.duplicated() & (placed["position"] <= 4)]
    needed = np.tile([_count_winners([1] * 4, pool, 3) for pool in POOLS], (len(places), 1))
    needed[:, list(POOLS).index("place")] = places
    for race, positions in placed[placed["race"].isin(tied)].groupby("race")["position"]:
        ties = [len(list(level)) for _, level in groupby(sorted(positions))]
        needed[race] = [_count_winners(ties, pool, places[race]) for pool in POOLS]
    return needed


def _count_winners(ties: list[int], name: str, place_pays: int) -> int:
    """Count the combinations that are sure to win, where `ties` counts the horses that share each placing."""
    pool = POOLS[name]
    if pool.by_bracket:
        # Dead-heaters may share a bracket.
        return 1
    left = place_pays if name == "place" else pool.places
    ways, horses, last_tie = 1, 0, 1
    for tie in ties:
        if left > 0:
            ways *= (perm if pool.ordered else comb)(tie, min(tie, left))
            last_tie = tie if left < pool.picks else 1
            horses, left = horses + tie, left - tie
    if pool.picks >= pool.places:
        return ways
    # Some totes pay on two horses that tie for the last place together, and some do not.
    return comb(horses, pool.picks) - (comb(last_tie, 2) if pool.picks == 2 else 0)
