"""Following a meeting: what to ask the Club for, how often, and what of it to keep."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from gayau.data.fetch.live import club
from gayau.data.fetch.live.club import LiveMeeting, LiveRace
from gayau.data.store.recordings import Reading
from gayau.support.errors import GayauError
from gayau.support.web.client import Client, Unreachable, connect

INTERVAL = 10.0
"""Seconds from one round of requests to the next. The Club's figures change every few seconds."""
STALE = timedelta(minutes=2)
"""Odds older than this are not bet on."""
_QUIET_SLOWER, _QUIET_UNTIL = 6, timedelta(minutes=45)
_PATIENCE, _TIMEOUT, _LONGEST_WAIT = 3, 8.0, 600.0
_LATER_RACES_EVERY = timedelta(minutes=10)
_LONGEST_DELAY = timedelta(minutes=30)
"""A race that is not seen to close is given up so long after its post time."""


@dataclass(eq=False)
class Feed:
    """A round asks for the meeting, the next race's odds, and those of one later race if they are old."""

    client: Client
    meeting: LiveMeeting
    wanted: tuple[int, ...] = ()
    """Races whose odds are read in every round, as the next race's are."""
    odds: dict[int, LiveRace] = field(default_factory=dict)
    """Each race's last reply."""
    fault: GayauError | None = None
    """What cut the last round short."""
    _just_read: set[int] = field(default_factory=set)
    _asked: dict[int, datetime] = field(default_factory=dict)
    _round_began: float = field(default_factory=lambda: time.monotonic())
    _failures: int = 0

    @classmethod
    @contextmanager
    def open(cls, day: date) -> Iterator["Feed"]:
        with connect(timeout=_TIMEOUT, longest_wait=INTERVAL) as client:
            meeting = club.read_meeting(client, day)
            # From here on, the next round is the next try.
            client.attempts = 1
            yield cls(client, meeting)

    @property
    def to_go(self) -> list[int]:
        """The races on which betting has not closed and whose post time has not come."""
        now = club.now()
        return [no for no, race in self.meeting.races.items() if now < race.off_time and not self._closed(no)]

    @property
    def followed(self) -> list[int]:
        """The wanted races that are still to go or, if none were named, the next."""
        return [no for no in self.to_go if no in self.wanted] if self.wanted else self.to_go[:1]

    @property
    def over(self) -> bool:
        late = club.now() - _LONGEST_DELAY
        races = self.meeting.races
        return all(races[no].closed or races[no].off_time < late for no in self.wanted or races)

    def read(self) -> list[Reading]:
        """One round's readings."""
        readings: list[Reading] = []
        self._just_read.clear()
        try:
            if time.monotonic() - self._round_began >= INTERVAL:
                self._round_began = time.monotonic()
                self.meeting = club.read_meeting(self.client, self.meeting.day, self.meeting.venue)
            # A closed race has no board to keep, but its pools' sizes are now final.
            readings += [self._reading(race) for race in self.meeting.races.values() if race.closed]
            for race_no in self._due():
                self._asked[race_no] = club.now()
                self.odds[race_no] = race = club.read_odds(self.client, self.meeting, race_no)
                self._just_read.add(race_no)
                if race.selling and race.pools["win"].updated:
                    readings.append(self._reading(race))
        except GayauError as error:
            self.fault, self._failures = error, self._failures + 1
        else:
            self.fault, self._failures = None, 0
        return readings

    def wait(self) -> None:
        """Until the next round: longer while the next race is far off, or the Club fails or asks for it."""
        offs = [self.meeting.races[race_no].off_time for race_no in self.to_go]
        quiet = bool(offs) and offs[0] - club.now() > _QUIET_UNTIL
        slowed = _QUIET_SLOWER if quiet else 2 if self._failures > _PATIENCE else 1
        asked = self.fault.wait if isinstance(self.fault, Unreachable) else 0
        time.sleep(
            max(0, self._round_began + INTERVAL * slowed - time.monotonic(), min(asked, _LONGEST_WAIT))
        )

    def scratched(self) -> set[tuple[int, int]]:
        """Races and numbers that the odds show as scratched, which they may do before the card does."""
        return {(race.race_no, number) for race in self.odds.values() for number in race.scratched}

    def obstacle(self, race_no: int) -> str | None:
        """Why the race must not be bet on just now."""
        listed, now = self.meeting.races[race_no], club.now()
        if self._closed(race_no):
            return "Betting has closed"
        if now >= listed.off_time:
            return "Its post time has come"
        if race_no not in self._just_read:
            return "Its odds could not be read"
        race = self.odds[race_no]
        if not race.selling or not race.pools["win"].odds:
            return "Betting has not opened"
        updated = race.pools["win"].updated
        if updated is None:
            return "The Club does not say how old its odds are"
        if updated - now > STALE:
            return "This computer's clock is behind the Club's, and the odds' age cannot be told"
        if now - updated > STALE:
            return f"The odds are {(now - updated).total_seconds() / 60:,.0f} minutes old"
        return None

    def shut_pools(self, race_no: int) -> set[str]:
        """Pools that take no bets, or whose odds have stopped moving, while the Win pool is open."""
        race = self.odds.get(race_no)
        pools = self.meeting.races[race_no].pools | (race.pools if race else {})
        stopped = set(race.pools) - set(_current_boards(race)) if race else set()
        return {name for name, pool in pools.items() if not pool.selling} | {
            name for name in stopped if pools[name].odds
        }

    def _closed(self, race_no: int) -> bool:
        return self.meeting.races[race_no].closed or (race_no in self.odds and self.odds[race_no].closed)

    def _due(self) -> list[int]:
        to_go, old = self.to_go, club.now() - _LATER_RACES_EVERY
        followed = [no for no in to_go if no == to_go[0] or no in self.wanted]
        later = [no for no in to_go if no not in followed and self._asked.get(no, datetime.min) < old]
        return followed + later[:1]

    def _reading(self, race: LiveRace) -> Reading:
        listed = self.meeting.races[race.race_no]
        boards = _current_boards(race)
        times = [race.pools[name].updated for name in ("win", *boards)]
        # The Club's own time, so that a board read twice is kept once and a wrong clock here does no harm.
        read_at = max(filter(None, times), default=listed.off_time + timedelta(seconds=1))
        return Reading(
            race=(self.meeting.day, race.race_no, self.meeting.venue),
            off_time=listed.off_time,
            read_at=(read_at + timedelta(microseconds=999_999)).replace(microsecond=0),
            odds=boards,
            sizes={name: pool.size for name, pool in listed.pools.items() if pool.size},
        )


def _current_boards(race: LiveRace) -> dict[str, dict[str, float]]:
    """The odds of the selling pools, less those that have fallen behind the others."""
    times = {name: pool.updated for name, pool in race.pools.items() if pool.selling and pool.updated}
    latest = max(times.values(), default=datetime.min + STALE)
    return {
        name: race.pools[name].odds
        for name, updated in times.items()
        if race.pools[name].odds and latest - updated <= STALE
    }
