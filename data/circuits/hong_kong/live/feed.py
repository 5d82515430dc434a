"""Following a meeting: what to ask the Club for, how often, and what of it to keep."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from gayau.data.circuits.hong_kong.live import club
from gayau.data.circuits.hong_kong.live.club import LiveMeeting, LiveRace, State
from gayau.data.store.recordings import Reading
from gayau.support.errors import GayauError
from gayau.support.progress import say
from gayau.support.web.client import Client, Unreachable, connect

INTERVAL = 10.0
"""Seconds from one round of requests to the next. The Club's figures change every few seconds."""
STALE = timedelta(minutes=2)
"""Odds older than this are not bet on."""
_QUIET_SLOWER, _QUIET_UNTIL = 6, timedelta(minutes=45)
_PATIENCE, _TIMEOUT, _LONGEST_WAIT = 3, 8.0, 600.0
_LATER_RACES_EVERY = timedelta(minutes=10)
_LATEST_OFF = timedelta(minutes=4)
"""At one meeting, the pools last moved 1.5 to 3.5 minutes after post time."""
_CONFIRMATIONS = 3
"""A race has ended once so many replies in a row say so. One or two may be stray."""
_GIVE_UP_AFTER = timedelta(hours=2)
"""A race that the Club never closes ends so long after its post time and its last odds. Results take ten
minutes, so this is for a lost connection or a meeting that is no longer listed."""
_FIRST_REPLY_WAITS = (2, 4, 8)
"""Seconds between tries for the first reply, few enough that a mistyped date is soon refused."""
_BUSY = (429, 503)


@dataclass(eq=False)
class Feed:
    """A round asks for the meeting, the next race's odds, and those of one later race if they are old.

    No reply is final. A race that seemed to have ended is followed again if it sells again.
    """

    client: Client
    meeting: LiveMeeting
    wanted: tuple[int, ...] = ()
    """Races whose odds are read in every round, as the next race's are."""
    odds: dict[int, LiveRace] = field(default_factory=dict)
    """Each race's last reply."""
    fault: GayauError | None = None
    """The last request of the round that failed."""
    _just_read: set[int] = field(default_factory=set)
    _asked: dict[int, datetime] = field(default_factory=dict)
    _end_reports: Counter[int] = field(default_factory=Counter)
    """By race, how many replies in a row have said that it has ended."""
    _round_began: float = field(default_factory=lambda: time.monotonic())
    _meeting_read_at: datetime = field(default_factory=lambda: club.now())
    _failures: int = 0

    @classmethod
    @contextmanager
    def open(cls, *days: date) -> Iterator["Feed"]:
        """Follow the meeting of the first of these days that has one."""
        with connect(attempts=1, timeout=_TIMEOUT) as client:
            yield cls(client, _first_reply(client, days))

    @property
    def to_go(self) -> list[int]:
        """The races that are not abandoned and whose post time has not come, soonest first."""
        return [race.race_no for race in self._unended() if club.now() < race.off_time]

    @property
    def followed(self) -> list[int]:
        """The wanted races that are still to go or, if none were named, the next."""
        return [no for no in self.to_go if no in self.wanted] if self.wanted else self.to_go[:1]

    @property
    def abandoned(self) -> list[int]:
        """The races that the Club has called off."""
        races = self.meeting.races
        return [no for no, race in races.items() if race.state is State.ABANDONED and self._ended(no)]

    @property
    def over(self) -> bool:
        """Whether nothing more can be recorded of the wanted races or, if none were named, of any."""
        return all(self._ended(no) for no in self.wanted or self.meeting.races)

    def read(self) -> list[Reading]:
        """One round's readings. A request that fails does not stop the others, unless the Club is busy."""
        self.fault = None
        self._just_read.clear()
        if time.monotonic() - self._round_began >= INTERVAL:
            self._round_began = time.monotonic()
            self._read_meeting()
        for race_no in self._due():
            if isinstance(self.fault, Unreachable) and (self.fault.wait or self.fault.status in _BUSY):
                break
            self._read_odds(race_no)
        self._failures = self._failures + 1 if self.fault and not self._just_read else 0
        # A closed race has no board to keep, but its pools' sizes are now final.
        closed = [race for race in self.meeting.races.values() if race.state is State.CLOSED]
        read = [self.odds[race_no] for race_no in sorted(self._just_read)]
        selling = [race for race in read if race.state is State.SELLING and race.updated]
        return [self._reading(race) for race in closed + selling]

    def wait(self) -> None:
        """Until the next round: longer while every race is far off, or the Club fails or asks for it."""
        quiet = not any(
            abs(race.off_time - club.now()) <= _QUIET_UNTIL
            or self._is_overdue(race)
            or self._end_reports[race.race_no]
            for race in self._unended()
        )
        slowed = _QUIET_SLOWER if quiet else 2 if self._failures > _PATIENCE else 1
        time.sleep(max(self._round_began + INTERVAL * slowed - time.monotonic(), _wait_asked(self.fault)))

    def scratched(self) -> set[tuple[int, int]]:
        """Races and numbers that the odds show as scratched, which they may do before the card does."""
        return {(race.race_no, number) for race in self.odds.values() for number in race.scratched}

    def obstacle(self, race_no: int) -> str | None:
        """Why the race must not be bet on just now."""
        listed, now = self.meeting.races[race_no], club.now()
        selling = race_no in self._just_read and self.odds[race_no].state is State.SELLING
        if listed.state is State.ABANDONED and not selling:
            return "The race is abandoned"
        if listed.state is State.CLOSED:
            return "Betting has closed"
        if now >= listed.off_time:
            return "Its post time has come"
        if race_no not in self._just_read:
            return "Its odds could not be read"
        race = self.odds[race_no]
        if race.state not in (State.SELLING, State.UNOPENED):
            return "Selling is paused"
        if race.state is State.UNOPENED or not race.pools["win"].odds:
            return "Betting has not opened"
        if race.updated is None:
            return "The Club does not say how old its odds are"
        if race.updated - now > STALE:
            return "This computer's clock is behind the Club's, and the odds' age cannot be told"
        if now - race.updated > STALE:
            return f"The odds are {(now - race.updated).total_seconds() / 60:,.0f} minutes old"
        if now - self._meeting_read_at > STALE:
            return "Its card could not be read"
        return None

    def shut_pools(self, race_no: int) -> set[str]:
        """Pools that take no bets, or whose odds have stopped moving, while the Win pool is open."""
        race = self.odds.get(race_no)
        pools = self.meeting.races[race_no].pools | (race.pools if race else {})
        stopped = set(race.pools) - set(_current_boards(race)) if race else set()
        return {name for name, pool in pools.items() if not pool.selling} | {
            name for name in stopped if pools[name].odds
        }

    def _read_meeting(self) -> None:
        listed: dict[int, LiveRace] = {}
        try:
            reply = club.read_meeting(self.client, [self.meeting.day], [self.meeting.venue])
        except GayauError as error:
            self.fault = error
        else:
            self.meeting, listed = self.meeting.updated_by(reply), reply.races
            self._meeting_read_at = club.now()
        for race_no, race in self.meeting.races.items():
            last_odds = self.odds.get(race_no, race).updated or race.off_time
            if club.now() - max(race.off_time, last_odds) > _GIVE_UP_AFTER:
                self._end_reports[race_no] += 1
            elif race_no in listed:
                ended = race.state in (State.CLOSED, State.ABANDONED)
                self._end_reports[race_no] = self._end_reports[race_no] + 1 if ended else 0

    def _read_odds(self, race_no: int) -> None:
        self._asked[race_no] = club.now()
        try:
            self.odds[race_no] = club.read_odds(self.client, self.meeting, race_no)
        except GayauError as error:
            self.fault = error
        else:
            self._just_read.add(race_no)

    def _ended(self, race_no: int) -> bool:
        return self._end_reports[race_no] >= _CONFIRMATIONS

    def _unended(self) -> list[LiveRace]:
        races = [race for race_no, race in self.meeting.races.items() if not self._ended(race_no)]
        return sorted(races, key=lambda race: race.off_time)

    def _is_overdue(self, race: LiveRace) -> bool:
        """Whether the race's post time has come, and betting on it may still be going on."""
        late = club.now() - race.off_time
        selling = State.SELLING in (race.state, self.odds.get(race.race_no, race).state)
        return late >= timedelta(0) and (selling or late <= _LATEST_OFF)

    def _due(self) -> list[int]:
        """The races whose odds to read, longest unasked first so that none always waits behind another."""
        to_go, old = self.to_go, club.now() - _LATER_RACES_EVERY
        overdue = [race.race_no for race in self._unended() if self._is_overdue(race)]
        followed = [no for no in to_go if no == to_go[0] or no in self.wanted]
        later = [no for no in to_go if no not in followed and self._asked.get(no, datetime.min) < old]
        return sorted(overdue + followed, key=lambda no: self._asked.get(no, datetime.min)) + later[:1]

    def _reading(self, race: LiveRace) -> Reading:
        listed = self.meeting.races[race.race_no]
        boards = _current_boards(race)
        times = [race.updated, *(race.pools[name].updated for name in boards)]
        if race.state is State.CLOSED:
            # Final sizes are dated after the post time and after every board.
            pools = [*race.pools.values(), *self.odds.get(race.race_no, race).pools.values()]
            last = max(filter(None, [race.off_time, *(pool.updated for pool in pools)]))
            times.append(last + timedelta(seconds=1))
        # The Club's own time, so that a board read twice is kept once and a wrong clock here does no harm.
        read_at = max(filter(None, times))
        fresh = race.state is State.CLOSED or club.now() - self._meeting_read_at <= STALE
        return Reading(
            race=(self.meeting.day, race.race_no, self.meeting.venue),
            off_time=listed.off_time,
            read_at=(read_at + timedelta(microseconds=999_999)).replace(microsecond=0),
            odds=boards,
            sizes={name: pool.size for name, pool in listed.pools.items() if pool.size and fresh},
            horses=self.meeting.horses(race.race_no),
        )


def _first_reply(client: Client, days: Sequence[date]) -> LiveMeeting:
    """The meeting, asked for again after a failure or a reply that lacks a race."""
    for seconds in _FIRST_REPLY_WAITS:
        try:
            if (meeting := club.read_meeting(client, days)).complete:
                return meeting
            time.sleep(seconds)
        except GayauError as error:
            wait = max(seconds, _wait_asked(error))
            say(f"{error.brief} Trying again in {wait:.0f} s.")
            time.sleep(wait)
    return club.read_meeting(client, days)


def _wait_asked(fault: GayauError | None) -> float:
    """The seconds for which the Club asked to be left alone."""
    return min(max(fault.wait, 0), _LONGEST_WAIT) if isinstance(fault, Unreachable) else 0


def _current_boards(race: LiveRace) -> dict[str, dict[str, float]]:
    """The odds of the selling pools, less those that have fallen behind the others."""
    times = {name: pool.updated for name, pool in race.pools.items() if pool.selling and pool.updated}
    latest = max(times.values(), default=datetime.min + STALE)
    return {
        name: race.pools[name].odds
        for name, updated in times.items()
        if race.pools[name].odds and latest - updated <= STALE
    }
