"""Whether advice on a race comes in time, and whether it is final."""

from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from gayau.data.boards import cut_offs
from gayau.data.history import History
from gayau.data.locating import find_races
from gayau.data.rules import Rules
from gayau.data.store import Store
from gayau.data.store.journal import Journal, Timing
from gayau.data.store.recordings import Recordings
from gayau.raceday.appending import stored_as
from gayau.research.spec import RunSpec
from gayau.support.errors import GayauError


def local_time(rules: Rules) -> datetime:
    """The time by the circuit's clocks, without a zone, as the tables keep it."""
    return datetime.now(ZoneInfo(rules.time_zone)).replace(tzinfo=None)


def off_times(stored: History, races: pd.DataFrame) -> pd.Series:
    """Each race's off time: on the card, or else as the recordings, the journal or the store last had it."""
    off, home = races["off_time"], Store.home()
    for day in set(races["date"][off.isna()].dt.date):
        known = [stored.races[stored.between(day, day)]]
        # Whoever needs a damaged file says so.
        with suppress(GayauError):
            known.insert(0, Journal.of(home).off_times(day))
        with suppress(GayauError):
            known.insert(0, Recordings.of(home).races(day, day))
        for source in filter(len, known):
            times = source["off_time"].reset_index(drop=True).reindex(find_races(races, source))
            off = off.fillna(times.set_axis(races.index))
    return off


def timings(stored: History, races: pd.DataFrame, now: datetime) -> np.ndarray:
    """The `Timing` of advice that is given now on each of a card's races, which have their `off_times`.

    A race without an off time is off once its day is over, or a later race of its meeting has a result.
    """
    decided = stored.was_run | stored.races.index.isin(stored.dividends["race"].unique())
    run = stored.races[stored.was_run & stored.between(races["date"].min(), races["date"].max())]
    last_run = races.join(
        run.groupby(["date", "venue"])["race_no"].max().rename("last"), on=["date", "venue"]
    )
    passed = (races["date"] < pd.Timestamp(now.date())) | (races["race_no"] < last_run["last"])
    off = races["off_time"]
    is_off = (off <= now).where(off.notna(), passed).to_numpy(bool)
    has_result = stored_as(stored, races, decided) >= 0
    return np.select([has_result, is_off], [Timing.AFTER_RESULT, Timing.AFTER_OFF], Timing.IN_TIME)


def freezing_times(spec: RunSpec, history: History, races: np.ndarray) -> np.ndarray:
    """When `--at` makes the advice on each race final; NaT if it never does."""
    moments = cut_offs(history.races, spec.odds, spec.at)
    return np.full(len(races), np.datetime64("NaT", "us")) if moments is None else moments[races]
