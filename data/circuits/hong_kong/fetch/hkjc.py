"""The HKJC's site: its addresses, and the walk from one page of a meeting to the others."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from zoneinfo import ZoneInfo

from gayau.data.circuits.hong_kong import pages
from gayau.data.circuits.hong_kong.club import VENUES
from gayau.data.circuits.hong_kong.pages import Key, NotFinal, NotRun, RacePage, read_page
from gayau.data.importing.sheets.sheet import Sheet
from gayau.support.errors import GayauError
from gayau.support.progress import say
from gayau.support.web.client import connect

_SITE = "https://racing.hkjc.com"
_MOST_RACES = 12
_QUERIES = {
    pages.CARD: "racedate={date:%Y/%m/%d}&Racecourse={venue}&RaceNo={race_no}",
    pages.RESULT: "racedate={date:%Y/%m/%d}&Racecourse={venue}&RaceNo={race_no}",
    pages.SECTIONAL_TIMES: "racedate={date:%d/%m/%Y}&RaceNo={race_no}",
    pages.COMMENTS: "Date={date:%Y%m%d}&RaceNo={race_no}",
}


class Skipped(Exception):
    """A page could not be had. That is on record, and the meeting's other pages may still be read."""


def today() -> date:
    return datetime.now(ZoneInfo("Asia/Hong_Kong")).date()


def address(kind: str, query: str) -> str:
    return f"{os.environ.get('GAYAU_HKJC_URL', _SITE).rstrip('/')}/en-us/local/information/{kind}?{query}"


def race_address(kind: str, key: Key) -> str:
    return address(kind, _QUERIES[kind].format(**key._asdict()))


def checked(kind: str, key: Key, content: bytes) -> RacePage | None:
    """The page, if it is the one that was asked for. The site may answer with another race or day."""
    page = read_page(race_address(kind, key), content)
    if page and (page.kind, page.key.date, page.key.race_no) == (kind, key.date, key.race_no):
        return page
    return None


@dataclass
class MeetingPages:
    """What became of each of a day's races, by number."""

    day: date
    pages: list[RacePage] = field(default_factory=list)
    not_run: list[int] = field(default_factory=list)
    not_final: list[int] = field(default_factory=list)
    not_shown: list[int] = field(default_factory=list)
    """Races that the meeting lists, but whose own page is empty or another race's."""

    @classmethod
    def walk(
        cls, day: date, venues: Iterable[str], page_of: Callable[[Key], RacePage | None]
    ) -> "MeetingPages":
        """The meeting at the first of the venues that has one."""
        meeting = cls(day)
        for venue in venues:
            if meeting._walk(venue, page_of):
                break
        return meeting

    def _walk(self, venue: str, page_of: Callable[[Key], RacePage | None]) -> bool:
        listed: set[int] = set()
        for race_no in range(1, _MOST_RACES + 1):
            # Until some page lists the races, each number is tried in turn.
            if listed and race_no not in listed:
                continue
            try:
                page = page_of(Key(self.day, venue, race_no))
            except Skipped:
                continue
            except NotRun:
                self.not_run.append(race_no)
                continue
            except NotFinal:
                self.not_final.append(race_no)
                page = None
            else:
                self.not_shown += [race_no] * (bool(listed) and page is None)
            if page:
                listed |= {race_no, *page.races}
                venue = page.key.venue
                self.pages.append(page)
                self.not_run += [race_no] * page.void
            elif not listed:
                return race_no > 1 or bool(self.not_final)
        return True


def race_card(day: date) -> list[Sheet]:
    """The races and runners of the day's card."""
    with connect() as client:
        meeting = MeetingPages.walk(
            day, VENUES, lambda key: checked(pages.CARD, key, client.get(race_address(pages.CARD, key)))
        )
    if not meeting.pages:
        raise GayauError(f"The HKJC shows no race card for {day}. Cards appear two days before a meeting.")
    if lacking := sorted(meeting.not_shown + meeting.not_final + meeting.not_run):
        say(f"The HKJC lists, but shows no card for: {', '.join(f'{day} race {n}' for n in lacking)}.")
    return [sheet for page in meeting.pages for sheet in page.sheets]
