"""A meeting's later races as they stood when an earlier one was off.

A horse that was withdrawn after weighing out, or whose race was declared void, was then still a runner. Were
it missing from the card, a backtest could never waste a stake on it. No model has forecast it and its draw
is not on record, so it stands in the field as it did at its last run.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gayau.data.forecasts import Forecasts
from gayau.data.history import History
from gayau.data.tables import AFTER_THE_OFF, LATE_WITHDRAWALS, REFUND, TEXT, VOID
from gayau.support.keys import pair_keys


class Declared(NamedTuple):
    forecasts: Forecasts
    """Forecasts of a history whose starters include those horses. A race that had none has even chances."""
    source_rows: np.ndarray
    """For each of its starters, the row among the real starters that it is, or that stands in for it."""


def as_declared(forecasts: Forecasts) -> Declared:
    """Put the late withdrawals back into their races."""
    history, fields = forecasts.history, forecasts.history.fields
    is_late = history.withdrawn["status"].isin(LATE_WITHDRAWALS)
    late = pd.concat([history.withdrawn[is_late], _fields_of_void_races(history, is_late)])
    late = late.sort_values("race", kind="stable", ignore_index=True)
    stand_ins, has_run = _last_runs(history, late)
    race = np.append(fields.race, late["race"])
    order = np.argsort(pair_keys(race, np.append(history.starters["number"], late["number"])), kind="stable")
    source_rows, restored = (
        np.append(np.arange(len(fields.race)), stand_ins)[order],
        order >= len(fields.race),
    )

    runners = pd.concat([history.starters, _with_blanks_filled(history, late, stand_ins)], ignore_index=True)
    declared = replace(
        history,
        starters=runners.take(order).reset_index(drop=True),
        withdrawn=history.withdrawn[~is_late].reset_index(drop=True),
        recorded=None,
    )

    def shares(values: np.ndarray) -> np.ndarray:
        relative = values * fields.sizes[fields.race]
        both = np.append(relative, np.where(has_run, relative[stand_ins], np.nan))
        return declared.fields.normalise(np.nan_to_num(both, nan=1)[order])

    # A race that is yet to be run has no final odds, and keeps none.
    closing = shares(history.board("final").market) * np.where(fields.sizes, history.books, 1)[race[order]]
    declared.starters["win_odds"] = declared.starters["win_odds"].mask(restored, 1 / closing)
    place_edge = None if forecasts.place_edge is None else forecasts.place_edge[source_rows]
    restored_forecasts = Forecasts(
        forecasts.name,
        declared,
        declared.board("none"),
        shares(forecasts.probability),
        line=shares(forecasts.line),
        spread=forecasts.spread,
        closing_probability=shares(forecasts.closing_probability),
        place_edge=place_edge,
        fixed=forecasts.fixed,
    )
    return Declared(restored_forecasts, source_rows)


def _fields_of_void_races(history: History, is_late: pd.Series) -> pd.DataFrame:
    """Return runners for the void races that are stored without any. They are those of the race before."""
    dividends, fields = history.dividends, history.fields
    void = dividends["race"][(dividends["pool"] == "win") & (dividends["combination"] == REFUND)].to_numpy()
    void = np.setdiff1d(void[fields.sizes[void] == 0], history.withdrawn["race"][is_late])
    before = fields.race[(fields.offsets[void] - 1).clip(min=0)]
    runners = history.starters[["number", "horse_id", "horse"]].take(fields.rows(before))
    return runners.assign(
        race=void.repeat(fields.sizes[before]), status=pd.array([VOID] * len(runners), TEXT)
    )


def _last_runs(history: History, runners: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the row of each runner's last start, or else of a rival, and whether it had one."""
    starts = history.starters[["race", "horse_id"]].rename_axis("row").reset_index()
    starts = starts[starts["horse_id"].isin(runners["horse_id"].dropna())]
    last = pd.merge_asof(runners[["race", "horse_id"]], starts, on="race", by="horse_id")["row"].to_numpy(
        float
    )
    rivals = history.fields.offsets[runners["race"]].clip(max=len(history.starters) - 1)
    return np.where(np.isnan(last), rivals, last).astype(np.int64), ~np.isnan(last)


def _with_blanks_filled(history: History, late: pd.DataFrame, stand_ins: np.ndarray) -> pd.DataFrame:
    """Fill what a result leaves blank for a withdrawn horse, since a blank would give it away."""
    known = history.starters.drop(columns=[*AFTER_THE_OFF, "win_odds", "draw", "horse_id"]).take(stand_ins)
    rivals = history.starters[["race", "draw"]].take(history.fields.rows(late["race"].unique()))
    taken = pd.concat([rivals, late[["race", "draw"]]]).dropna().groupby("race")["draw"].agg(set).to_dict()
    draws = late["draw"].tolist()
    for at in np.flatnonzero(late["draw"].isna()).tolist():
        stalls = taken.setdefault(late["race"][at], set())
        draws[at] = min(set(range(1, len(stalls) + 2)) - stalls)
        stalls.add(draws[at])
    return late.fillna(known.reset_index(drop=True)).assign(draw=np.array(draws, float))
