"""The HKJC's pages of one race, in English and Chinese: its card, result, sectional times and comments."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

import numpy as np
from lxml.html import HtmlElement

from gayau.data.circuits.markup import UnexpectedLayout, first_text, parse, search, text, within
from gayau.data.importing.cells import BadCell, conditions, dates, results
from gayau.data.importing.cells.numbers import ODDS
from gayau.data.importing.sheets.headers import recognise
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.tables import REFUND, SECTIONS, VOID
from gayau.support.errors import NotATable

CARD, RESULT, SECTIONAL_TIMES, COMMENTS = "racecard", "localresults", "displaysectionaltime", "corunning"
"""The kinds of page, as their URLs name them."""

_VENUES = {"Sha Tin": "ST", "沙田": "ST", "Happy Valley": "HV", "跑馬地": "HV"}
_VENUE = re.compile("|".join(_VENUES))
_RACE_NO = re.compile(r"(?:RACE|第) ?(\d+)", re.IGNORECASE)
_DAY = re.compile(r"\d\d/\d\d/\d{4}")
_NO_INFORMATION = re.compile("No information|沒有相關資料", re.IGNORECASE)
_NOT_RUN = re.compile(
    "(^|declared |been |is |was )(void|abandoned|cancelled)|宣[佈布](無效|取消|腰斬)|已取消",
    re.IGNORECASE,
)
_SOON = re.compile("released shortly|稍後公[佈布]", re.IGNORECASE)
_PROVISIONAL = re.compile("預計派彩|(provisional|estimated|expected) dividend", re.IGNORECASE)
_COMMENTS_LINK = re.compile(r"corunning\?Date=\d+&RaceNo=(\d+)", re.IGNORECASE)
_PROVISIONAL_RUNNERS = 4
"""Until a result is official, its page lists this many runners."""
_LEAST_WHOLE_OVERROUND = 1.15
"""A whole field's 1/odds never sum to under 1.17, so four runners that reach this are the whole field."""


class NotFinal(NotATable):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} shows a race whose result is not yet official. Save it again later.")


class NotRun(NotATable):
    """The page says that its race was not run, but not which race that is."""


class RaceKey(NamedTuple):
    date: date
    venue: str
    """Empty on the pages that only add to a result."""
    race_no: int


@dataclass(frozen=True, eq=False)
class RacePage:
    """A parsed page. Its key is the one that the page itself gives."""

    kind: str
    key: RaceKey
    sheets: list[Sheet]
    races: set[int] = field(default_factory=set)
    """The meeting's races that the page links to."""
    void: bool = False
    """Whether the race was void, abandoned or cancelled. Its bets are refunded."""


def abandoned_sheet(name: str, key: RaceKey) -> Sheet:
    """Return the result of a race that was not run, and whose page lists no runners."""
    return _sheet(name, key, [{"pool": "win", "combination": REFUND, "dividend": REFUND}])


def read_page(name: str, content: bytes) -> RacePage | None:
    """Return the page's race, or None if it says that there is none or shows an overseas one."""
    document = parse(name, content)
    readers = {"localResults": _result, "raceCard": _card, "corunning": _comments, "race_table": _sections}
    for kind, read in readers.items():
        for element in document.find_class(kind)[:1]:
            if kind == "race_table" or element.find(".//table") is not None:
                return read(name, element)
    printed = text(document)
    if _SOON.search(printed):
        raise NotFinal(name)
    if _NO_INFORMATION.search(printed):
        return None
    if _NOT_RUN.search(printed):
        raise NotRun(f"{name} shows a race that was not run.")
    raise NotATable(f"{name} is not one of the HKJC's result pages or race cards.")


def _result(name: str, page: HtmlElement) -> RacePage | None:
    # The stewards' report, further down, may use the same words of something else.
    notices = [text(block) for block in page.xpath(".//div[not(.//table or .//div or ancestor::table)]")]
    notices += [" ".join(loose.split()) for loose in page.xpath("./text() | ./p//text()")]
    tables = within(page, "performance", "table")
    if any(map(_PROVISIONAL.search, notices)) or (not tables and any(map(_SOON.search, notices))):
        raise NotFinal(name)
    void = any(map(_NOT_RUN.search, notices))
    rows = [cells for row in within(page, "race_tab", "tr") if any(cells := [text(cell) for cell in row])]
    # A cancelled race has no heading. Only the link to its comments gives its number.
    number = _COMMENTS_LINK.search(" ".join(page.xpath(".//a/@href"))) if void and not rows else None
    if not rows and void and not number:
        raise NotRun(f"{name} shows a race that was not run.")
    if not rows and any(map(_NO_INFORMATION.search, notices)):
        return None
    meeting = first_text(page, "raceMeeting_select", "span[1]")
    day = _day(name, search(name, _DAY, meeting, "the meeting's date")[0])
    if re.search(r"\bS\d\b", meeting) and not _VENUE.search(meeting):
        return None
    number = number or search(name, _RACE_NO, rows[0][0] if rows else "", "the race's heading")
    key = RaceKey(day, _VENUES[search(name, _VENUE, meeting, "the venue")[0]], int(number[1]))
    if void and not tables:
        return RacePage(RESULT, key, [abandoned_sheet(name, key)], _linked_races(page, key), void=True)
    if not (tables and len(rows) >= 4 and all(len(row) >= 3 for row in rows[1:3])):
        raise UnexpectedLayout(name, "the race's heading or its placings")
    facts = {"race_class": rows[1][0], "going": rows[1][2], "course": rows[2][2], "prize": rows[3][0]}
    facts |= _handicap(rows[2][0])
    race, runners = _sheet(name, key, [facts]), _runners(name, tables[0], {"position"})

    placings = {runner["position"] for runner in runners}
    if VOID in placings or (void and not ("win_odds" in runners[0] and any(map(results.position, placings)))):
        refunded = [runner | {"position": VOID} for runner in runners]
        return RacePage(RESULT, key, [race, _sheet(name, key, refunded)], _linked_races(page, key), void=True)
    sheets = [race, _check_official(name, _sheet(name, key, runners))]
    if paid := _dividends(page):
        sheets.append(_sheet(name, key, paid))
    return RacePage(RESULT, key, sheets, _linked_races(page, key))


def _check_official(name: str, runners: Sheet) -> Sheet:
    """Return the runners if the result is official. Unlike other cells, placings and odds must parse."""
    priced = "win_odds" in runners.headers
    overround = np.nansum(1 / runners.numbers("win_odds", ODDS)) if priced else 0
    placed = runners.text("position", results.status).notna().any()
    if not placed or (len(runners) <= _PROVISIONAL_RUNNERS and overround < _LEAST_WHOLE_OVERROUND):
        raise NotFinal(name)
    if not priced:
        raise UnexpectedLayout(name, "the odds in the table of runners")
    return runners


def _dividends(page: HtmlElement) -> list[dict[str, str]]:
    paid, pool = [], ""
    for row in within(page, "dividend_tab", "table[1]//tr[not(parent::thead)]"):
        cells = [text(cell) for cell in row]
        pool = cells[0] if len(cells) == 3 else pool
        if len(cells) in (2, 3):
            paid.append({"pool": pool, "combination": cells[-2], "dividend": cells[-1]})
    return paid


def _card(name: str, page: HtmlElement) -> RacePage:
    headings = [span for span in page.xpath(".//div/span") if _RACE_NO.match(text(span))]
    tables = page.find_class("starter")
    if not (headings and tables):
        raise UnexpectedLayout(name, "the race's heading or its runners")
    # The lines under the race's name give the day, place and time, the track, and the prize and class.
    lines = [" ".join((br.tail or "").split()) for br in headings[0].itersiblings("br")]
    when, track, terms = [*lines, "", "", ""][:3]
    venue = search(name, _VENUE, when, "the venue")
    number = search(name, _RACE_NO, text(headings[0]), "the race number")
    key = RaceKey(_day(name, when[: venue.start()]), _VENUES[venue[0]], int(number[1]))
    distance = search(name, re.compile(r"\d{3,4} ?[M米]"), track, "the distance")
    prize, off = re.search(r"\$[\d,]*\d", terms), re.search(r"\d\d?:\d\d", when)
    facts = {
        "off_time": off and off[0],
        "course": track[: distance.start()].strip(", "),
        "distance": distance[0],
        "going": track[distance.end() :].strip(", "),
        "prize": prize and prize[0],
        "rating_band": terms,
        "race_class": terms.rpartition(", ")[2],
        **_handicap(text(headings[0])),
    }
    sheets = [_sheet(name, key, [facts]), _sheet(name, key, _runners(name, tables[0], set()))]
    return RacePage(CARD, key, sheets, _linked_races(page, key))


def _sections(name: str, table: HtmlElement) -> RacePage:
    meeting = first_text(table.getroottree().getroot(), "search", "span[1]")
    day = _day(name, search(name, _DAY, meeting, "the meeting's date")[0])
    headings = " ".join(map(text, table.xpath("preceding-sibling::*")))
    key = RaceKey(day, "", int(search(name, _RACE_NO, headings, "the race's heading")[1]))
    runners = []
    for row in table.xpath("./tr | ./tbody/tr"):
        if len(row) < 4 + len(SECTIONS):
            continue
        # A cell's first paragraph is the horse's position, and its last the time.
        times = [" ".join(map(text, cell.xpath("./p[position() > 1][last()]"))) for cell in row[3:-1]]
        horse = {"number": text(row[1]), "horse": text(row[2]), "horse_id": _horse_id(row)}
        runners.append(horse | dict(zip(SECTIONS, times, strict=False)))
    if not any(runner[SECTIONS[0]] for runner in runners):
        raise UnexpectedLayout(name, "the table of sectional times")
    return RacePage(SECTIONAL_TIMES, key, [_sheet(name, key, runners)])


def _comments(name: str, page: HtmlElement) -> RacePage | None:
    tables = page.find_class("table_bd")
    if not tables and _NO_INFORMATION.search(text(page)):
        return None
    # The list of dates goes back only two seasons, but the link to the result is always there.
    links = " ".join(page.xpath(".//a/@href"))
    printed = re.search(r"racedate=(\d{4}/\d\d/\d\d)", links, re.IGNORECASE)
    day = _day(name, printed[1] if printed else " ".join(page.xpath(".//option[@selected]/text()")))
    number = search(name, _RACE_NO, " ".join(map(text, page.xpath(".//p"))), "the race's heading")
    if not tables:
        raise UnexpectedLayout(name, "the table of comments")
    # Its placings and jockeys only repeat the result's.
    columns = ("number", "horse", "horse_id", "gear", "comment")
    runners = [
        {column: row[column] for column in columns} for row in _runners(name, tables[0], {"gear", "comment"})
    ]
    key = RaceKey(day, "", int(number[1]))
    return RacePage(COMMENTS, key, [_sheet(name, key, runners)])


def _runners(name: str, table: HtmlElement, required: set[str]) -> list[dict[str, str]]:
    """Return the rows of a table of runners, with the columns that are recognised."""
    rows = table.xpath("./tr | ./*/tr")
    headers = [text(cell) for cell in rows[0]] if rows else []
    columns = recognise(headers)
    if len(rows) < 2 or not columns.keys() >= {"number", "horse", *required}:
        raise UnexpectedLayout(name, "the table of runners")
    if any(len(row) != len(headers) for row in rows):
        raise UnexpectedLayout(name, "a cell for every heading in the table of runners")
    positions = {column: headers.index(header) for column, header in sorted(columns.items())}
    records = []
    for row in rows[1:]:
        cells = {column: text(row[position]) for column, position in positions.items()}
        records.append(cells | {"horse_id": _horse_id(row) or cells.get("horse_id", "")})
    return records


def _horse_id(row: HtmlElement) -> str:
    linked = re.search(r"horseid=(\w+)", " ".join(row.xpath(".//a/@href")), re.IGNORECASE)
    return linked[1] if linked else ""


def _day(name: str, printed: str) -> date:
    with suppress(BadCell):
        if day := dates.parse_date(printed, ["dmy"]):
            return day
    raise UnexpectedLayout(name, "a valid date")


def _handicap(title: str) -> dict[str, str]:
    return {"handicap": str(int(conditions.titled_handicap(title)))} if title else {}


def _linked_races(page: HtmlElement, key: RaceKey) -> set[int]:
    links = " ".join(within(page, "top_races", "a/@href"))
    return set(map(int, re.findall(rf"Racecourse={key.venue}&RaceNo=(\d+)", links, re.IGNORECASE)))


def _sheet(name: str, key: RaceKey, rows: list[dict[str, Any]]) -> Sheet:
    return Sheet.of_records(name, [*RaceKey._fields, *rows[0]], [[*key, *row.values()] for row in rows])
