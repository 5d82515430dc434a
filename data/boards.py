"""Choosing the board that each race is decided on. A reading is one pool's odds at one moment."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import time, timedelta
from typing import Any, Literal, Protocol, Self, get_args

import numpy as np
import pandas as pd

from gayau.data.fields import Fields
from gayau.support.errors import GayauError, unknown

Odds = Literal["preoff", "none", "final", "any"]
At = str | time | timedelta | None
Distortion = Callable[[pd.DataFrame], pd.DataFrame]

_NO_TIME = np.datetime64("NaT", "us")
_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_AMOUNT = r"(\d{1,5}(?:\.\d+)?)\s*(d(?:ays?)?|h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?)\s*"


def parse_at(at: At) -> time | timedelta | None:
    """Parse a time before the off (`10m`, `1h30m`) or a local time on race day (`12:00`)."""
    if at is None or isinstance(at, time) or (isinstance(at, timedelta) and at >= timedelta(0)):
        return at
    text = str(at).strip().lower()
    if re.fullmatch(f"({_AMOUNT}){{1,4}}", text):
        return timedelta(seconds=sum(float(n) * _SECONDS[unit[0]] for n, unit in re.findall(_AMOUNT, text)))
    if clock := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?", text):
        return time(int(clock[1]), int(clock[2]), int(clock[3] or 0))
    raise GayauError(f"--at cannot be '{at}'. Give a time before the off, like 10m, or of day, like 12:00.")


class Recorded(Protocol):
    """A history's recorded boards and pool sizes, which are too many to hold and are read on demand.

    `post_times` and `cut_off` have an entry for each race, as in `Readings`.
    """

    def joined_to(self, history: Any) -> Self:
        """Return the same recordings, joined to another history's races."""

    def distorted(self, distortion: Distortion) -> Self:
        """Return a copy that passes every board through the function after validating it."""

    def post_times(self) -> pd.DataFrame:
        """Return each `off_time` announced for a `race`, in order, with the `read_at` of its last board."""

    def with_boards(self) -> np.ndarray:
        """Return the races that have a Win board from before their post time, sound or not."""

    def latest(self, pool: str, post_times: np.ndarray, cut_off: np.ndarray | None) -> pd.DataFrame:
        """Return each race's last sound board by its cut-off."""

    def so_far(
        self, race: int, pool: str, post_times: np.ndarray, cut_off: np.ndarray | None
    ) -> pd.DataFrame:
        """Return all of one race's sound boards by its cut-off."""

    def sizes(self, pool: str, moments: np.ndarray) -> pd.DataFrame:
        """Return the pool's last size in each race, and its last by the race's moment."""


@dataclass(frozen=True, eq=False)
class Readings:
    """The sound boards that a bettor has seen by each race's cut-off. See `soundness.readings`."""

    win: pd.DataFrame
    others: pd.DataFrame
    fields: Fields
    numbers: np.ndarray
    cut_off: np.ndarray | None
    """For each race, the last moment that counts; None if every reading before the off does."""
    post_times: np.ndarray
    """For each race, the off time that was announced at the cut-off."""
    recorded: Recorded | None

    def seen(self, readings: pd.DataFrame) -> np.ndarray:
        """Mark the rows that were read in time. An untimed reading is not known to precede any cut-off."""
        race, read_at = readings["race"].to_numpy(), readings["read_at"].to_numpy()
        # An imported board was validated before any recorded post time was known.
        late = read_at >= self.post_times[race]
        return ~late if self.cut_off is None else ~late & (read_at <= self.cut_off[race])

    def latest(self, pool: str) -> pd.DataFrame:
        """Return each race's last reading of the pool."""
        readings = self.win if pool == "win" else self.others[self.others["pool"] == pool]
        readings = readings[self.seen(readings)]
        if self.recorded:
            readings = _combine(readings, self.recorded.latest(pool, self.post_times, self.cut_off))
        race, moment = readings["race"].to_numpy(), readings["read_at"].to_numpy().view(np.int64)
        ends = np.diff(race, append=-1) != 0
        last = np.zeros(len(self.fields), dtype=np.int64)
        last[race[ends]] = moment[ends]
        return readings[moment == last[race]]

    def so_far(self, race: int, pool: str) -> pd.DataFrame:
        """Return all of one race's readings of the pool, oldest first."""
        readings = self.win if pool == "win" else self.others
        readings = readings[slice(*np.searchsorted(readings["race"].to_numpy(), [race, race + 1]))]
        readings = readings[self.seen(readings) & (pool == "win" or readings["pool"] == pool)]
        if self.recorded:
            return _combine(readings, self.recorded.so_far(race, pool, self.post_times, self.cut_off))
        return readings


def _combine(stored: pd.DataFrame, recorded: pd.DataFrame) -> pd.DataFrame:
    """Combine readings by race and time, without the duplicates that importing an export creates."""
    if stored.empty or recorded.empty:
        return stored if recorded.empty else recorded
    # Beside timed readings, an untimed one has no known place in the order.
    stored = stored[stored["read_at"].notna() | ~stored["race"].isin(recorded["race"].unique())]
    ours, theirs = (pd.MultiIndex.from_frame(frame[["race", "read_at"]]) for frame in (recorded, stored))
    both = pd.concat([stored, recorded[~ours.isin(theirs.unique())]])
    return both.sort_values(["race", "read_at"], na_position="first", ignore_index=True)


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
    """For each race, when its board was read; NaT if that is unknown, or no pre-off board is used."""
    minutes: np.ndarray
    """For each race, the minutes from the reading to the off; NaN where either is unknown."""
    readings: Readings | None = None

    def priced(self, fields: Fields) -> np.ndarray:
        """Return whether each race has Win odds."""
        return fields.sum(self.market) > 0

    def pool(self, name: str) -> pd.DataFrame:
        """Return the chosen pre-off board of a pool other than Win: race, combination, odds and read_at."""
        columns = ["race", "combination", "odds", "read_at"]
        if (readings := self.readings) is None:
            return pd.DataFrame(columns=columns).astype({"race": int, "combination": "str", "odds": float})
        return readings.latest(name)[columns].reset_index(drop=True)

    def so_far(self, race: int, pool: str = "win") -> pd.DataFrame:
        """Return the race's sound readings by the cut-off, oldest first, with `read_at` as the index.

        There is a column for each starter's number or, in other pools than Win, for each combination.
        """
        if (readings := self.readings) is None:
            return pd.DataFrame(index=pd.DatetimeIndex([], name="read_at"))
        frame = readings.so_far(race, pool)
        if pool != "win":
            return frame.pivot(index="read_at", columns="combination", values="odds")
        numbers = readings.numbers[slice(*readings.fields.offsets[race : race + 2])].copy()
        times = pd.DatetimeIndex(frame["read_at"].to_numpy()[:: max(len(numbers), 1)].copy(), name="read_at")
        return pd.DataFrame(frame["odds"].to_numpy().reshape(len(times), len(numbers)).copy(), times, numbers)


def check_odds(odds: Odds, at: At) -> time | timedelta | None:
    """Validate `--odds` together with `--at`, and return the parsed `at`."""
    if odds not in get_args(Odds):
        raise unknown("choice of --odds", odds, get_args(Odds))
    if at is not None and odds in ("none", "final"):
        raise GayauError(
            f"--at picks a pre-off board, and --odds {odds} uses none. Leave one of them out.",
            "conflicting_arguments",
        )
    return parse_at(at)


def cut_offs(races: pd.DataFrame, odds: Odds, at: At) -> np.ndarray | None:
    """Return the last moment at which each race's board may have been read, or None without `at`."""
    if (moment := check_odds(odds, at)) is None:
        return None
    if isinstance(moment, time):
        since_midnight = timedelta(hours=moment.hour, minutes=moment.minute, seconds=moment.second)
        return races["date"].to_numpy() + np.timedelta64(since_midnight)
    if races["off_time"].isna().all():
        raise GayauError(
            "No race has an off time, so --at cannot count back from the off.\n"
            "Give a time of day, like --at 12:00, or import the races' off_time.",
            "no_data",
        )
    return races["off_time"].to_numpy() - np.timedelta64(moment)


def known_post_times(races: pd.DataFrame, recorded: Recorded | None, odds: Odds, at: At) -> np.ndarray:
    """Return the post time that stood at each race's cut-off. A delay announced later does not move it."""
    off_times = races["off_time"].to_numpy(copy=True)
    if recorded and at is not None and len(announced := recorded.post_times()):
        announced = announced.assign(date=races["date"].to_numpy()[announced["race"]])
        stood = announced[announced["read_at"] >= cut_offs(announced, odds, at)].drop_duplicates("race")
        off_times[stood["race"]] = stood["off_time"]
    return off_times


def choose_board(readings: Readings, odds: Odds, final: np.ndarray) -> Board:
    """Return each race's board under this choice of odds. `final` holds each starter's final odds."""
    fields = readings.fields
    prices = final.copy() if odds in ("final", "any") else np.full(len(final), np.nan)
    read_at, read = np.full(len(fields), _NO_TIME), np.zeros(len(fields), dtype=bool)
    if uses_boards := odds in ("preoff", "any"):
        chosen = readings.latest("win")
        race = chosen["race"].to_numpy()
        read[race], read_at[race] = True, chosen["read_at"].to_numpy()
        prices[fields.per_runner(read)] = chosen["odds"].to_numpy()
    market, preoff = fields.normalise(1 / prices), read | (odds in ("preoff", "none"))
    minutes = (readings.post_times - read_at) / np.timedelta64(1, "m")
    return Board(prices, market, preoff, read_at, minutes, readings if uses_boards else None)
