"""The exchanges' published formats."""

from gayau.data.circuits.circuit import Circuit
from gayau.data.circuits.exchange import australia, daily
from gayau.data.importing.readers.formats import Format, has_headers
from gayau.data.importing.readers.published_table import each_table
from gayau.data.importing.sheets.sheet import Sheet

_CREDIT = "The prices are Betfair's, and have no open licence."
_daily_headers = has_headers(
    {"event_id", "menu_hint", "event_name", "event_dt", "selection_name", "win_lose", "bsp"}
)


def _is_daily(sheet: Sheet) -> bool:
    return _daily_headers(sheet) and "dwbfgreyhound" not in sheet.name.lower()


AUSTRALIA = Format(
    "Betfair Australia's monthly files",
    5,
    _CREDIT,
    "exchange",
    has_headers({"local_meeting_date", "track", "race_no", "tab_number", "selection_name"}),
    convert=each_table(australia.read, australia.HEADERS),
)
DAILY = Format(
    "Betfair's daily price files",
    4,
    _CREDIT,
    "exchange",
    _is_daily,
    convert=each_table(daily.read, daily.HEADERS),
)

CIRCUIT = Circuit(formats=(AUSTRALIA, DAILY))
