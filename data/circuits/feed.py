"""The interface to a circuit's live odds, and the replies that it returns.

A feed only translates one request into one reply. `following.py` decides what to request and when, and
judges what is fit to bet on and to record. All times are local to the circuit, and have no zone.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import pandas as pd

from gayau.data.horses import Horse

if TYPE_CHECKING:
    from gayau.support.web.client import Client


class State(Enum):
    """The state of the betting on a race, according to one reply."""

    UNOPENED = auto()
    SELLING = auto()
    STOPPED = auto()
    """Selling has stopped, and may start again."""
    CLOSED = auto()
    ABANDONED = auto()


@dataclass(frozen=True)
class LivePool:
    selling: bool
    updated: datetime | None
    """When the odds last changed, by the publisher's clock. Odds of unknown age are not used."""
    odds: dict[str, float] = field(default_factory=dict)
    """By combination, written as in the tables: '7', or '3-7'."""
    size: float | None = None


@dataclass(frozen=True)
class LiveRace:
    race_no: int
    off_time: datetime
    """The announced post time."""
    state: State
    pools: dict[str, LivePool] = field(default_factory=dict)
    """They include those over several races that open with this one."""
    scratched: frozenset[int] = frozenset()
    """The numbers that the odds show as scratched."""

    @property
    def updated(self) -> datetime | None:
        """When the Win pool last changed."""
        return self.pools["win"].updated if "win" in self.pools else None

    @property
    def is_selling(self) -> bool:
        return self.state is State.SELLING

    @property
    def has_ended(self) -> bool:
        return self.state in (State.CLOSED, State.ABANDONED)


@dataclass(frozen=True)
class LiveRunner:
    horse: Horse
    columns: dict[str, Any] = field(default_factory=dict)
    """Its other columns of the card, and its race's, under the tables' names: `jockey`, `distance`..."""
    result: tuple[float | None, float | None] | None = None
    """Its position and final odds, once the result is official."""


@dataclass(frozen=True, eq=False)
class LiveMeeting:
    day: date
    venue: str
    races: dict[int, LiveRace]
    """By race number. Their pools need no odds here, but this is where pool sizes are read."""
    runners: dict[int, dict[int, LiveRunner]]
    """By race number and horse number. A race whose runners are not listed is left out."""
    race_count: int = 0
    """How many races the publisher says there are, if it may list fewer."""
    legs: dict[str, list[str]] = field(default_factory=dict)
    """For each pool over several races that the feed covers, the legs of each opening, such as '4/5'."""

    @property
    def is_complete(self) -> bool:
        """Whether every race is listed, with its runners."""
        return len(self.runners) >= max(self.race_count, *self.races)

    @cached_property
    def card(self) -> pd.DataFrame:
        """One row a runner, as text under the tables' column names."""
        meeting = {"date": str(self.day), "venue": self.venue}
        rows = [
            meeting | {"race_no": race_no, "number": number} | runner.horse._asdict() | runner.columns
            for race_no, runners in self.runners.items()
            for number, runner in runners.items()
        ]
        return pd.DataFrame(rows, dtype="str")

    @property
    def results(self) -> dict[tuple[int, int], tuple[float | None, float | None]]:
        """The position and final odds of each runner in the finished races, by race and horse number."""
        return {
            (race_no, number): runner.result
            for race_no, runners in self.runners.items()
            for number, runner in runners.items()
            if runner.result and self.races[race_no].state is State.CLOSED
        }

    def horses(self, race_no: int) -> dict[int, Horse]:
        """Return the horse that carries each number in a race."""
        return {number: runner.horse for number, runner in self.runners.get(race_no, {}).items()}

    def updated_by(self, reply: "LiveMeeting") -> "LiveMeeting":
        """Return the later reply, completed with any race or field of runners that only this one has."""
        # A race whose post time is now another's had been given a wrong number.
        taken = {race.off_time for race in reply.races.values()}
        races = {no: race for no, race in self.races.items() if race.off_time not in taken} | reply.races
        runners = self.runners | reply.runners
        return replace(
            reply,
            races=dict(sorted(races.items())),
            runners={no: runners[no] for no in sorted(races) if no in runners},
        )


class Feed(ABC):
    """A circuit's source of live odds. One instance serves one meeting.

    A request that fails raises `GayauError`, as `self.client` does, and is made again in the next round.
    """

    publisher = "The feed"
    """Who supplies the odds, as the subject of a sentence."""

    def __init__(self, client: "Client", time_zone: str) -> None:
        self.client = client
        self.time_zone = ZoneInfo(time_zone)

    @abstractmethod
    def read_meeting(self, days: list[date], venue: str | None) -> LiveMeeting:
        """Return the meeting on the first of these days that has one. `venue` is None until it is known."""

    @abstractmethod
    def read_odds(self, meeting: LiveMeeting, race_no: int) -> LiveRace:
        """Return one race with the current odds of its pools, which must include "win"."""

    def now(self) -> datetime:
        """Return the time on the circuit."""
        return self.local(datetime.now(self.time_zone))

    def local(self, time: datetime) -> datetime:
        """Convert a time that has a zone to the circuit's, and drop the zone."""
        return time.astimezone(self.time_zone).replace(tzinfo=None) if time.tzinfo else time
