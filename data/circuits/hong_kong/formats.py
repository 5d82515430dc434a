"""Hong Kong's published formats."""

from gayau.data.circuits.hong_kong import kaggle, meetings, records, scrapes
from gayau.data.circuits.hong_kong.club import club_format
from gayau.data.importing.readers.formats import CARDS, Sheets
from gayau.support.errors import NotATable


def _read_page(name: str, content: bytes) -> Sheets:
    from gayau.data.circuits.hong_kong.pages import CARD, read_page

    page = read_page(name, content)
    if not (page and page.sheets):
        raise NotATable(f"{name} shows no race that was run in Hong Kong.")
    return [(CARDS if page.kind == CARD else PAGES, sheet) for sheet in page.sheets]


PAGES = club_format(
    "HKJC result pages", 5, sign=b"localResults|raceCard|corunning|displaysectionaltime", read=_read_page
)

FORMATS = [PAGES, meetings.JSON, meetings.CHINESE, records.FORM, records.PROFILES]
FORMATS += [scrapes.WIDE, scrapes.SEASONS, kaggle.LANTANA, kaggle.GDALEY]
