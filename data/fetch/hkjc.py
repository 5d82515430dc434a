"""Fetching result pages and race cards from the HKJC's site."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, timezone
from pathlib import Path

from gayau.data.readers.hong_kong.pages import VENUES, Page, read_page
from gayau.support.disk import replacing
from gayau.support.progress import track
from gayau.support.web import Client

_SITE = "https://racing.hkjc.com"
_HONG_KONG = timezone(timedelta(hours=8))


def today() -> date:
    return datetime.now(_HONG_KONG).date()


@dataclass
class Site:
    client: Client
    kind: str = "localresults"
    """Or 'racecard'."""
    journal: Path | None = None
    """A folder that keeps each page as it arrives, so that an interrupted fetch asks for none twice."""
    meeting_days: set[date] = field(default_factory=set)
    """As the last page listed them."""
    missing: list[str] = field(default_factory=list)
    """Races that a meeting lists, but whose own page was abandoned, empty or another race's."""

    def meetings(self, start: date, end: date) -> Iterator[list[Page]]:
        days = [start + timedelta(n) for n in range((end - start).days + 1)]
        for day in track(days, f"Fetching {start} to {end}"):
            listed = self.meeting_days
            if day in listed or not (listed and min(listed) < day < max(listed)):
                yield self.meeting(day)

    def meeting(self, day: date) -> list[Page]:
        """The day's races. The site may answer with another race or day, so each page is checked."""
        for venue in VENUES:
            first = self._page(day, venue, 1)
            if first and first.day == day:
                break
        else:
            return []
        pages = [first]
        for race_no in sorted(first.other_races):
            page = self._page(day, first.venue, race_no)
            if page and (page.day, page.venue, page.race_no) == (day, first.venue, race_no):
                pages.append(page)
            elif kept := self._kept(day, first.venue, race_no):
                kept.unlink(missing_ok=True)
        shown = {page.race_no for page in pages if page.sheets}
        self.missing += [f"{day} race {n}" for n in sorted({first.race_no or 1, *first.other_races} - shown)]
        return pages

    def finish(self) -> None:
        if self.journal:
            shutil.rmtree(self.journal, ignore_errors=True)

    def _page(self, day: date, venue: str, race_no: int) -> Page | None:
        url, kept = self._url(day, venue, race_no), self._kept(day, venue, race_no)
        fresh = not (kept and kept.exists())
        content = kept.read_bytes() if kept and not fresh else self.client.get(url)
        page = read_page(url, content)
        if page and page.is_card != (self.kind == "racecard"):
            return None
        # Today's pages are still changing.
        if kept and fresh and day < today():
            with replacing(kept) as file:
                file.write(content)
        if page and page.meeting_days:
            self.meeting_days = page.meeting_days
        return page

    def _url(self, day: date, venue: str, race_no: int) -> str:
        site = os.environ.get("GAYAU_HKJC_URL", _SITE).rstrip("/")
        query = f"racedate={day:%Y/%m/%d}&Racecourse={venue}&RaceNo={race_no}"
        return f"{site}/en-us/local/information/{self.kind}?{query}"

    def _kept(self, day: date, venue: str, race_no: int) -> Path | None:
        return self.journal and self.journal / f"{day}-{venue}-{race_no}.html"
