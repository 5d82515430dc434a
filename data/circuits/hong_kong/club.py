"""What all of Hong Kong's formats share."""

from typing import Any

from gayau.data.importing.cells import conditions
from gayau.data.importing.readers.formats import Format
from gayau.data.importing.sheets.sheet import Sheet

VENUES = ("ST", "HV")
CLUB = "The results are the Hong Kong Jockey Club's, and have no open licence."


def club_format(name: str, rank: int, collector: str | None = None, **how: Any) -> Format:
    credit = f"{CLUB} Collected by {collector}." if collector else CLUB
    return Format(name, rank, credit, "hong-kong", **how)


def handicaps(sheet: Sheet) -> dict[str, Any]:
    """The `handicap` column for `Sheet.having`, if the sheet gives the Club's titles of its races."""
    if "race_name" not in sheet.headers:
        return {}
    return {"handicap": sheet.numbers("race_name", conditions.titled_handicap)}
