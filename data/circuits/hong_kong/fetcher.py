"""Fetching cards and results, with sectional times, gear and comments, from the HKJC's site."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date, timedelta
from http import HTTPStatus

from gayau.data.circuits import markup
from gayau.data.circuits.circuit import Fetched, PageCache
from gayau.data.circuits.hong_kong.club import PAGES, VENUES
from gayau.data.circuits.hong_kong.pages import (
    CARD,
    COMMENTS,
    RESULT,
    SECTIONAL_TIMES,
    NotFinal,
    NotRun,
    RaceKey,
    RacePage,
    abandoned_sheet,
    read_page,
)
from gayau.data.importing.readers.formats import CARDS, Sheets
from gayau.support.errors import GayauError
from gayau.support.messages import say, track
from gayau.support.web.client import ATTEMPTS, Client, Unreachable

_SITE = "https://racing.hkjc.com"
_QUERIES = {
    CARD: "racedate={date:%Y/%m/%d}&Racecourse={venue}&RaceNo={race_no}",
    RESULT: "racedate={date:%Y/%m/%d}&Racecourse={venue}&RaceNo={race_no}",
    SECTIONAL_TIMES: "racedate={date:%d/%m/%Y}&RaceNo={race_no}",
    COMMENTS: "Date={date:%Y%m%d}&RaceNo={race_no}",
}
_EXTRAS = {SECTIONAL_TIMES: "sectional times", COMMENTS: "gear and comments"}
_NOT_SHOWN = "The site lists, but shows no result for"
_MOST_RACES = 12
_SUMMER_BREAK = 8
"""August, for which there is no fixture list."""
_RETRY_FOR = timedelta(days=14)
"""A page that is still empty after this long is taken to stay empty, so that retries do not pile up."""
_MOST_FAILURES = 25
"""The site is down once this many requests fail in a row: more than one meeting's times and comments."""
_MOST_FAILURES_AT_FIRST = 3
"""The same before any request has succeeded, so that a missing connection is reported soon."""
_MOST_MEETINGS_NAMED = 12


class _SiteDown(GayauError):
    kind = "network"


class _Skipped(Exception):
    """A page could not be read. The reason is recorded, and the meeting's other pages are still fetched."""


@dataclass
class ClubFetcher:
    client: Client
    publisher: str = "The HKJC"

    def card(self, day: date) -> Sheets:
        def card_page(key: RaceKey) -> RacePage | None:
            return _requested_page(CARD, key, self.client.get(_race_url(CARD, key)))

        meeting = _crawl(day, VENUES, card_page)
        if not meeting.pages:
            raise GayauError(
                f"The HKJC shows no race card for {day}. Cards appear two days before a meeting.", "no_data"
            )
        if missing := sorted(meeting.not_shown + meeting.not_final + meeting.not_run):
            say(f"The HKJC lists, but shows no card for: {', '.join(f'{day} race {n}' for n in missing)}.")
        return [(CARDS, sheet) for page in meeting.pages for sheet in page.sheets]

    def results(self, first: date, last: date, retry: list[date], cache: PageCache) -> Fetched:
        crawler = _ResultCrawler(self.client, cache)
        fetched = crawler.fetched
        try:
            days = dict(crawler.meeting_days(first, last)) | dict.fromkeys(retry)
            for day in track(days, f"Fetching {first} to {last}"):
                crawler.fetch_meeting(day, days[day])
        except _SiteDown as error:
            fetched.error = error
        fetched.remarks = [f"{remark}: {_listing(races)}." for remark, races in crawler.gaps.items()]
        return fetched


@dataclass
class _Meeting:
    """The pages of a day's races, and the numbers of the races that have none."""

    pages: list[RacePage] = field(default_factory=list)
    not_run: list[int] = field(default_factory=list)
    not_final: list[int] = field(default_factory=list)
    not_shown: list[int] = field(default_factory=list)
    """Races that the meeting lists, but whose own page is empty or another race's."""

    def crawl(self, day: date, venue: str, get_page: Callable[[RaceKey], RacePage | None]) -> bool:
        """Read the races at one venue, and return whether the day's meeting is there."""
        listed: set[int] = set()
        for race_no in range(1, _MOST_RACES + 1):
            # Until some page lists the races, each number is tried in turn.
            if listed and race_no not in listed:
                continue
            try:
                page = get_page(RaceKey(day, venue, race_no))
            except _Skipped:
                continue
            except NotRun:
                self.not_run.append(race_no)
                continue
            except NotFinal:
                self.not_final.append(race_no)
                if listed:
                    continue
                return True
            if page:
                listed |= {race_no, *page.races}
                venue = page.key.venue
                self.pages.append(page)
                if page.void:
                    self.not_run.append(race_no)
            elif listed:
                self.not_shown.append(race_no)
            else:
                return race_no > 1
        return True


def _crawl(day: date, venues: Iterable[str], get_page: Callable[[RaceKey], RacePage | None]) -> _Meeting:
    """Return the meeting at the first of the venues that has one."""
    meeting = _Meeting()
    for venue in venues:
        if meeting.crawl(day, venue, get_page):
            break
    return meeting


@dataclass
class _ResultCrawler:
    client: Client
    cache: PageCache
    fetched: Fetched = field(default_factory=Fetched)
    gaps: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """For each remark on what is missing, the races that it applies to."""
    _to_retry: set[date] = field(default_factory=set)
    _failing_kinds: set[str] = field(default_factory=set)
    _failures_left: int = _MOST_FAILURES_AT_FIRST

    def meeting_days(self, first: date, last: date) -> Iterator[tuple[date, str | None]]:
        """Yield each day to request, with its venue if the fixture list gives it."""
        period = [first + timedelta(n) for n in range((last - first).days + 1)]
        unfinished = self.cache.unfinished_days()
        for month in sorted({day.replace(day=1) for day in period}):
            url = _url("fixture", f"calyear={month.year}&calmonth={month:%m}")
            days = [day for day in period if day.replace(day=1) == month]
            try:
                venues = read_fixtures(url, self._get("fixture", url), month)
            except _SiteDown:
                raise
            except GayauError as error:
                if month.month != _SUMMER_BREAK:
                    say(f"{error} Asking for each day of the month instead.")
                    yield from dict.fromkeys(days).items()
            else:
                yield from ((day, venues.get(day)) for day in days if day in venues or day in unfinished)

    def fetch_meeting(self, day: date, venue: str | None) -> None:
        self.cache.begin(day)
        likeliest_first = sorted(VENUES, key=lambda other: other != venue)
        meeting = _crawl(day, likeliest_first, lambda key: self._page(RESULT, key))
        # The page of a race that was not run may not say which race it is. Its bets are still refunded.
        for race_no in sorted({*meeting.not_run} - {page.key.race_no for page in meeting.pages}):
            key = RaceKey(day, meeting.pages[0].key.venue if meeting.pages else venue or "", race_no)
            url = _race_url(RESULT, key)
            self.fetched.pages[url] = [(PAGES, abandoned_sheet(url, key))]

        self._note("Void, abandoned or cancelled", day, meeting.not_run, retry=False)
        self._note("Not yet final, and left for next time", day, meeting.not_final)
        self._note(_NOT_SHOWN, day, meeting.not_shown)
        if venue and not (meeting.pages or meeting.not_run or meeting.not_final or day in self._to_retry):
            self.gaps[_NOT_SHOWN].append(str(day))
            self._retry_if_recent(day)
        run = [page.key for page in meeting.pages if not page.void]
        for kind, what in _EXTRAS.items():
            missing = [key.race_no for key in run if self._is_missing(kind, key)]
            self._note(f"The site has no {what} for", day, missing)
        if day not in self._to_retry and day < self.cache.today:
            self.fetched.finished.append(day)

    def _is_missing(self, kind: str, key: RaceKey) -> bool:
        """Fetch a page, and return whether the site has none. A page that fails is reported as skipped."""
        try:
            return self._page(kind, key) is None
        except (NotFinal, NotRun):
            return True
        except _Skipped:
            return False

    def _page(self, kind: str, key: RaceKey) -> RacePage | None:
        url, name = _race_url(kind, key), f"{kind}-{key.race_no}.html"
        cached = self.cache.get(key.date, name)
        try:
            content = cached or self._get(kind, url)
            page = _requested_page(kind, key, content)
        except (NotFinal, NotRun, _SiteDown):
            raise
        except GayauError as error:
            self.fetched.skipped[url] = error.brief
            self._to_retry.add(key.date)
            raise _Skipped from error
        if not page:
            return None
        # Dividends are the last thing that the Club adds to a result.
        unpaid = kind == RESULT and not page.void and "dividend" not in page.sheets[-1].headers
        if unpaid and key.date >= self.cache.today:
            raise NotFinal(url)
        self.fetched.pages[url] = [(PAGES, sheet) for sheet in page.sheets]
        if not cached:
            self.cache.put(key.date, name, content)
        return page

    def _get(self, kind: str, url: str) -> bytes:
        # A kind of page that has just failed all its attempts is not waited for again.
        self.client.attempts = 1 if kind in self._failing_kinds else ATTEMPTS
        try:
            content = self.client.get(url)
        except Unreachable as error:
            self._failing_kinds.add(kind)
            self._failures_left -= 1
            if error.status == HTTPStatus.TOO_MANY_REQUESTS or not self._failures_left:
                raise _SiteDown(str(error)) from error
            raise
        self._failing_kinds.discard(kind)
        self._failures_left = _MOST_FAILURES
        return content

    def _note(self, remark: str, day: date, races: list[int], retry: bool = True) -> None:
        if races:
            noun = "races" if len(races) > 1 else "race"
            self.gaps[remark].append(f"{day} {noun} {', '.join(map(str, races))}")
            if retry:
                self._retry_if_recent(day)

    def _retry_if_recent(self, day: date) -> None:
        if self.cache.today - day < _RETRY_FOR:
            self._to_retry.add(day)


def read_fixtures(name: str, content: bytes, month: date) -> dict[date, str]:
    """Return the venue of each meeting in a month's calendar, which shows it as a picture."""
    page = markup.parse(name, content)
    heading = re.search(r"(\d\d?)/(\d{4})", markup.first_text(page, "fixture_tab", "tr"))
    if not heading or (int(heading[1]), int(heading[2])) != (month.month, month.year):
        raise markup.UnexpectedLayout(name, f"the calendar of {month:%B %Y}")
    meetings = {}
    for cell in page.find_class("calendar"):
        pictures = " ".join(cell.xpath(".//img/@src | .//img/@alt"))
        if venue := re.search(rf"\b({'|'.join(VENUES)})\b", pictures.upper()):
            try:
                meetings[month.replace(day=int(markup.text(cell).partition(" ")[0]))] = venue[1]
            except ValueError as error:
                raise markup.UnexpectedLayout(name, "the day of a meeting") from error
    return meetings


def _url(kind: str, query: str) -> str:
    return f"{os.environ.get('GAYAU_HKJC_URL', _SITE).rstrip('/')}/en-us/local/information/{kind}?{query}"


def _race_url(kind: str, key: RaceKey) -> str:
    return _url(kind, _QUERIES[kind].format(**key._asdict()))


def _requested_page(kind: str, key: RaceKey, content: bytes) -> RacePage | None:
    """Parse a page, and return it if it is the one requested. The site may send another race or day."""
    page = read_page(_race_url(kind, key), content)
    if page and (page.kind, page.key.date, page.key.race_no) == (kind, key.date, key.race_no):
        return page
    return None


def _listing(meetings: list[str]) -> str:
    named, more = "; ".join(meetings[:_MOST_MEETINGS_NAMED]), len(meetings) - _MOST_MEETINGS_NAMED
    return f"{named}; and {more:,} more meetings" if more > 0 else named
