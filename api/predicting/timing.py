"""Whether advice on a race comes in time, and whether it is final."""

from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from gayau.api.predicting.appending import stored_as
from gayau.api.spec import RunSpec
from gayau.data.boards import cut_offs
from gayau.data.history import History
from gayau.data.rules import Rules
from gayau.data.store.journal import Timing


def local_time(rules: Rules) -> datetime:
    """The time by the circuit's clocks, without a zone, as the tables keep it."""
    return datetime.now(ZoneInfo(rules.time_zone)).replace(tzinfo=None)


def timings(stored: History, races: pd.DataFrame, now: datetime) -> np.ndarray:
    """The `Timing` of advice that is given now on each of a card's races.

    A race is off at its off time, on the card or else in the store. Without one it is off once its day is
    over, or a later race of its meeting has a result.
    """
    rows = stored_as(stored, races)
    stored_off = stored.races["off_time"].reindex(rows).set_axis(races.index)
    off = races["off_time"].fillna(stored_off)
    run = stored.races[stored.was_run & stored.between(races["date"].min(), races["date"].max())]
    last_run = races.join(
        run.groupby(["date", "venue"])["race_no"].max().rename("last"), on=["date", "venue"]
    )
    passed = (races["date"] < pd.Timestamp(now.date())) | (races["race_no"] < last_run["last"])
    has_result = np.append(stored.was_run, False)[rows]
    is_off = (off <= now).where(off.notna(), passed).to_numpy(bool)
    return np.select([has_result, is_off], [Timing.AFTER_RESULT, Timing.AFTER_OFF], Timing.IN_TIME)


def freezing_times(spec: RunSpec, history: History, races: np.ndarray) -> np.ndarray:
    """When `--at` makes the advice on each race final; NaT if it never does."""
    moments = cut_offs(history.races, spec.odds, spec.at)
    return np.full(len(races), np.datetime64("NaT", "us")) if moments is None else moments[races]
