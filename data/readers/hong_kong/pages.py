"""The HKJC's result pages and race cards, in English and Chinese."""

import re
from dataclasses import dataclass
from datetime import date

import lxml.html
from lxml.etree import ParserError
from lxml.html import HtmlElement

from gayau.data.cells import conditions, dates, results
from gayau.data.cells.numbers import ODDS
from gayau.data.cells.text import BadCell
from gayau.data.sheets.files import decoded
from gayau.data.sheets.headers import recognise
from gayau.data.sheets.sheet import Sheet
from gayau.support.errors import Damaged, GayauError, NotATable

VENUES = ("ST", "HV")

_VENUE = "Sha Tin|Happy Valley|沙田|跑馬地"
_RACE_NO = re.compile(r"(?:RACE|第) ?(\d+)", re.IGNORECASE)
_DAY = re.compile(r"\d\d/\d\d/\d{4}")
_NOTHING = re.compile("No information|沒有相關資料", re.IGNORECASE)
_NOT_RUN = re.compile("abandoned|cancelled|void|取消|腰斬|無效", re.IGNORECASE)
_OPENED, _CLOSED = re.compile(b"<(html|HTML)"), re.compile(b"</(html|HTML)>")
_KEY = ["date", "venue", "race_no"]


class NotUnderstood(GayauError):
    """The page is the Club's, but is not laid out as expected."""

    def __init__(self, name: str, lacking: str) -> None:
        super().__init__(f"{name} is not laid out as gayau expects: {lacking} cannot be found in it.")


@dataclass(frozen=True, eq=False)
class Page:
    """One race, as the page itself names it."""

    day: date
    venue: str
    race_no: int
    is_card: bool
    sheets: list[Sheet]
    """Empty if the race was abandoned."""
    other_races: set[int]
    meeting_days: set[date]


def read_page(name: str, content: bytes) -> Page | None:
    """The page's race, or None if it says that there is none or shows an overseas one."""
    try:
        document = lxml.html.fromstring(decoded(name, content).encode(), parser=_parser())
    except ParserError as error:
        raise NotATable(f"{name} is empty.") from error
    for kind, read in (("localResults", _result), ("raceCard", _card)):
        for element in document.find_class(kind)[:1]:
            # Half a page still parses, to half a field or half a dividend.
            if _OPENED.search(content) and not _CLOSED.search(content):
                raise Damaged(name, "the page has no end")
            if element.find(".//table") is not None or not _NOTHING.search(_text(element)):
                try:
                    return read(name, element)
                except BadCell as error:
                    raise NotUnderstood(name, "a valid date") from error
    if _NOTHING.search(_text(document)):
        return None
    raise NotATable(f"{name} is not one of the HKJC's result pages or race cards.")


def _parser() -> lxml.html.HTMLParser:
    return lxml.html.HTMLParser(encoding="utf-8", remove_comments=True)


def _result(name: str, page: HtmlElement) -> Page | None:
    meeting = " ".join(_text(span) for span in page.xpath(_within("raceMeeting_select", "span[1]"))[:1])
    printed = _search(name, _DAY, meeting, "the meeting's date")
    if not (venue := re.search(_VENUE, meeting)):
        if re.search(r"\bS\d\b", meeting):
            return None
        raise NotUnderstood(name, "the venue")
    rows = [[_text(cell) for cell in row] for row in page.xpath(_within("race_tab", "tr"))]
    rows = [row for row in rows if any(row)]
    tables = page.xpath(_within("performance", "table"))
    number = _RACE_NO.search(rows[0][0]) if rows else None
    key = (dates.day(printed[0], ["dmy"]), conditions.venue(venue[0]), int(number[1]) if number else 0)
    if not tables and _NOT_RUN.search(_text(page)):
        return _page(page, key, False, [])
    if not (number and tables and len(rows) >= 4 and all(len(row) >= 3 for row in rows[1:3])):
        raise NotUnderstood(name, "the race's heading or its placings")
    facts = {"race_class": rows[1][0], "going": rows[1][2], "course": rows[2][2], "prize": rows[3][0]}
    runners = _runners(name, key, tables[0], ["position", "win_odds"])
    # Other cells may be left empty if they cannot be read. Without these two the page is not understood.
    runners.text("position", results.status)
    runners.numbers("win_odds", ODDS)
    sheets = [_race(name, key, facts), runners]

    paid, pool = [], ""
    for row in page.xpath(_within("dividend_tab", "table[1]//tr[not(parent::thead)]")):
        cells = [_text(cell) for cell in row]
        pool = cells[0] if len(cells) == 3 else pool
        if len(cells) in (2, 3):
            paid.append([*key, pool, *cells[-2:]])
    if paid:
        sheets.append(Sheet.of_records(name, [*_KEY, "pool", "combination", "dividend"], paid))
    return _page(page, key, False, sheets)


def _card(name: str, page: HtmlElement) -> Page:
    headings = [span for span in page.xpath(".//div/span") if _RACE_NO.match(_text(span))]
    tables = page.find_class("starter")
    if not (headings and tables):
        raise NotUnderstood(name, "the race's heading or its runners")
    # The lines under the race's name give the day and place, the track, and the prize and class.
    when, track, terms = [
        *(" ".join((br.tail or "").split()) for br in headings[0].itersiblings("br")),
        *[""] * 3,
    ][:3]
    venue = _search(name, re.compile(_VENUE), when, "the venue")
    number = _search(name, _RACE_NO, _text(headings[0]), "the race number")
    key = (dates.day(when[: venue.start()]), conditions.venue(venue[0]), int(number[1]))
    distance = _search(name, re.compile(r"\d{3,4} ?[M米]"), track, "the distance")
    prize = re.search(r"\$[\d,]*\d", terms)
    facts = {
        "course": track[: distance.start()].strip(", "),
        "distance": distance[0],
        "going": track[distance.end() :].strip(", "),
        "prize": prize and prize[0],
        "rating_band": terms,
        "race_class": terms.rpartition(", ")[2],
    }
    return _page(page, key, True, [_race(name, key, facts), _runners(name, key, tables[0], [])])


def _page(page: HtmlElement, key: tuple, is_card: bool, sheets: list[Sheet]) -> Page:
    links = " ".join(page.xpath(_within("top_races", "a/@href")))
    others = re.findall(rf"Racecourse={key[1]}&RaceNo=(\d+)", links, re.IGNORECASE)
    listed = _DAY.findall(" ".join(page.xpath(_within("raceMeeting_select", "option/@value"))))
    days = {day for printed in listed if (day := dates.day(printed, ["dmy"]))}
    day, venue, race_no = key
    return Page(day, venue, race_no, is_card, sheets, set(map(int, others)) - {race_no}, days)


def _race(name: str, key: tuple, facts: dict) -> Sheet:
    return Sheet.of_records(name, [*_KEY, *facts], [[*key, *facts.values()]])


def _runners(name: str, key: tuple, table: HtmlElement, needed: list[str]) -> Sheet:
    rows = table.xpath("./tr | ./*/tr")
    headers = [_text(cell) for cell in rows[0]] if rows else []
    columns = recognise(headers)
    if len(rows) < 2 or not columns.keys() >= {"number", "horse", *needed}:
        raise NotUnderstood(name, "the table of runners")
    records = []
    for row in rows[1:]:
        if len(row) != len(headers):
            raise NotUnderstood(name, "a cell for every heading in the table of runners")
        cells = {column: _text(row[headers.index(header)]) for column, header in sorted(columns.items())}
        if linked := re.search(r"horseid=(\w+)", " ".join(row.xpath(".//a/@href")), re.IGNORECASE):
            cells["horse_id"] = linked[1]
        cells.setdefault("horse_id", "")
        records.append([*key, *cells.values()])
    return Sheet.of_records(name, [*_KEY, *cells], records)


def _within(kind: str, path: str) -> str:
    return f"(.//*[contains(concat(' ', @class, ' '), ' {kind} ')])[1]//{path}"


def _text(element: HtmlElement) -> str:
    return " ".join(" ".join(element.itertext()).split())


def _search(name: str, pattern: re.Pattern[str], text: str, what: str) -> re.Match[str]:
    if found := pattern.search(text):
        return found
    raise NotUnderstood(name, what)
