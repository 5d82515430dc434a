"""The odds that each race is decided on."""

import re
from dataclasses import dataclass
from datetime import time, timedelta
from typing import Literal, get_args

import numpy as np
import pandas as pd

from gayau.data.fields import Fields
from gayau.support.errors import GayauError, unknown

Odds = Literal["preoff", "none", "final", "any"]
At = str | time | timedelta | None

_NEVER = np.datetime64("NaT", "us")
_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_AMOUNT = r"(\d{1,5}(?:\.\d+)?)\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?)\s*"


def parse_at(at: At) -> time | timedelta | None:
    """A time before the off (`10m`, `1h30m`), or a local time on race day (`12:00`)."""
    if at is None or isinstance(at, time) or (isinstance(at, timedelta) and at >= timedelta(0)):
        return at
    text = str(at).strip().lower()
    if re.fullmatch(f"({_AMOUNT}){{1,4}}", text):
        return timedelta(seconds=sum(float(n) * _SECONDS[unit[0]] for n, unit in re.findall(_AMOUNT, text)))
    if clock := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?", text):
        return time(int(clock[1]), int(clock[2]), int(clock[3] or 0))
    raise GayauError(f"--at cannot be '{at}'. Give a time before the off, like 10m, or of day, like 12:00.")


@dataclass(frozen=True, eq=False)
class Readings:
    """The sound boards that a bettor has seen by each race's cut-off. See `soundness.readings`."""

    win: pd.DataFrame
    others: pd.DataFrame
    fields: Fields
    numbers: np.ndarray
    cut_off: np.ndarray | None
    """For each race, the last moment that counts; None if every reading before the off does."""

    def seen(self, readings: pd.DataFrame) -> np.ndarray:
        """Which rows were read in time. An untimed reading is not known to precede any cut-off."""
        if self.cut_off is None:
            return np.ones(len(readings), dtype=bool)
        return readings["read_at"].to_numpy() <= self.cut_off[readings["race"].to_numpy()]

    def latest(self, readings: pd.DataFrame) -> pd.DataFrame:
        """Each race's last reading, of those of one pool."""
        rows = np.flatnonzero(self.seen(readings))
        race, moment = readings["race"].to_numpy()[rows], readings["read_at"].to_numpy().view(np.int64)[rows]
        ends = np.diff(race, append=-1) != 0
        last = np.zeros(len(self.fields), dtype=np.int64)
        last[race[ends]] = moment[ends]
        return readings.take(rows[moment == last[race]])


@dataclass(frozen=True, eq=False)
class Board:
    """The odds that models and strategies may see."""

    odds: np.ndarray
    """Win odds for each starter; NaN throughout a race that has no board."""
    market: np.ndarray
    """For each starter, 1/odds scaled to sum to 1 in its race."""
    preoff: np.ndarray
    """For each race, whether it is decided without its final odds, which are hindsight."""
    read_at: np.ndarray
    """For each race; NaT where that is unknown, or no pre-off board is used."""
    minutes: np.ndarray
    """For each race, from the reading to the off; NaN where either is unknown."""
    readings: Readings | None = None

    @classmethod
    def of(cls, fields: Fields, odds: np.ndarray, preoff: np.ndarray) -> "Board":
        """A board of these Win odds alone, read at no known time."""
        read_at, minutes = np.full(len(fields), _NEVER), np.full(len(fields), np.nan)
        return cls(odds, fields.normalise(1 / odds), preoff, read_at, minutes)

    def priced(self, fields: Fields) -> np.ndarray:
        """Whether each race has Win odds."""
        return fields.sum(self.market) > 0

    def pool(self, name: str) -> pd.DataFrame:
        """The chosen pre-off board of a pool other than Win: race, combination, odds and read_at."""
        columns = ["race", "combination", "odds", "read_at"]
        if (readings := self.readings) is None:
            return pd.DataFrame(columns=columns).astype({"race": int, "combination": "str", "odds": float})
        return readings.latest(readings.others[readings.others["pool"] == name])[columns].reset_index(
            drop=True
        )

    def so_far(self, race: int, pool: str = "win") -> pd.DataFrame:
        """The race's sound readings by the cut-off, oldest first, with `read_at` as the index.

        There is a column for each starter's number or, in other pools than Win, for each combination.
        """
        if (readings := self.readings) is None:
            return pd.DataFrame(index=pd.DatetimeIndex([], name="read_at"))
        frame = readings.win if pool == "win" else readings.others
        frame = frame[slice(*np.searchsorted(frame["race"].to_numpy(), [race, race + 1]))]
        frame = frame[readings.seen(frame)]
        if pool != "win":
            return frame[frame["pool"] == pool].pivot(index="read_at", columns="combination", values="odds")
        numbers = readings.numbers[slice(*readings.fields.offsets[race : race + 2])].copy()
        times = pd.DatetimeIndex(frame["read_at"].to_numpy()[:: max(len(numbers), 1)].copy(), name="read_at")
        return pd.DataFrame(frame["odds"].to_numpy().reshape(len(times), len(numbers)).copy(), times, numbers)


def check_odds(odds: Odds, at: At) -> time | timedelta | None:
    """What `at` means, if it can go with this choice of odds."""
    if odds not in get_args(Odds):
        raise unknown("choice of --odds", odds, get_args(Odds))
    if at is not None and odds in ("none", "final"):
        raise GayauError(f"--at picks a pre-off board, and --odds {odds} uses none. Leave one of them out.")
    return parse_at(at)


def cut_offs(races: pd.DataFrame, odds: Odds, at: At) -> np.ndarray | None:
    """The last moment at which each race's board may have been read."""
    if (moment := check_odds(odds, at)) is None:
        return None
    if isinstance(moment, time):
        since_midnight = timedelta(hours=moment.hour, minutes=moment.minute, seconds=moment.second)
        return races["date"].to_numpy() + np.timedelta64(since_midnight)
    if races["off_time"].isna().all():
        raise GayauError(
            "No race has an off time, so --at cannot count back from the off.\n"
            "Give a time of day, like --at 12:00, or import the races' off_time."
        )
    return races["off_time"].to_numpy() - np.timedelta64(moment)


def choose(readings: Readings, odds: Odds, final: np.ndarray, off_times: np.ndarray) -> Board:
    """The board of each race. `final` holds each starter's final odds."""
    fields = readings.fields
    if odds == "final":
        return Board.of(fields, final.copy(), np.zeros(len(fields), dtype=bool))
    prices, preoff = np.full(len(final), np.nan), np.ones(len(fields), dtype=bool)
    if odds == "none":
        return Board.of(fields, prices, preoff)
    chosen = readings.latest(readings.win)
    race, read_at = chosen["race"].to_numpy(), np.full(len(fields), _NEVER)
    read = np.bincount(race, minlength=len(fields)) > 0
    if odds == "any":
        prices, preoff = final.copy(), read
    prices[fields.each(read)], read_at[race] = chosen["odds"].to_numpy(), chosen["read_at"].to_numpy()
    minutes = (off_times - read_at) / np.timedelta64(1, "m")
    return Board(prices, fields.normalise(1 / prices), preoff, read_at, minutes, readings)
