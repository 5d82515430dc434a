"""The tables that everything else is read from: their columns, their types and the field's codes."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import pandas as pd

DATE, TEXT, WHOLE, REAL = "datetime64[us]", "str", "int64", "float64"

RACE_KEY = ["date", "race_no", "venue"]
"""What identifies a race, in the order that races are replayed. An unknown venue is the empty string."""

SECTIONS = [f"section_{n}" for n in range(1, 7)]

_KEY = {"date": DATE, "race_no": WHOLE, "venue": TEXT}
COLUMNS: dict[str, dict[str, str]] = {
    "races": {
        **_KEY,
        "race_class": TEXT,
        "rating_band": TEXT,
        "distance": REAL,
        "surface": TEXT,
        "rail": TEXT,
        "going": TEXT,
        "prize": REAL,
    },
    "runners": {
        **_KEY,
        "number": WHOLE,
        "horse_id": TEXT,
        "horse": TEXT,
        "jockey": TEXT,
        "trainer": TEXT,
        "draw": REAL,
        "carried_weight": REAL,
        "body_weight": REAL,
        "gear": TEXT,
        "preoff_odds": REAL,
        "win_odds": REAL,
        "status": TEXT,
        "position": REAL,
        "lengths_behind": REAL,
        "finish_time": REAL,
        "running_positions": TEXT,
        **dict.fromkeys(SECTIONS, REAL),
        "comment": TEXT,
    },
    "dividends": {**_KEY, "pool": TEXT, "combination": TEXT, "dividend": REAL},
    "odds": {**_KEY, "pool": TEXT, "combination": TEXT, "odds": REAL},
}
KEYS = {
    "races": RACE_KEY,
    "runners": [*RACE_KEY, "number"],
    "dividends": [*RACE_KEY, "pool", "combination"],
    "odds": [*RACE_KEY, "pool", "combination"],
}

AFTER_THE_OFF = [
    "status",
    "position",
    "lengths_behind",
    "finish_time",
    "running_positions",
    *SECTIONS,
    "comment",
]
"""Runners' columns that are known only once the race is run."""

FINISHED = "finished"
VOID = "VOID"
WITHDRAWN = ("WV", "WV-A", "WX", "WX-A", "WXNR", VOID)
"""Refunded, and not part of the field."""
NON_FINISHERS = ("PU", "UR", "FE", "DNF", "TNP", "DISQ")
"""Started and lost."""

DIVIDEND_STAKE = 10
"""A dividend is what a ticket of this many dollars returned, stake included."""

SIMULATED_ID = "SIM_"
"""Every simulated horse's id starts with this, so simulated races are known wherever they are copied."""


class Pool(NamedTuple):
    """A ticket names `picks` runners, which must be among the first `places`, in order if `ordered`."""

    picks: int
    places: int
    ordered: bool


POOLS = {
    "win": Pool(1, 1, False),
    "place": Pool(1, 3, False),
    "quinella": Pool(2, 2, False),
    "quinella_place": Pool(2, 3, False),
    "forecast": Pool(2, 2, True),
    "trio": Pool(3, 3, False),
    "tierce": Pool(3, 3, True),
    "first4": Pool(4, 4, False),
    "quartet": Pool(4, 4, True),
}


@dataclass(frozen=True, eq=False)
class Tables:
    """Races, runners, dividends and pools' pre-off odds. Columns beyond `COLUMNS` are the user's own."""

    races: pd.DataFrame
    runners: pd.DataFrame
    dividends: pd.DataFrame
    odds: pd.DataFrame

    @classmethod
    def of(cls, **frames: pd.DataFrame) -> "Tables":
        """Tables from frames of valid values, adding absent tables and columns as empty ones."""
        return cls(**{name: conform(name, frames.get(name, pd.DataFrame())) for name in COLUMNS})

    def __iter__(self) -> Iterator[tuple[str, pd.DataFrame]]:
        return ((name, getattr(self, name)) for name in COLUMNS)


def race_name(day: date, race_no: int, venue: str) -> str:
    """A race as messages and reports name it, from its key: `2024-07-14 ST race 3`."""
    return " ".join(filter(None, [f"{day:%Y-%m-%d}", venue, f"race {race_no}"]))


def conform(table: str, frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with all of the table's columns, in their order and types, followed by any others."""
    types = COLUMNS[table]
    frame = frame.reindex(columns=[*types, *(name for name in frame.columns if name not in types)])
    return frame.astype(types).fillna({"venue": ""}).reset_index(drop=True)
