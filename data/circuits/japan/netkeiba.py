"""netkeiba's result pages and cards, as the tables that `tables.py` reads."""

import re

import lxml.etree
from lxml.etree import _Element as Element

from gayau.data.circuits.japan.spellings import narrow
from gayau.data.importing.sheets.encoding import UTF8, as_utf8
from gayau.data.importing.sheets.sheet import Sheet
from gayau.support.errors import NotATable, damaged

_DAY = r"(\d{4}年\d\d?月\d\d?日)"
_LINKED = {"horse_id": "馬名", "jockey_id": "騎手", "trainer_id": "調教師"}
_ENTERED = ["枠番", "馬番", "馬名", "性齢", "斤量", "騎手", "調教師", "馬体重", "単勝"]
_RESULT = ["着順", "タイム", "着差", "通過", "上り"]
_RACE = ["date", "venue", "race_no", "race_name", "conditions", "course", "going", "off_time"]
_ID = re.compile(r"/(?:horse|jockey|trainer)/(?:result/)?(?:recent/)?(\w+)")
_GRADES = {"1": "GI", "2": "GII", "3": "GIII", "4": "重賞", "10": "GI", "11": "GII", "12": "GIII", "15": "L"}
"""A card shows the grade only as a numbered icon."""


def read_result(name: str, content: bytes) -> list[Sheet]:
    """The runners and the payouts on db.netkeiba.com/race/ID."""
    # Much of a page lies before its heading or after its payouts, and is not worth parsing.
    start = content.rfind(b"<", 0, max(content.find(b'"racedata'), 0))
    paid_from = content.find(b'"pay_block"')
    end = content.find(b"</dl>", paid_from) if paid_from > 0 else -1
    page = _parsed(name, content, slice(max(start, 0), end))
    rows = [_cells(row) for row in page.xpath(_within("table", "race_table_01", "tr"))]
    if len(rows) < 2:
        raise NotATable(f"{name} holds no result.")
    meeting = _words(page, _within("p", "smalltxt", "."))
    when = _needed(name, _DAY + r" ?(\S+) ?(.*)", meeting, "the date and the meeting")
    number = _needed(name, r"\d+", _words(page, _within("dl", "racedata", "dt")), "the race number")
    line = narrow(_words(page, _within("dl", "racedata", "span")))
    title = _words(page, _within("dl", "racedata", "h1"))
    race = [when[1], when[2], number[0], title, when[3], line.partition("/")[0], *_going_and_off(line)]

    headers = [narrow(_text(cell)) for cell in rows[0]]
    if not {*_ENTERED, "着順"} <= set(headers) or any(len(row) != len(headers) for row in rows):
        raise damaged(name, "its table of runners is not laid out as netkeiba's")
    runners = [dict(zip(headers, row, strict=True)) for row in rows[1:]]

    paid = []
    for row in page.xpath(_within("dl", "pay_block", "tr")):
        pool, combinations, payouts = (_lines(cell) for cell in [*_cells(row), row, row][:3])
        if len(combinations) != len(payouts):
            raise damaged(name, "its payouts do not match their combinations")
        paid += [[*race[:3], *pool[:1], *ticket] for ticket in zip(combinations, payouts, strict=True)]
    payouts_sheet = Sheet.of_records(name, [*_RACE[:3], "pool", "combination", "payout"], paid)
    return [_runners(name, race, runners, _ENTERED + _RESULT), *[payouts_sheet] * bool(paid)]


def read_card(name: str, content: bytes) -> list[Sheet]:
    """The runners on race.netkeiba.com/race/shutuba.html."""
    page = _parsed(name, content)
    title = _words(page, "//title")
    when = _needed(name, _DAY + r" ?(\D+)(\d+)R", title, "the date, the venue and the race number")
    line = narrow(_words(page, _within("div", "RaceData01", ".")))
    course = _needed(name, r"[芝ダ障]\D*\d+m", line, "the distance")
    icons = re.findall(r"Icon_GradeType(\d+)", " ".join(page.xpath(_within("*", "RaceName", "span/@class"))))
    grade = "".join(f"({_GRADES[icon]})" for icon in icons if icon in _GRADES)
    terms = _words(page, _within("div", "RaceData02", ".")).partition("本賞金")[0]
    race = [*when.groups(), title.partition("|")[0] + grade, terms, course[0], *_going_and_off(line)]

    # Until betting opens the page shows its own guess at the odds.
    guessed = "予想" in _words(page, "//*[@id='odds_title']")
    shown = ["枠番", "馬番", "印", *_ENTERED[2:-1], *["単勝"] * (not guessed)]
    rows = page.xpath(_within("table", "ShutubaTable", "tr[contains(@class, 'HorseList')]"))
    lxml.etree.strip_elements(page, "select", with_tail=False)
    runners = [dict(zip(shown, _cells(row), strict=False)) for row in rows]
    if not (runners and all("馬名" in runner and _text(runner["馬番"]) for runner in runners)):
        raise NotATable(f"{name} gives its horses no numbers. Save the card again once they are drawn.")
    return [_runners(name, race, runners, [*_ENTERED, "印"])]


def _parsed(name: str, content: bytes, part: slice = slice(None)) -> Element:
    # Half a page still parses, to half a field or half a payout.
    if b"<html" in content[:4096].lower() and b"</html>" not in content and b"</HTML>" not in content:
        raise damaged(name, "the page has no end")
    parser = lxml.etree.HTMLParser(encoding="utf-8", remove_comments=True)
    return lxml.etree.fromstring(_as_utf8(name, content[part]), parser)


def _as_utf8(name: str, content: bytes) -> bytes:
    """The pages are published in EUC-JP, and say so even when a scraper has saved them as UTF-8."""
    try:
        return as_utf8(name, content, UTF8)
    except NotATable:
        # A few owners' names hold characters that are not in the standard.
        return content.decode("euc_jis_2004", "replace").encode()


def _runners(name: str, race: list[str], runners: list[dict[str, Element]], headers: list[str]) -> Sheet:
    records = [
        [
            *race,
            *(_text(cells[header]) if header in cells else None for header in headers),
            *(_linked(cells[header]) if header in cells else None for header in _LINKED.values()),
        ]
        for cells in runners
    ]
    return Sheet.of_records(name, [*_RACE, *headers, *_LINKED], records)


def _going_and_off(line: str) -> list[str]:
    """From '芝右2000m/天候:晴/芝:良/発走:15:25'. A race over both surfaces gives the turf's going first."""
    going, off = re.search(r":(良|稍|重|不)", line), re.search(r"\d\d?:\d\d", line)
    return [going[1] if going else "", off[0] if off else ""]


def _linked(cell: Element) -> str | None:
    links = (_ID.search(link.get("href", "")) for link in cell.iter("a"))
    return next((link[1] for link in links if link), None)


def _cells(row: Element) -> list[Element]:
    """Some cells are wrapped in elements of netkeiba's own."""
    return list(row.iter("th", "td"))


def _within(tag: str, kind: str, path: str) -> str:
    return f"/descendant::{tag}[contains(@class, '{kind}')][1]//{path}"


def _words(page: Element, path: str) -> str:
    return " ".join(page.xpath(f"string({path})").split())


def _text(element: Element) -> str:
    return " ".join(("".join(element.itertext()) if len(element) else element.text or "").split())


def _lines(element: Element) -> list[str]:
    return [line.strip() for line in element.itertext() if line.strip()]


def _needed(name: str, pattern: str, text: str, what: str) -> re.Match[str]:
    if found := re.search(pattern, text):
        return found
    raise damaged(name, f"{what} cannot be found in it")
