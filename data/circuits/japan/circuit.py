"""Japan's published formats."""

from functools import partial

from gayau.data.circuits.circuit import Circuit
from gayau.data.circuits.japan import tables
from gayau.data.importing.cells.text import spelling
from gayau.data.importing.readers.formats import CARDS as ANY_CARDS
from gayau.data.importing.readers.formats import Format, Sheets, marked
from gayau.data.importing.sheets.sheet import Sheet

_japanese = partial(
    Format,
    credit="The results are the Japan Racing Association's, published by netkeiba, and have no open licence.",
    circuit="japan",
    convert=tables.convert,
)
_scraped = marked({"umaban", "kinryo"}, {"umaban", "sex_age"}, {"umaban", "waku", "horse_name"})


def _is_scraped(sheet: Sheet) -> bool:
    return _scraped(sheet) or tables.is_payouts(sheet)


def _is_headed(sheet: Sheet) -> bool:
    """Hong Kong's pages share some of these words, and a file of odds has only the first."""
    headers = set(map(spelling, sheet.headers))
    return "馬番" in headers and bool(headers & {"着順", "斤量", "性齢", "枠番", "枠"})


def _read_result(name: str, content: bytes) -> Sheets:
    from gayau.data.circuits.japan.netkeiba import read_result

    return [(PAGES, sheet) for sheet in read_result(name, content)]


def _read_card(name: str, content: bytes) -> Sheets:
    from gayau.data.circuits.japan.netkeiba import read_card

    return [(CARDS, sheet) for sheet in read_card(name, content)]


PAGES = _japanese("netkeiba's result pages", 5, sign=rb"class=.racedata", read=_read_result)
CARDS = _japanese("netkeiba's cards", ANY_CARDS.rank, sign=rb"RaceTable01 ShutubaTable", read=_read_card)
TABLES = _japanese("netkeiba's tables", 4, is_table=_is_scraped)
HEADED = _japanese("tables with Japanese headers", 3, is_table=_is_headed, hand_made=True)

CIRCUIT = Circuit(formats=(PAGES, CARDS, TABLES, HEADED))
