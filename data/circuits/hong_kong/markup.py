"""Finding one's way in the markup of the HKJC's pages."""

import re
from datetime import date

import lxml.html
from lxml.etree import ParserError
from lxml.html import HtmlElement

from gayau.data.importing.cells import dates
from gayau.data.importing.cells.text import BadCell
from gayau.data.importing.sheets.encoding import as_utf8
from gayau.data.importing.sheets.headers import recognise
from gayau.support.errors import GayauError, NotATable, damaged

VENUE = re.compile("Sha Tin|Happy Valley|沙田|跑馬地")
RACE_NO = re.compile(r"(?:RACE|第) ?(\d+)", re.IGNORECASE)
DAY = re.compile(r"\d\d/\d\d/\d{4}")
NOTHING = re.compile("No information|沒有相關資料", re.IGNORECASE)
_OPENED, _CLOSED = re.compile(b"<(html|HTML)"), re.compile(b"</(html|HTML)>")


class NotUnderstood(GayauError):
    """The page is the Club's, but is not laid out as expected."""

    def __init__(self, name: str, lacking: str) -> None:
        super().__init__(f"{name} is not laid out as gayau expects: {lacking} cannot be found in it.")


def parse(name: str, content: bytes) -> HtmlElement:
    content = as_utf8(name, content)
    # Half a page still parses, to half a field or half a dividend.
    if _OPENED.search(content) and not _CLOSED.search(content):
        raise damaged(name, "the page has no end")
    try:
        parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True)
        document = lxml.html.document_fromstring(content, parser=parser)
    except ParserError as error:
        raise NotATable(f"{name} is empty.") from error
    for unseen in document.xpath("//script | //style"):
        unseen.drop_tree()
    return document


def within(page: HtmlElement, kind: str, path: str) -> list:
    """What the XPath finds in the page's first element of that class."""
    return [found for element in page.find_class(kind)[:1] for found in element.xpath(f".//{path}")]


def text(element: HtmlElement) -> str:
    return " ".join(" ".join(element.itertext()).split())


def first_text(page: HtmlElement, css_class: str, path: str) -> str:
    """Return the text of the first element that `within` finds, or "" if there is none."""
    return next(map(text, within(page, css_class, path)), "")


def search(name: str, pattern: re.Pattern[str], printed: str, what: str) -> re.Match[str]:
    if found := pattern.search(printed):
        return found
    raise NotUnderstood(name, what)


def day(name: str, printed: str) -> date:
    try:
        if found := dates.day(printed, ["dmy"]):
            return found
    except BadCell:
        pass
    raise NotUnderstood(name, "a valid date")


def runners(name: str, table: HtmlElement, needed: set[str]) -> list[dict[str, str]]:
    """The rows of a table of runners, by those of its columns that are known."""
    rows = table.xpath("./tr | ./*/tr")
    headers = [text(cell) for cell in rows[0]] if rows else []
    columns = recognise(headers)
    if len(rows) < 2 or not columns.keys() >= {"number", "horse", *needed}:
        raise NotUnderstood(name, "the table of runners")
    if any(len(row) != len(headers) for row in rows):
        raise NotUnderstood(name, "a cell for every heading in the table of runners")
    places = {column: headers.index(header) for column, header in sorted(columns.items())}
    records = []
    for row in rows[1:]:
        cells = {column: text(row[place]) for column, place in places.items()}
        records.append(cells | {"horse_id": horse_id(row) or cells.get("horse_id", "")})
    return records


def horse_id(row: HtmlElement) -> str:
    linked = re.search(r"horseid=(\w+)", " ".join(row.xpath(".//a/@href")), re.IGNORECASE)
    return linked[1] if linked else ""
