"""The format of the Club's own pages, and what all of Hong Kong's formats share."""

from typing import Any

from gayau.data.importing.cells import conditions
from gayau.data.importing.readers.formats import CARDS, Format, Sheets
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.rules import load_rules
from gayau.support.errors import NotATable

NAME = "hong-kong"
VENUES = load_rules(NAME).venues
CREDIT = "The results are the Hong Kong Jockey Club's, and have no open licence."


def club_format(name: str, rank: int, collector: str | None = None, **options: Any) -> Format:
    """Return a format of Hong Kong's results, credited to the Club and to whoever collected them."""
    credit = f"{CREDIT} Collected by {collector}." if collector else CREDIT
    return Format(name, rank, credit, NAME, **options)


def handicaps(sheet: Sheet) -> dict[str, Any]:
    """Return the `handicap` column for `Sheet.having`, if the sheet has the Club's titles of its races."""
    if "race_name" not in sheet.headers:
        return {}
    return {"handicap": sheet.numbers("race_name", conditions.titled_handicap)}


def banded_handicap(description: str) -> int | None:
    """Return 1 if a race's description has a rating band, and otherwise None.

    All 6,606 races with a band in the Club's results of 2016 to 2024 are named as handicaps.
    """
    return 1 if conditions.rating_band(description) else None


def _read_page(name: str, content: bytes) -> Sheets:
    from gayau.data.circuits.hong_kong.pages import CARD, read_page

    page = read_page(name, content)
    if not page:
        raise NotATable(f"{name} shows no race that was run in Hong Kong.")
    return [(CARDS if page.kind == CARD else PAGES, sheet) for sheet in page.sheets]


PAGES = club_format(
    "HKJC result pages", 5, signature=b"localResults|raceCard|corunning|displaysectionaltime", read=_read_page
)
