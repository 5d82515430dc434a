"""Whether advice on a race comes in time, and when its tickets freeze."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from gayau.data.boards import cut_offs
from gayau.data.history import History
from gayau.data.horses import horses_in
from gayau.data.locating import find_races
from gayau.data.rules import Rules
from gayau.data.store import Store
from gayau.data.store.journal import Journal, Ticket, Timing
from gayau.data.store.recordings import Recordings
from gayau.raceday.card import stored_rows
from gayau.research.spec import RunSpec
from gayau.support.errors import GayauError

NEAR_CUT_OFF = timedelta(minutes=5)
"""Advice this near its cut-off may have been placed as final. A judgement: earlier advice is a first look."""


def local_time(rules: Rules) -> datetime:
    """Return the circuit's local time without a zone, as the tables store it."""
    return datetime.now(ZoneInfo(rules.time_zone)).replace(tzinfo=None)


def off_times(stored: History, races: pd.DataFrame) -> pd.Series:
    """Return each race's off time from the card or, failing that, the recordings, journal or store."""
    off, home = races["off_time"], Store.home()
    for day in set(races["date"][off.isna()].dt.date):
        known = [stored.races[stored.between(day, day)]]
        # A damaged file is reported by the code that cannot do without it.
        with suppress(GayauError):
            known.insert(0, Journal.of(home).off_times(day))
        with suppress(GayauError):
            known.insert(0, Recordings.of(home).races(day, day))
        for source in filter(len, known):
            times = source["off_time"].reset_index(drop=True).reindex(find_races(races, source))
            off = off.fillna(times.set_axis(races.index))
    return off


def timings(stored: History, races: pd.DataFrame, now: datetime) -> np.ndarray:
    """Return the `Timing` of advice that is given now on each race. The races have their `off_times`.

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
    has_result = stored_rows(stored, races, decided) >= 0
    return np.select([has_result, is_off], [Timing.AFTER_RESULT, Timing.AFTER_OFF], Timing.IN_TIME)


def freezing_times(spec: RunSpec, history: History, races: np.ndarray) -> np.ndarray:
    """Return when `--at` makes the advice on each race final, or NaT if it never does."""
    moments = cut_offs(history.races, spec.odds, spec.at)
    return np.full(len(races), np.datetime64("NaT", "us")) if moments is None else moments[races]


def frozen_tickets(tickets: list[Ticket], race: Any, history: History, now: datetime) -> list[Ticket]:
    """Return those of a race's tickets that count as placed. `race` is its row of `Prediction.races`.

    A ticket is frozen once its off time has come, even if the race is then delayed. It is also frozen once
    its cut-off has come, unless there is final advice on the same runners and off time to replace it.
    """
    starters = horses_in(history, race.Index, withdrawn=False).keys() if tickets else ()

    def is_frozen(ticket: Ticket) -> bool:
        if ticket.frozen or (ticket.off_time or datetime.max) <= now:
            return True
        same_time = ticket.off_time == race.off_time or pd.isna(race.off_time)
        as_informed = race.advised and (race.priced or not ticket.on_board)
        # A ticket does not keep the fields of its later legs, so they are not known to be the same.
        same_runners = ticket.horses.keys() == starters and not ticket.spans_races
        replaceable = as_informed and same_time and same_runners
        return (ticket.cut_off or datetime.max) <= now and not replaceable

    return list(filter(is_frozen, tickets))
