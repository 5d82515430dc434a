"""`data record`: keep a meeting's odds as they move, to backtest on later."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta

from gayau.data.circuits.hong_kong.live import club
from gayau.data.circuits.hong_kong.live.club import State
from gayau.data.circuits.hong_kong.live.feed import Feed
from gayau.data.rules import Rules
from gayau.data.store import Store, homes
from gayau.data.store.recordings import Recordings
from gayau.support.arguments import Day, as_day
from gayau.support.errors import GayauError
from gayau.support.notebook import Displayed
from gayau.support.progress import say
from gayau.support.words import counted


@dataclass(frozen=True)
class Recorded(Displayed):
    day: date
    venue: str
    races: int
    boards: int
    """The day's Win boards that are now kept, whichever command read them."""
    abandoned: tuple[int, ...] = ()
    """The races that the Club called off."""


def record(day: Day = None) -> Recorded:
    """Record a meeting, by default today's or else tomorrow's, until its last race is off or Ctrl-C.

    It waits for betting to open. To end without having recorded a board is an error.
    """
    homes.check_exists()
    store = Store.home()
    recordings = Recordings.of(store)
    with open_feed(store.rules(), as_day(day)) as feed:
        recordings.add([])
        recorded, said, fault = False, "", None
        try:
            while True:
                try:
                    recordings.add(readings := feed.read())
                    recorded, fault = recorded or any(reading.odds for reading in readings), feed.fault
                except GayauError as error:
                    fault = error
                if feed.over:
                    break
                if (news := f"{fault} Still trying." if fault else _next_race(feed)) not in (said, ""):
                    say(f"{club.now():%H:%M:%S} {(said := news)}")
                feed.wait()
        except KeyboardInterrupt:
            say("Stopped. What was read is kept.")
    meeting = feed.meeting
    races, boards = recordings.count(meeting.day)
    if not recorded:
        earlier = f" The store keeps {counted(boards, 'board')} read earlier." if boards else ""
        raise GayauError(f"Nothing was recorded for {meeting.day}.{earlier}\n{fault or _why_no_odds(feed)}")
    return Recorded(meeting.day, meeting.venue, races, boards, tuple(feed.abandoned))


@contextmanager
def open_feed(rules: Rules, day: date | None) -> Iterator[Feed]:
    if not rules.live_odds:
        raise GayauError(f"There are no live odds for {rules.title}. Give 'gayau predict' an --odds-file.")
    today = club.now().date()
    days = [day] if day else [today, today + timedelta(days=1)]
    with Feed.open(*days) as feed:
        yield feed


def _next_race(feed: Feed) -> str:
    if not feed.to_go:
        return ""
    race = feed.meeting.races[feed.to_go[0]]
    doing = "Recording" if race.state is State.SELLING else "Waiting for betting on"
    return f"{doing} race {race.race_no}, off at {race.off_time:%H:%M} on {race.off_time.date()}."


def _why_no_odds(feed: Feed) -> str:
    if len(feed.abandoned) == len(feed.meeting.races):
        return "The meeting is abandoned."
    if feed.over:
        return "Betting is over. Start 'gayau data record' before the races."
    return "No pool was selling yet. Leave 'gayau data record' running, and it waits for betting to open."
