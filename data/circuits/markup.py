"""Helpers for the readers of HTML pages."""

import re

import lxml.html
from lxml.etree import ParserError
from lxml.html import HtmlElement

from gayau.data.importing.sheets.encoding import as_utf8
from gayau.support.errors import GayauError, NotATable, damaged


class UnexpectedLayout(GayauError):
    """The page is from a known site, but is not laid out as its reader expects."""

    kind = "missing_column"

    def __init__(self, name: str, missing: str) -> None:
        super().__init__(f"{name} is not laid out as gayau expects: {missing} cannot be found in it.")


def check_complete(name: str, content: bytes) -> None:
    """Refuse a truncated page, which would still parse, to half a field or half a dividend."""
    if re.search(b"<(html|HTML)", content) and not (b"</html>" in content or b"</HTML>" in content):
        raise damaged(name, "the page has no end")


def parse(name: str, content: bytes) -> HtmlElement:
    """Parse a complete page, without its scripts and styles."""
    content = as_utf8(name, content)
    check_complete(name, content)
    try:
        parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True)
        document = lxml.html.document_fromstring(content, parser=parser)
    except ParserError as error:
        raise NotATable(f"{name} is empty.") from error
    for invisible in document.xpath("//script | //style"):
        invisible.drop_tree()
    return document


def within(page: HtmlElement, css_class: str, path: str) -> list:
    """Return what the XPath finds in the page's first element of that class."""
    return [found for element in page.find_class(css_class)[:1] for found in element.xpath(f".//{path}")]


def text(element: HtmlElement) -> str:
    """Return an element's text, with single spaces between its words."""
    return " ".join(" ".join(element.itertext()).split())


def first_text(page: HtmlElement, css_class: str, path: str) -> str:
    """Return the text of the first element that `within` finds, or "" if there is none."""
    return next(map(text, within(page, css_class, path)), "")


def search(name: str, pattern: re.Pattern[str], printed: str, what: str) -> re.Match[str]:
    """Return the pattern's first match, or raise `UnexpectedLayout` to say that `what` is missing."""
    if found := pattern.search(printed):
        return found
    raise UnexpectedLayout(name, what)
