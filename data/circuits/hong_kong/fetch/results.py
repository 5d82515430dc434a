"""Fetching a period's results, with their sectional times, gear and comments."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from http import HTTPStatus

from gayau.data.circuits.hong_kong.club import VENUES
from gayau.data.circuits.hong_kong.fetch.fixtures import read_fixtures
from gayau.data.circuits.hong_kong.fetch.hkjc import MeetingPages, Skipped, address, checked, race_address
from gayau.data.circuits.hong_kong.fetch.unfinished import Unfinished
from gayau.data.circuits.hong_kong.pages import (
    COMMENTS,
    RESULT,
    SECTIONAL_TIMES,
    Key,
    NotFinal,
    NotRun,
    RacePage,
    abandoned,
)
from gayau.support.errors import GayauError
from gayau.support.progress import say, track
from gayau.support.web.client import ATTEMPTS, Client, Unreachable

_EXTRAS = {SECTIONAL_TIMES: "sectional times", COMMENTS: "gear and comments"}
_PATIENCE = timedelta(14)
"""After this long, a page that says it has no information will never have any."""
_MOST_FAILURES = 25
"""The site is down once this many requests fail in a row: more than one meeting's times and comments."""
_MOST_FAILURES_AT_FIRST = 3
_SUMMER_BREAK = 8


class SiteDown(GayauError):
    pass


@dataclass
class Fetch:
    client: Client
    unfinished: Unfinished
    pages: dict[str, RacePage] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """Each page that could not be read, and why."""
    lacking: dict[str, list[str]] = field(default_factory=dict)
    """The races that each remark holds for."""
    finished: list[date] = field(default_factory=list)
    """The days of which nothing more is to be had."""
    _open: set[date] = field(default_factory=set)
    _failing: set[str] = field(default_factory=set)
    _failures_left: int = _MOST_FAILURES_AT_FIRST

    def period(self, first: date, last: date, earlier: list[date]) -> None:
        """Fetch the period's meetings and then the earlier days, whose pages have failed before."""
        days = dict(self._meeting_days(first, last)) | dict.fromkeys(earlier)
        for day in track(days, f"Fetching {first} to {last}"):
            self._meeting(day, days[day])

    def _meeting_days(self, first: date, last: date) -> Iterator[tuple[date, str | None]]:
        """Each day to ask for, with its venue if the fixture list gives it."""
        period = [first + timedelta(n) for n in range((last - first).days + 1)]
        begun = self.unfinished.days()
        for month in sorted({day.replace(day=1) for day in period}):
            url = address("fixture", f"calyear={month.year}&calmonth={month:%m}")
            days = [day for day in period if day.replace(day=1) == month]
            try:
                venues = read_fixtures(url, self._get("fixture", url), month)
            except SiteDown:
                raise
            except GayauError as error:
                if month.month != _SUMMER_BREAK:
                    say(f"{error} Asking for each day of the month instead.")
                    yield from dict.fromkeys(days).items()
            else:
                yield from ((day, venues.get(day)) for day in days if day in venues or day in begun)

    def _meeting(self, day: date, venue: str | None) -> None:
        self.unfinished.begin(day)
        meeting = MeetingPages.walk(day, sorted(VENUES, key=lambda other: other != venue), self._result)
        self._refund(meeting, meeting.pages[0].key.venue if meeting.pages else venue or "")
        self._note("Void, abandoned or cancelled", day, meeting.not_run)
        self._note("Not yet final, and left for next time", day, meeting.not_final, again=True)
        self._note("The site lists, but shows no result for", day, meeting.not_shown, again=True)
        if venue and not (meeting.pages or meeting.not_run or meeting.not_final or day in self._open):
            self.lacking.setdefault("The site lists, but shows no result for", []).append(str(day))
            self._try_again(day)
        for kind, what in _EXTRAS.items():
            lacking = [page.key.race_no for page in meeting.pages if not (page.void or self._has(kind, page))]
            self._note(f"The site has no {what} for", day, lacking, again=True)
        if day not in self._open and day < self.unfinished.today:
            self.finished.append(day)

    def _refund(self, meeting: MeetingPages, venue: str) -> None:
        """Keep the races that were not run, and whose pages do not say which race they are."""
        for race_no in sorted({*meeting.not_run} - {page.key.race_no for page in meeting.pages}):
            key = Key(meeting.day, venue, race_no)
            url = race_address(RESULT, key)
            self.pages[url] = abandoned(url, key, set())

    def _result(self, key: Key) -> RacePage | None:
        return self._page(RESULT, key)

    def _has(self, kind: str, result: RacePage) -> bool:
        with suppress(NotFinal, NotRun):
            try:
                return self._page(kind, result.key) is not None
            except Skipped:
                return True
        return False

    def _page(self, kind: str, key: Key) -> RacePage | None:
        url, name = race_address(kind, key), f"{kind}-{key.race_no}.html"
        kept = self.unfinished.kept(key.date, name)
        with self._skipping(url, key.date):
            content = kept or self._get(kind, url)
            page = checked(kind, key, content)
            # Dividends are the last thing that the Club adds to a result.
            unpaid = page and kind == RESULT and not page.void and "dividend" not in page.sheets[-1].headers
            if unpaid and key.date >= self.unfinished.today:
                raise NotFinal(url)
        if page:
            self.pages[url] = page
            if not kept:
                self.unfinished.keep(key.date, name, content)
        return page

    @contextmanager
    def _skipping(self, url: str, day: date) -> Iterator[None]:
        try:
            yield
        except (NotFinal, NotRun, SiteDown):
            raise
        except GayauError as error:
            self.skipped[url] = error.brief
            self._open.add(day)
            raise Skipped from error

    def _get(self, kind: str, url: str) -> bytes:
        # One wait for a kind of page to come back is enough.
        self.client.attempts = 1 if kind in self._failing else ATTEMPTS
        try:
            content = self.client.get(url)
        except Unreachable as error:
            self._failing.add(kind)
            self._failures_left -= 1
            if error.status == HTTPStatus.TOO_MANY_REQUESTS or not self._failures_left:
                raise SiteDown(str(error)) from error
            raise
        self._failing.discard(kind)
        self._failures_left = _MOST_FAILURES
        return content

    def _note(self, remark: str, day: date, races: list[int], again: bool = False) -> None:
        if races:
            numbers = ", ".join(map(str, races))
            self.lacking.setdefault(remark, []).append(f"{day} race{'s' * (len(races) > 1)} {numbers}")
            if again:
                self._try_again(day)

    def _try_again(self, day: date) -> None:
        if self.unfinished.today - day < _PATIENCE:
            self._open.add(day)
