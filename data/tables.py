"""The schema of the five tables: their columns and types, the status codes and the shapes of the pools."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa

from gayau.support.notebook import Displayed

DATE, TEXT, WHOLE, REAL = "datetime64[us]", "str", "int64", "float64"

RACE_KEY = ["date", "race_no", "venue"]
"""The columns that identify a race. An unknown venue is the empty string."""

SECTIONS = [f"section_{n}" for n in range(1, 7)]
CORNER_WIDTHS = [f"corner_width_{n}" for n in range(1, 5)]
"""How wide a runner was at each numbered corner: 1 on the rail or alone, 2 outside one rival, and so on."""
CORNER_LENGTHS = [f"corner_lengths_{n}" for n in range(1, 5)]
"""About how many lengths a runner was behind the leader at each numbered corner."""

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
        "off_time": DATE,
        "direction": TEXT,
        "jumps": REAL,
        "handicap": REAL,
        "places": REAL,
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
        "rating": REAL,
        "age": REAL,
        "sex": TEXT,
        "country": TEXT,
        "sire": TEXT,
        "dam_sire": TEXT,
        "bracket": REAL,
        "stable": TEXT,
        "preoff_odds": REAL,
        "win_odds": REAL,
        "status": TEXT,
        "position": REAL,
        "lengths_behind": REAL,
        "finish_time": REAL,
        "running_positions": TEXT,
        **dict.fromkeys(SECTIONS, REAL),
        "last_600": REAL,
        **dict.fromkeys([*CORNER_WIDTHS, *CORNER_LENGTHS], REAL),
        "comment": TEXT,
        "placed": REAL,
        "place_odds": REAL,
        "win_volume": REAL,
        "place_volume": REAL,
    },
    "dividends": {**_KEY, "pool": TEXT, "combination": TEXT, "dividend": REAL, "legs": TEXT},
    "odds": {**_KEY, "read_at": DATE, "pool": TEXT, "combination": TEXT, "odds": REAL},
    "pool_sizes": {**_KEY, "read_at": DATE, "pool": TEXT, "size": REAL},
}
"""Weights are in pounds, distances in metres, and times of day local to the circuit."""
KEYS = {
    "races": RACE_KEY,
    "runners": [*RACE_KEY, "number"],
    "dividends": [*RACE_KEY, "pool", "combination"],
    "odds": [*RACE_KEY, "read_at", "pool", "combination"],
    "pool_sizes": [*RACE_KEY, "read_at", "pool"],
}
DERIVED = ["season", "state", "sound_preoff", "made_up"]
"""The columns that a history adds to its races."""

AFTER_THE_OFF = [
    "status",
    "position",
    "lengths_behind",
    "finish_time",
    "running_positions",
    *SECTIONS,
    "last_600",
    *CORNER_WIDTHS,
    *CORNER_LENGTHS,
    "comment",
    "placed",
    "place_odds",
    "win_volume",
    "place_volume",
]
"""Runners' columns that are known only once the race is run."""

FINISHED = "finished"
VOID = "VOID"
WITHDRAWN = ("WV", "WV-A", "WX", "WX-A", "WXNR", VOID)
"""The statuses of runners that are refunded and are not part of the field."""
LATE_WITHDRAWALS = ("WV-A", "WX-A", "WXNR", VOID)
"""Those of them that come after weighing out, and so after the meeting's earlier races are off."""
NON_FINISHERS = ("PU", "UR", "FE", "DNF", "TNP", "DISQ")
"""The statuses of runners that started and lost without a placing."""

REFUND = "REFUND"
"""The combination of the one row, with no dividend, that a refunded pool has among the dividends.

A refund of Win says that the race was void or abandoned.
"""

ANY_RUNNERS = "F"
"""Stands for a whole leg of a dividend's combination, if any selection there was paid."""

DIVIDEND_STAKE = 10
"""A dividend is what a ticket of this stake returned, stake included."""

SIMULATED_ID = "SIM_"
"""Every simulated horse's id starts with this, so simulated races are known wherever they are copied."""

ODDS_CAP = 99
"""Some sources show all longer odds as this."""


@dataclass(frozen=True)
class PoolShape:
    """The shape of a bet: it names `picks` runners, which must be among the first `places`."""

    picks: int
    places: int
    ordered: bool = False
    """The runners must finish in the order named."""
    by_bracket: bool = False
    """The bet names brackets instead of runners, and may name one twice."""
    at_win_odds: bool = False
    """The bet is paid from the final Win odds, and has no dividends of its own."""
    against: bool = False
    """The bet wins when its runner loses."""
    first: int = 1
    """The best placing that counts."""

    @property
    def depth(self) -> int:
        """The number of placings that count."""
        return self.places - self.first + 1


POOLS = {
    "win": PoolShape(1, 1),
    "place": PoolShape(1, 3),
    "quinella": PoolShape(2, 2),
    "quinella_place": PoolShape(2, 3),
    "forecast": PoolShape(2, 2, ordered=True),
    "trio": PoolShape(3, 3),
    "tierce": PoolShape(3, 3, ordered=True),
    "first4": PoolShape(4, 4),
    "quartet": PoolShape(4, 4, ordered=True),
    "bracket_quinella": PoolShape(2, 2, by_bracket=True),
    "each_way": PoolShape(1, 3, at_win_odds=True),
    "lay": PoolShape(1, 1, at_win_odds=True, against=True),
}
BY_BRACKET = [name for name, pool in POOLS.items() if pool.by_bracket]
"""The pools whose combinations do not name runners."""

MULTI_RACE_POOLS = ("double", "treble", "double_trio", "triple_trio", "six_up", "all_up")
"""The well-known pools over several races. A circuit's rules describe these, and may name any others."""
ANY_LEG = "any"
LEG_SHAPES = {
    **{name: POOLS[name] for name in ("win", "quinella", "trio")},
    "first_two": PoolShape(1, 2),
    "second": PoolShape(1, 2, first=2),
    ANY_LEG: PoolShape(0, 0),
}
"""What the selection in one leg of a pool over several races may have to do."""


@dataclass(frozen=True, eq=False)
class Tables(Displayed):
    """Races, runners, dividends, odds and pool sizes. Columns beyond `COLUMNS` are the user's own."""

    races: pd.DataFrame
    runners: pd.DataFrame
    dividends: pd.DataFrame
    odds: pd.DataFrame
    pool_sizes: pd.DataFrame

    @classmethod
    def of(cls, **frames: pd.DataFrame) -> "Tables":
        """Build tables from frames of valid values, adding absent tables and columns as empty ones."""
        return cls(**{name: conform(name, frames.get(name, pd.DataFrame())) for name in COLUMNS})

    def __iter__(self) -> Iterator[tuple[str, pd.DataFrame]]:
        return ((name, getattr(self, name)) for name in COLUMNS)


def race_name(day: date, race_no: int, venue: str) -> str:
    """Format a race's key for messages and reports, as in `2024-07-14 ST race 3`."""
    return " ".join(filter(None, [f"{day:%Y-%m-%d}", venue, f"race {race_no}"]))


def conform(table: str, frame: pd.DataFrame) -> pd.DataFrame:
    """Return the frame with all of the table's columns, in their order and types, followed by any others."""
    frame = with_columns(frame.reset_index(drop=True), COLUMNS[table])
    return frame.fillna({"venue": ""}) if frame["venue"].hasnans else frame


def by_race(table: str) -> dict[str, str]:
    """Return the table's column types with an integer `race` in place of the race's key."""
    return {"race": WHOLE} | {name: kind for name, kind in COLUMNS[table].items() if name not in RACE_KEY}


def with_columns(frame: pd.DataFrame, types: dict[str, str]) -> pd.DataFrame:
    """Return the frame with these columns first, in these types, and blank where it lacks them."""
    if list(zip(frame.columns, map(str, frame.dtypes), strict=True))[: len(types)] == list(types.items()):
        return frame.copy(deep=False)

    # Blank columns of one type share their memory, until pandas copies one that is written to.
    @cache
    def blank(kind: str) -> pd.Series:
        return pd.Series(pa.nulls(len(frame), pa.large_string()) if kind == TEXT else None, frame.index, kind)

    def column(name: str) -> pd.Series:
        return frame[name].astype(types[name]) if name in frame else blank(types[name])

    others = {name: values for name, values in frame.items() if name not in types}
    return pd.DataFrame({name: column(name) for name in types} | others, copy=False)


def single_race(dividends: pd.DataFrame) -> pd.DataFrame:
    """Return the dividends of the pools in `POOLS`. The others span races, and are listed under the last."""
    single = dividends["pool"].isin(POOLS)
    return dividends if single.all() else dividends[single]


def pool_index(pools: Iterable[str]) -> pd.Index:
    """Return all of `POOLS`, followed by those of these pools that span races."""
    return pd.Index([*POOLS, *sorted(set(pools).difference(POOLS))])


def pool_codes(prices: pd.DataFrame) -> np.ndarray:
    """Return the index in `pool_index` of each row's pool."""
    codes, pools = prices["pool"].factorize()
    return pool_index(pools).get_indexer(pools)[codes]
