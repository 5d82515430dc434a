"""Choosing the dividends to store. Settling from part of a pool would count winners as losers."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from math import comb, perm
from operator import attrgetter

import numpy as np
import pandas as pd

from gayau.data.importing.merging.legs import leg_fits
from gayau.data.importing.merging.stack import Stack, count_new_rows
from gayau.data.legs import parse_paid_legs
from gayau.data.rules import MultiRaceRules, Prize, Rules
from gayau.data.tables import ANY_LEG, POOLS, REFUND, WITHDRAWN, pool_codes, single_race
from gayau.support.keys import pair_keys


def choose_dividends(stack: Stack, races: pd.DataFrame, runners: pd.DataFrame, rules: Rules) -> None:
    """Keep the stacked dividends that are to be stored, given the flattened races and runners."""
    given = stack.frames["dividends"]
    # A refund beside the same source's dividends for that pool is only that of a withdrawn runner.
    refund = given["combination"] == REFUND
    only_refunds = refund.groupby([given[name] for name in ("race", "pool", "layer")]).transform("all")
    dividends = given[~refund | only_refunds]
    single = single_race(dividends)
    several = dividends.drop(single.index)
    several = several.drop(list(_superseded(several, runners, rules)))
    stack.frames["dividends"] = pd.concat([_complete_pools(stack, single, races, runners, rules), several])


def _superseded(dividends: pd.DataFrame, runners: pd.DataFrame, rules: Rules) -> Iterator[int]:
    """Yield the rows of pools over several races that a better source contradicts.

    A source may list only some prizes, so it replaces just those of which it has as many rows as the others.
    """
    key = ["race", "pool"]
    sources = dividends.groupby(key)["layer"].transform("nunique")
    disputed = dividends.groupby([*key, "combination"])["layer"].transform("nunique") < sources
    dividends = dividends[disputed.groupby([dividends[name] for name in key]).transform("any")]
    positions: dict[int, dict[int, float]] = defaultdict(dict)
    started = runners[runners["race"].isin(dividends["race"]) & ~runners["status"].isin(WITHDRAWN)]
    for race, number, position in started[["race", "number", "position"]].itertuples(index=False):
        positions[race][int(number)] = position
    best_first = dividends.fillna({"legs": ""}).sort_values([*key, "priority"], ascending=False)
    for (race, pool), group in groupby(best_first.itertuples(), attrgetter(*key)):
        rows, by_prize = list(group), defaultdict(list)
        for row in rows:
            if (row.combination == REFUND) != (rows[0].combination == REFUND):
                yield row.Index
            elif pool in rules.multi_race:
                by_prize[_prize(row.combination, rules.multi_race[pool], positions[race])].append(row)
        for best, *others in by_prize.values():
            # Rows on other legs are those of another pool.
            rivals = [best, *(row for row in others if len({best.legs, row.legs} - {""}) < 2)]
            listed = {row.combination for row in rivals if row.layer == best.layer}
            if len(listed) >= max(
                Counter(row.layer for row in rivals if row.layer != best.layer).values(), default=0
            ):
                yield from (row.Index for row in rivals if row.combination not in listed)


def _prize(combination: str, pool: MultiRaceRules, positions: dict[int, float]) -> Prize:
    """Return the prize that a combination looks like, from the placings of its last leg alone."""
    legs = parse_paid_legs(combination)
    for prize in pool.lesser_prizes:
        alike = [leg is None for leg in legs] == [shape == ANY_LEG for shape in prize.wins]
        if alike and leg_fits(legs[-1], prize.wins[-1], positions):
            return prize
    return pool.prizes[0]


def _complete_pools(
    stack: Stack, dividends: pd.DataFrame, races: pd.DataFrame, runners: pd.DataFrame, rules: Rules
) -> pd.DataFrame:
    """Return the dividends on single races that make up complete pools.

    The best source that has a complete pool decides which combinations won. Only their number is checked,
    because placings may be amended after dividends are paid.
    """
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

    if len(lacking := dividends.loc[~complete, ["race", "pool"]].drop_duplicates()):
        rows = stack.frames["dividends"].merge(lacking)
        stack.left_out["of pools that lack some of their dividends"] += count_new_rows(rows)
        example = f"{stack.race_name(lacking['race'].iloc[0])}, {lacking['pool'].iloc[0]}"
        stack.remarks.append(
            f"{len(lacking):,} pools lack some of their dividends and are left out, such as {example}."
        )
    return dividends[in_best | ((best[pool] < 0) & complete)]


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
