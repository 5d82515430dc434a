"""Britain and Ireland's published formats."""

from gayau.data.circuits.britain import racing_post
from gayau.data.circuits.circuit import Circuit
from gayau.data.importing.readers.formats import Format, has_headers
from gayau.data.importing.readers.published_table import each_table

_CREDIT = "The results are the Racing Post's, and have no open licence."
_convert = each_table(racing_post.read, racing_post.HEADERS)

RACING_DATA = Format(
    "RacingData's Racing Post results",
    4,
    f"{_CREDIT} Collected by LeeSanderson/RacingData.",
    "britain",
    has_headers({"coursename", "off", "racecardnumber"}, {"course_name", "off", "race_card_number"}),
    convert=_convert,
)
RPSCRAPE = Format(
    "rpscrape's Racing Post results",
    5,
    _CREDIT,
    "britain",
    has_headers(
        *({"date", "course", "off", "horse", mark} for mark in ("ovr_btn", "rpr", "sex_rest", "dist_f"))
    ),
    convert=_convert,
)

CIRCUIT = Circuit(formats=(RACING_DATA, RPSCRAPE))
