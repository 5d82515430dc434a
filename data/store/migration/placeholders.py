"""Removing the placeholders that 0.2.0 stored: copies of the previous meeting's race 1, under a later date.

One stands alone, or is fused with the real race 1, which then has its extra runners and pools.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.importing.merging.merge import Merged
from gayau.data.importing.merging.replacing import TERMS
from gayau.data.importing.merging.results import MAX_ODDS_GAP
from gayau.data.runner_numbers import split_combinations
from gayau.data.tables import BY_BRACKET, POOLS, RACE_KEY, WITHDRAWN, pool_codes, single_race

_MIN_COPIED_RUNNERS = 4
"""A judgement: fewer horses could repeat their numbers, placings and odds by chance."""
_MEASURES = ["position", "finish_time", "draw", "body_weight"]


def remove_placeholders(stored: Merged, published: np.ndarray | bool = False) -> Merged:
    """Return the races without placeholders, as the same object if there are none.

    An import calls this too, since it may bring the earlier meeting that shows a stored race to be fused.
    A real race that cannot be separated from its placeholder loses its result. So does a race 1 with fused
    placings and no earlier meeting, if it is `published` and so can be imported again.
    """
    history = stored.history
    races, rows = history.races, history.rows()
    runners, dividends = rows["runners"], rows["dividends"]
    first = runners[races["race_no"].to_numpy()[runners["race"]] == 1]
    copied = _copied_runners(history, runners).reindex(first.index)
    fused, lost = _classify_races(first, copied, len(races), published)
    extra = first.index[copied & (fused[first["race"]] | first["status"].isin(WITHDRAWN))]
    runners = runners.drop(extra)
    false = _false_dividends(history, dividends, runners, fused)
    if not (lost.any() or len(extra) or false.any()):
        return stored

    rows["runners"] = runners[~lost[runners["race"]]]
    rows["dividends"] = dividends[~(false | lost[dividends["race"]])]
    # A real race that states no terms has kept its placeholder's.
    both = _join_previous_day(history, races[["distance"]].assign(race=races.index), [])
    copied_terms = fused & races.index.isin(both["race"][both["distance"] == both["distance_before"]])
    races = races.assign(**{name: races[name].mask(copied_terms) for name in TERMS})
    # Boards belong to the real race, which keeps a blank row for them.
    kept = ~lost | races.index.isin(rows["odds"]["race"]) | races.index.isin(history.pool_sizes["race"])
    races = races[~lost].reindex(races.index).fillna(races[RACE_KEY]).assign(made_up=history.made_up & ~lost)
    return replace(
        stored,
        history=History.of_rows(races, rows, history.rules, history.planted_edge).subset(kept),
        notes=stored.notes | {"origins": stored.notes["origins"][kept].reset_index(drop=True)},
        imported=stored.imported[kept],
    )


def _classify_races(
    runners: pd.DataFrame, copied: pd.Series, races: int, published: np.ndarray | bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return which races are fused with a placeholder, and which have no result that can be trusted."""

    def count(chosen: pd.Series) -> np.ndarray:
        return np.bincount(runners["race"][chosen], minlength=races)

    placed, timed = runners["position"].notna(), runners["finish_time"].notna()
    copies, crowded = count(copied & placed), count(_placing_errors(runners) < 0) > 0
    rest_is_valid = count(_placing_errors(runners[~copied]).reindex(runners.index).abs() > 0) == 0
    has_own_result = rest_is_valid & (count(placed & ~copied) >= _MIN_COPIED_RUNNERS)
    mostly_copied = (copies >= _MIN_COPIED_RUNNERS) & (2 * copies >= count(placed)) & ~has_own_result
    fused = (count(copied) > 0) & (crowded | (rest_is_valid & (count(copied & timed) > 0)))
    false_tie = count(runners.groupby(["race", "position"])["finish_time"].transform("nunique") > 1) > 0
    return fused, mostly_copied | (fused & ~rest_is_valid) | (crowded & false_tie & ~fused & published)


def _join_previous_day(history: History, rows: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """Join the rows of races 1 and 2 to the previous race day's with the same key, suffixed `_before`."""
    rows = rows[history.races["race_no"].to_numpy()[rows["race"]] <= 2]
    day = np.unique(history.days[history.was_run]).searchsorted(history.days)
    rows = rows.assign(day=day[rows["race"]], race_no=history.races["race_no"].to_numpy()[rows["race"]])
    key = ["day", "race_no", *key]
    earlier = rows.assign(day=rows["day"] + 1)[history.was_run[rows["race"]]].drop_duplicates(key)
    return rows.reset_index().merge(earlier, on=key, suffixes=("", "_before")).set_index("index")


def _copied_runners(history: History, runners: pd.DataFrame) -> pd.Series:
    """Return whether each runner repeats its own run in the previous meeting's race of the same number."""
    both = _join_previous_day(
        history, runners[["race", "horse_id", "number", "status", "win_odds", *_MEASURES]], ["horse_id"]
    )
    differs = np.log(both["win_odds"] / both["win_odds_before"]).abs() > MAX_ODDS_GAP
    differs |= both["status"] != both["status_before"]
    for name in ["number", *_MEASURES]:
        differs |= (both[name] - both[f"{name}_before"]).abs() > 0
    both = both[~differs & history.was_run[both["race"]]]
    # A table in which race 2 repeats as well, or each day has the same single race, is a toy example.
    copies = both.groupby(["day", "race_no"])["race"].transform("size") >= _MIN_COPIED_RUNNERS
    toy = both["day"].isin(both["day"][copies & (both["race_no"] == 2)])
    toy |= bool((history.races["race_no"] == 1).all()) and both["day"][copies].nunique() > 1
    return pd.Series(runners.index.isin(both.index[~toy]), runners.index)


def _placing_errors(runners: pd.DataFrame) -> pd.Series:
    """Return each placing minus its rank in the race, which is negative for a fifth behind two fourths."""
    return runners["position"] - runners.groupby("race")["position"].rank(method="min")


def _false_dividends(
    history: History, dividends: pd.DataFrame, runners: pd.DataFrame, fused: np.ndarray
) -> np.ndarray:
    """Mark the dividends of a placeholder's pools, which pay losers or repeat the earlier race."""
    in_race_1 = history.races["race_no"].to_numpy()[dividends["race"]] == 1
    paid = single_race(dividends[in_race_1 & ~dividends["pool"].isin(BY_BRACKET)])
    both = _join_previous_day(history, paid, ["pool", "combination"])
    gap = np.log(both["dividend"] / both["dividend_before"]).abs()
    repeated, exact = paid.index.isin(both.index[gap <= MAX_ODDS_GAP]), paid.index.isin(both.index[gap == 0])
    row, number = split_combinations(paid["combination"])
    race = paid["race"].to_numpy()
    picked = pd.DataFrame({"race": race[row], "number": number}).merge(
        runners[["race", "number", "position"]], how="left"
    )
    places = np.array([pool.places for pool in POOLS.values()])[pool_codes(paid)]
    losing = np.bincount(row, ~(picked["position"] <= places[row]), len(paid)) > 0
    suspect = fused[race] | np.isin(race, race[repeated & losing])
    pools = pd.DataFrame({"repeated": repeated, "false": losing | exact}).groupby([race, pool_codes(paid)])
    false = suspect & (pools["repeated"].transform("all") | pools["false"].transform("any")).to_numpy()
    return dividends.index.isin(paid.index[false])
