"""Removing the placeholders that release 0.2.0 stored: the previous meeting's race 1, under a later date.

One may stand alone, or be fused with the real race 1, which then has its spare runners and pools.
"""

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.importing.merging.results import MOST_ODDS_GAP
from gayau.data.picks import picks
from gayau.data.tables import BRACKET_POOL, POOLS, RACE_KEY, WITHDRAWN, pool_codes

_LEAST_COPIED = 4
_MEASURES = ["position", "finish_time", "draw", "body_weight"]
TERMS = ["race_class", "rating_band", "distance", "rail"]
"""What some real races leave blank, and so could inherit from a placeholder."""


def without_placeholders(
    history: History, published: np.ndarray | bool = False
) -> tuple[History, np.ndarray]:
    """The history without them (the same object if it has none), and which of its races are kept.

    A real race that cannot be told from its placeholder loses its result. So does a race 1 whose placings
    are fused with no placeholder in sight, if it is `published` and so can be imported again.
    """
    races, rows = history.races, history.rows()
    runners, dividends = rows["runners"], rows["dividends"]
    first = runners[races["race_no"].to_numpy()[runners["race"]] == 1]
    copied = _copied_runners(history, runners).reindex(first.index)

    def count(chosen: pd.Series) -> np.ndarray:
        return np.bincount(first["race"][chosen], minlength=len(races))

    placed, timed = first["position"].notna(), first["finish_time"].notna()
    copies, crowded = count(copied & placed), count(_misplaced(first) < 0) > 0
    whole_without = count(_misplaced(first[~copied]).reindex(first.index).abs() > 0) == 0
    mostly = (copies >= _LEAST_COPIED) & ~(whole_without & (count(placed & ~copied) >= _LEAST_COPIED))
    mostly &= 2 * copies >= count(placed)
    fused = (count(copied) > 0) & (crowded | (whole_without & (count(copied & timed) > 0)))
    tied_apart = count(first.groupby(["race", "position"])["finish_time"].transform("nunique") > 1) > 0
    lost = mostly | (fused & ~whole_without) | (crowded & tied_apart & ~fused & published)

    spare = first.index[copied & (fused[first["race"]] | first["status"].isin(WITHDRAWN))]
    runners = runners.drop(spare)
    false = _false_dividends(history, dividends, runners, fused)
    if not (lost.any() or len(spare) or false.any()):
        return history, np.ones(len(races), dtype=bool)
    rows["runners"] = runners[~lost[runners["race"]]]
    rows["dividends"] = dividends[~(false | lost[dividends["race"]])]
    # A real race that states no terms has kept its placeholder's.
    both = _with_previous(history, races[["distance"]].assign(race=races.index), [])
    copied_terms = fused & races.index.isin(both["race"][both["distance"] == both["distance_before"]])
    races = races.assign(**{name: races[name].mask(copied_terms) for name in TERMS})
    # Boards were read of the real race, which keeps a blank row for them.
    kept = ~lost | races.index.isin(rows["odds"]["race"]) | races.index.isin(history.pool_sizes["race"])
    races = races[~lost].reindex(races.index).fillna(races[RACE_KEY]).assign(made_up=history.made_up & ~lost)
    return History.of_rows(races, rows, history.rules, history.planted_edge).only(kept), kept


def _with_previous(history: History, rows: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """The rows of races 1 and 2, that have a like row on the previous race day, with it as `_before`."""
    rows = rows[history.races["race_no"].to_numpy()[rows["race"]] <= 2]
    day = np.unique(history.days[history.was_run]).searchsorted(history.days)
    rows = rows.assign(day=day[rows["race"]], race_no=history.races["race_no"].to_numpy()[rows["race"]])
    key = ["day", "race_no", *key]
    earlier = rows.assign(day=rows["day"] + 1)[history.was_run[rows["race"]]].drop_duplicates(key)
    return rows.reset_index().merge(earlier, on=key, suffixes=("", "_before")).set_index("index")


def _copied_runners(history: History, runners: pd.DataFrame) -> pd.Series:
    """Whether each runner repeats its own run in the previous meeting's race 1."""
    both = _with_previous(
        history, runners[["race", "horse_id", "number", "status", "win_odds", *_MEASURES]], ["horse_id"]
    )
    differs = np.log(both["win_odds"] / both["win_odds_before"]).abs() > MOST_ODDS_GAP
    differs |= both["status"] != both["status_before"]
    for name in ["number", *_MEASURES]:
        differs |= (both[name] - both[f"{name}_before"]).abs() > 0
    both = both[~differs & history.was_run[both["race"]]]
    # A table in which race 2 repeats as well, or each day has the one same race, is a made-up example.
    copies = both.groupby(["day", "race_no"])["race"].transform("size") >= _LEAST_COPIED
    made_up = both["day"].isin(both["day"][copies & (both["race_no"] == 2)])
    made_up |= bool((history.races["race_no"] == 1).all()) and both["day"][copies].nunique() > 1
    return pd.Series(runners.index.isin(both.index[~made_up]), runners.index)


def _misplaced(runners: pd.DataFrame) -> pd.Series:
    """Each placing less what the horses ahead make it: negative for a fifth behind two fourths."""
    return runners["position"] - runners.groupby("race")["position"].rank(method="min")


def _false_dividends(
    history: History, dividends: pd.DataFrame, runners: pd.DataFrame, fused: np.ndarray
) -> np.ndarray:
    """Whether each dividend is in a placeholder's pool, which pays losers or repeats the earlier race."""
    paid = dividends[
        (history.races["race_no"].to_numpy()[dividends["race"]] == 1) & (dividends["pool"] != BRACKET_POOL)
    ]
    both = _with_previous(history, paid, ["pool", "combination"])
    repeated = paid.index.isin(
        both.index[np.log(both["dividend"] / both["dividend_before"]).abs() <= MOST_ODDS_GAP]
    )
    exact = paid.index.isin(both.index[both["dividend"] == both["dividend_before"]])
    row, number = picks(paid["combination"])
    race = paid["race"].to_numpy()
    picked = pd.DataFrame({"race": race[row], "number": number}).merge(
        runners[["race", "number", "position"]], how="left"
    )
    places = np.array([pool.places for pool in POOLS.values()])[pool_codes(paid)]
    losing = np.bincount(row, ~(picked["position"] <= places[row]), len(paid)) > 0
    tainted = fused[race] | np.isin(race, race[repeated & losing])
    pools = pd.DataFrame({"repeated": repeated, "false": losing | exact}).groupby([race, pool_codes(paid)])
    false = tainted & (pools["repeated"].transform("all") | pools["false"].transform("any")).to_numpy()
    return dividends.index.isin(paid.index[false])
