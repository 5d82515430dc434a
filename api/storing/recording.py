"""`data record`: keep a meeting's odds as they move, to backtest on later."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

from gayau.data.fetch.live import club
from gayau.data.fetch.live.feed import Feed
from gayau.data.rules import Rules
from gayau.data.store import Store
from gayau.data.store.recordings import Recordings
from gayau.support.arguments import Day, as_day
from gayau.support.errors import GayauError
from gayau.support.notebook import Displayed
from gayau.support.progress import say


@dataclass(frozen=True)
class Recorded(Displayed):
    day: date
    venue: str
    races: int
    boards: int
    """The day's Win boards that are now kept, whichever command read them."""


def record(day: Day = None) -> Recorded:
    """Record a meeting, by default today's, until its last race closes or Ctrl-C is pressed."""
    store = Store.home()
    recordings = Recordings.of(store)
    with open_feed(store.rules(), as_day(day)) as feed:
        recordings.add([])
        meeting, said = feed.meeting, ""
        try:
            while True:
                try:
                    recordings.add(feed.read())
                    fault = feed.fault
                except GayauError as error:
                    fault = error
                if feed.over:
                    break
                if (news := f"{fault} Still trying." if fault else _next_race(feed)) not in (said, ""):
                    say(f"{club.now():%H:%M:%S} {(said := news)}")
                feed.wait()
        except KeyboardInterrupt:
            say("Stopped. What was read is kept.")
    boards = recordings.read(meeting.day, meeting.day).odds.query("pool == 'win'")
    readings = boards[["race_no", "read_at"]].drop_duplicates()
    return Recorded(meeting.day, meeting.venue, readings["race_no"].nunique(), len(readings))


@contextmanager
def open_feed(rules: Rules, day: date | None) -> Iterator[Feed]:
    if not rules.live_odds:
        raise GayauError(f"There are no live odds for {rules.title}. Give 'gayau predict' an --odds-file.")
    with Feed.open(day or club.now().date()) as feed:
        yield feed


def _next_race(feed: Feed) -> str:
    races = [feed.meeting.races[race_no] for race_no in feed.to_go]
    return f"Recording race {races[0].race_no}, off at {races[0].off_time:%H:%M}." if races else ""
