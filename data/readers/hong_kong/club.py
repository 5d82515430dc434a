"""What all of Hong Kong's formats share."""

from typing import Any

from gayau.data.readers.formats import Format

VENUES = ("ST", "HV")
CLUB = "The results are the Hong Kong Jockey Club's, and have no open licence."


def club_format(name: str, rank: int, collector: str | None = None, **how: Any) -> Format:
    credit = f"{CLUB} Collected by {collector}." if collector else CLUB
    return Format(name, rank, credit, "hong-kong", **how)
