"""Following a meeting on any circuit's feed: polling, judging staleness, and choosing what to record."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from http import HTTPStatus

from gayau.data.circuits.circuit import load_circuit
from gayau.data.circuits.feed import Feed, LiveMeeting, LiveRace, State
from gayau.data.importing.cells import conditions
from gayau.data.rules import Rules, load_rules
from gayau.data.store.recordings import Reading
from gayau.support.errors import GayauError
from gayau.support.messages import say
from gayau.support.web.client import LONGEST_WAIT, Unreachable, connect

# Unless a measurement is given, these are judgements that weigh fresh odds against load on the publisher.
INTERVAL = 10.0
"""Seconds from one round of requests to the next. A tote's figures change every few seconds."""
STALE = timedelta(minutes=2)
"""Odds older than this, which is a dozen missed rounds, are not bet on."""
_TIMEOUT = 8.0
"""Seconds to wait for a reply: less than a round."""
_QUIET_BEYOND, _QUIET_SLOWDOWN = timedelta(minutes=45), 6
"""While no post time is this near, there is a round only once a minute."""
_FAILURES_BEFORE_SLOWDOWN = 3
_LATER_RACES_EVERY = timedelta(minutes=10)
_LATEST_OFF = timedelta(minutes=4)
"""At the one meeting that was measured, the pools last moved 1.5 to 3.5 minutes after post time."""
_CONFIRMATIONS = 3
"""A race has ended once this many replies in a row say so. One or two may be wrong."""
_GIVE_UP_AFTER = timedelta(hours=2)
"""A race that is never reported closed ends this long after its post time and its last odds. Results take
ten minutes, so this is for a lost connection or a meeting that is no longer listed."""
_FIRST_REPLY_WAITS = (2, 4, 8)
"""Seconds between tries for the first reply, few enough that a mistyped date is soon refused."""
_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)


@contextmanager
def follow(rules: Rules, day: date | None) -> Iterator["Follower"]:
    """Follow the circuit's meeting on that day, or else today's or tomorrow's."""
    feed_class = load_circuit(rules.name).feed
    if not (feed_class and rules.live_odds):
        raise GayauError(
            f"There are no live odds for {rules.title}. Give 'gayau predict' an --odds-file.", "no_data"
        )
    with connect(attempts=1, timeout=_TIMEOUT) as client:
        feed = feed_class(client, load_rules(rules.name).time_zone)
        today = feed.now().date()
        meeting = _first_reply(feed, [day] if day else [today, today + timedelta(days=1)])
        yield Follower(feed, meeting, conditions.venue(meeting.venue, rules.name) or "", feed.now())


@dataclass(eq=False)
class Follower:
    """Polls a feed in rounds: the meeting, the next race's odds, and those of one later race if they are old.

    No reply is final. A race that seemed to have ended is followed again if it sells again.
    """

    feed: Feed
    meeting: LiveMeeting
    venue: str
    """The meeting's venue as it is stored. `meeting` keeps the feed's own spelling, for its requests."""
    meeting_read_at: datetime
    wanted: tuple[int, ...] = ()
    """Races whose odds are read in every round, as the next race's are."""
    odds: dict[int, LiveRace] = field(default_factory=dict)
    """The last reply for each race."""
    fault: GayauError | None = None
    """The error of the last request that failed in this round."""
    _just_read: set[int] = field(default_factory=set)
    _requested_at: dict[int, datetime] = field(default_factory=dict)
    _end_reports: Counter[int] = field(default_factory=Counter)
    """By race, how many replies in a row have said that it has ended."""
    _round_began: float = field(default_factory=lambda: time.monotonic())
    _failures: int = 0

    @property
    def publisher(self) -> str:
        return self.feed.publisher

    def now(self) -> datetime:
        return self.feed.now()

    @property
    def to_go(self) -> list[int]:
        """The races that are not abandoned and whose post time has not come, soonest first."""
        return [race.race_no for race in self._open_races() if self.now() < race.off_time]

    @property
    def followed(self) -> list[int]:
        """The wanted races that are still to go or, if none were named, the next race."""
        return [no for no in self.to_go if no in self.wanted] if self.wanted else self.to_go[:1]

    @property
    def abandoned(self) -> list[int]:
        """The races that have been called off."""
        races = self.meeting.races
        return [no for no, race in races.items() if race.state is State.ABANDONED and self._has_ended(no)]

    @property
    def over(self) -> bool:
        """Whether nothing more can be recorded of the wanted races or, if none were named, of any race."""
        return all(self._has_ended(no) for no in self.wanted or self.meeting.races)

    def read(self) -> list[Reading]:
        """Make a round of requests, and return what to record. Only a busy server ends a round early."""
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
        # A closed race has no board to record, but its pool sizes are now final.
        closed = [race for race in self.meeting.races.values() if race.state is State.CLOSED]
        read = [self.odds[race_no] for race_no in sorted(self._just_read)]
        selling = [race for race in read if race.is_selling and race.updated]
        return [self._reading(race) for race in closed + selling]

    def wait(self) -> None:
        """Sleep until the next round, which is later while every race is far off or the server is failing."""
        quiet = not any(
            abs(race.off_time - self.now()) <= _QUIET_BEYOND
            or self._is_overdue(race)
            or self._end_reports[race.race_no]
            for race in self._open_races()
        )
        slowdown = _QUIET_SLOWDOWN if quiet else 2 if self._failures > _FAILURES_BEFORE_SLOWDOWN else 1
        time.sleep(max(self._round_began + INTERVAL * slowdown - time.monotonic(), _retry_after(self.fault)))

    def scratched(self) -> set[tuple[int, int]]:
        """Return the races and numbers that the odds show as scratched, which may be before the card does."""
        return {(race.race_no, number) for race in self.odds.values() for number in race.scratched}

    def obstacle(self, race_no: int) -> str | None:
        """Return the reason why the race must not be bet on just now, if there is one."""
        listed, now = self.meeting.races[race_no], self.now()
        selling = race_no in self._just_read and self.odds[race_no].is_selling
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
            return f"{self.publisher} does not say how old its odds are"
        if race.updated - now > STALE:
            return "This computer's clock is behind the feed's, and the odds' age cannot be told"
        if now - race.updated > STALE:
            return f"The odds are {(now - race.updated).total_seconds() / 60:,.0f} minutes old"
        if now - self.meeting_read_at > STALE:
            return "Its card could not be read"
        return None

    def shut_pools(self, race_no: int) -> set[str]:
        """Return the pools that take no bets, or whose odds have stopped moving while the others move."""
        race = self.odds.get(race_no)
        pools = self.meeting.races[race_no].pools | (race.pools if race else {})
        not_selling = {name for name, pool in pools.items() if not pool.selling}
        stopped = set(race.pools) - set(_current_boards(race)) if race else set()
        return not_selling | {name for name in stopped if pools[name].odds}

    def _read_meeting(self) -> None:
        listed: dict[int, LiveRace] = {}
        try:
            reply = self.feed.read_meeting([self.meeting.day], self.meeting.venue)
        except GayauError as error:
            self.fault = error
        else:
            self.meeting, listed = self.meeting.updated_by(reply), reply.races
            self.meeting_read_at = self.now()
        for race_no, race in self.meeting.races.items():
            last_odds = self.odds.get(race_no, race).updated or race.off_time
            if self.now() - max(race.off_time, last_odds) > _GIVE_UP_AFTER:
                self._end_reports[race_no] += 1
            elif race_no in listed:
                self._end_reports[race_no] = self._end_reports[race_no] + 1 if race.has_ended else 0

    def _read_odds(self, race_no: int) -> None:
        self._requested_at[race_no] = self.now()
        try:
            self.odds[race_no] = self.feed.read_odds(self.meeting, race_no)
        except GayauError as error:
            self.fault = error
        else:
            self._just_read.add(race_no)

    def _has_ended(self, race_no: int) -> bool:
        return self._end_reports[race_no] >= _CONFIRMATIONS

    def _open_races(self) -> list[LiveRace]:
        races = [race for race_no, race in self.meeting.races.items() if not self._has_ended(race_no)]
        return sorted(races, key=lambda race: race.off_time)

    def _is_overdue(self, race: LiveRace) -> bool:
        """Return whether the race's post time has come, but betting on it may still be going on."""
        late = self.now() - race.off_time
        selling = race.is_selling or self.odds.get(race.race_no, race).is_selling
        return late >= timedelta(0) and (selling or late <= _LATEST_OFF)

    def _due(self) -> list[int]:
        """Return the races whose odds to read, least recently requested first so that none is starved."""

        def requested_at(race_no: int) -> datetime:
            return self._requested_at.get(race_no, datetime.min)

        to_go, old = self.to_go, self.now() - _LATER_RACES_EVERY
        overdue = [race.race_no for race in self._open_races() if self._is_overdue(race)]
        followed = [no for no in to_go if no == to_go[0] or no in self.wanted]
        later = [no for no in to_go if no not in followed and requested_at(no) < old]
        return sorted(overdue + followed, key=requested_at) + later[:1]

    def _reading(self, race: LiveRace) -> Reading:
        listed = self.meeting.races[race.race_no]
        boards = _current_boards(race)
        times = [race.updated, *(race.pools[name].updated for name in boards)]
        if race.state is State.CLOSED:
            # Final sizes are dated after the post time and after every board.
            pools = [*race.pools.values(), *self.odds.get(race.race_no, race).pools.values()]
            last = max(filter(None, [race.off_time, *(pool.updated for pool in pools)]))
            times.append(last + timedelta(seconds=1))
        # By the publisher's clock, a board read twice is recorded once, and a wrong clock here does no harm.
        read_at = max(filter(None, times))
        fresh = race.state is State.CLOSED or self.now() - self.meeting_read_at <= STALE
        return Reading(
            race=(self.meeting.day, race.race_no, self.venue),
            off_time=listed.off_time,
            read_at=(read_at + timedelta(microseconds=999_999)).replace(microsecond=0),
            odds=boards,
            sizes={name: pool.size for name, pool in listed.pools.items() if pool.size and fresh},
            horses=self.meeting.horses(race.race_no),
        )


def _first_reply(feed: Feed, days: list[date]) -> LiveMeeting:
    """Return the meeting, requesting it again after a failure or a reply that lacks a race."""
    for seconds in _FIRST_REPLY_WAITS:
        try:
            if (meeting := feed.read_meeting(days, None)).is_complete:
                return meeting
            time.sleep(seconds)
        except GayauError as error:
            wait = max(seconds, _retry_after(error))
            say(f"{error.brief} Trying again in {wait:.0f} s.")
            time.sleep(wait)
    return feed.read_meeting(days, None)


def _retry_after(error: GayauError | None) -> float:
    """Return the seconds that the server asked to be left alone for."""
    return min(max(error.wait, 0), LONGEST_WAIT) if isinstance(error, Unreachable) else 0


def _current_boards(race: LiveRace) -> dict[str, dict[str, float]]:
    """Return the odds of the selling pools, without those that are stale beside the others."""
    times = {name: pool.updated for name, pool in race.pools.items() if pool.selling and pool.updated}
    latest = max(times.values(), default=datetime.min + STALE)
    return {
        name: race.pools[name].odds
        for name, updated in times.items()
        if race.pools[name].odds and latest - updated <= STALE
    }
