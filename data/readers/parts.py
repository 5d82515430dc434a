"""What readers give: parts of the tables, each from a known kind of source."""

import re
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from datetime import timedelta

import numpy as np
import pandas as pd

from gayau.data.cells import times
from gayau.data.cells.bets import pool_named
from gayau.data.cells.dates import DATE_ORDERS, DateOrder
from gayau.data.cells.text import BadCell, spelling
from gayau.data.cells.units import Units
from gayau.data.sheets.encoding import codec
from gayau.data.sheets.headers import NAMES
from gayau.data.sheets.sheet import Sheet
from gayau.data.tables import COLUMNS
from gayau.support.errors import GayauError, unknown

Sheets = list[tuple["Format", Sheet]]


@dataclass(frozen=True, eq=False)
class Format:
    """A kind of source: how its files are recognised, and made into sheets that `table.py` can read."""

    name: str
    rank: int
    """Where sources disagree the higher rank wins, and of equal ranks the later import."""
    credit: str = ""
    circuit: str | None = None
    is_table: Callable[[Sheet], bool] | None = None
    """Whether a table is of this format. Its headers are given in lower case, with _ for a space."""
    sign: bytes | None = None
    """A pattern that is found in every page or JSON file of this format."""
    read: Callable[[str, bytes], Sheets] | None = None
    """The sheets in such a file, given its name and content. None at all means that it is another's."""
    convert: Callable[[list[Sheet]], list[Sheet]] = list
    """From all the format's sheets, those of one shape stacked, to sheets with headers that are known."""
    hand_made: bool = False
    """Whether users make such tables, and so can mend a fault in one or say what a header means."""
    keeps_out_others: bool = False
    """Whether tables that lie among its files only look like results: trials, tips and the like."""
    weak: Mapping[str, int] = field(default_factory=dict)
    """Columns that it gives badly, and the lower rank that they have."""
    by_horse: Callable[[Sheet], pd.DataFrame] | None = None
    """For files that name a horse and a day but no race: their rows, which merging matches with runs."""

    def __post_init__(self) -> None:
        _FORMATS[self.name, self.circuit] = self

    def __reduce__(self) -> tuple[Callable[..., "Format"], tuple[str, str | None]]:
        # Formats are told apart by identity, which must outlast a file's being read in another process.
        return _format, (self.name, self.circuit)


_FORMATS: dict[tuple[str, str | None], Format] = {}


def _format(name: str, circuit: str | None) -> Format:
    return _FORMATS[name, circuit]


def marked(*marks: Set[str]) -> Callable[[Sheet], bool]:
    """The `is_table` of a format each of whose tables has all the headers of one of the marks."""
    return lambda sheet: any(mark <= set(sheet.headers) for mark in marks)


OWN = Format("your tables", 6, hand_made=True)
CARDS = Format("race cards", 0)

ANONYMOUS = "anon:"
"""Starts the id of a horse, jockey or trainer whose source withholds the name."""

IGNORE = "ignore"
AT = "@"
"""Parts a board's pool from its time, in what a column is called: win@12:00, place@10m."""
BEFORE = "minutes_before"
"""A column of a part of the odds table, until off times turn it into `read_at`."""


@dataclass(frozen=True)
class Hints:
    """What the user says about their own tables."""

    mapping: dict[str, str] = field(default_factory=dict)
    """Their header, and the column or board that it holds, or `IGNORE`."""
    date_order: DateOrder | None = None
    encoding: str | None = None
    units: Units = field(default_factory=Units)
    time_zone: str | None = None
    """The circuit's, to which a time that names its own zone is converted."""

    @classmethod
    def of(
        cls,
        mapping: dict[str, str] | None,
        date_order: str | None,
        encoding: str | None = None,
        units: Units | None = None,
    ) -> "Hints":
        order = date_order and date_order.lower()
        if order and order not in DATE_ORDERS:
            raise unknown("date order", order, DATE_ORDERS)
        meant = dict(_meaning(header, name) for header, name in (mapping or {}).items())
        return cls(meant, order or None, encoding and codec(encoding), units or Units())  # type: ignore[arg-type]

    def tells(self, header: str) -> str | None:
        """What the user says that the header stands for."""
        return next((name for told, name in self.mapping.items() if spelling(told) == spelling(header)), None)

    def check_used(self, headers: set[str]) -> None:
        known = set(map(spelling, headers))
        for header in self.mapping:
            if spelling(header) not in known:
                raise GayauError(f"--map names the header '{header}', which none of these tables has.")


def board_name(text: str) -> str:
    """'win@12:00' from 'Win Odds @ 12:00', and 'place@' from 'place'."""
    pool, _, time = (part.strip() for part in text.partition(AT))
    pool = pool_named(re.sub("(?i)(pre-?off.?)?odds", "", pool) or "win") or ""
    timed = not time or times.minutes_before(time) is not None or (":" in time and _is_clock(time))
    if not (pool and timed):
        raise BadCell("is not a board, such as win@12:00, place@10m or quinella")
    return f"{pool}{AT}{time}"


def _is_clock(text: str) -> bool:
    try:
        return isinstance(times.moment(text), timedelta)
    except BadCell:
        return False


def _meaning(header: str, name: str) -> tuple[str, str]:
    """A header and what it stands for, whichever way round they were given."""
    names = {spelling(column): column for column in [*NAMES, IGNORE]}
    if spelling(name) in names and AT not in name:
        return header, names[spelling(name)]
    if AT in name or (pool_named(name) and (name.islower() or spelling(header) not in names)):
        try:
            return header, board_name(name)
        except BadCell as error:
            raise GayauError(f"In --map, '{name}' {error}.") from None
    if spelling(header) in names:
        return name, names[spelling(header)]
    raise unknown("column", name, names.values())


@dataclass(frozen=True, eq=False)
class Part:
    """Rows for one table, with only the columns that the source has, indexed by their place in the sheet."""

    format: Format
    table: str
    frame: pd.DataFrame
    sheet: Sheet

    @property
    def own_columns(self) -> list[str]:
        return [name for name in self.frame if name not in COLUMNS[self.table] and not self.format.by_horse]

    def refuse(self, wrong: np.ndarray, cause: str) -> None:
        rows = np.zeros(len(self.sheet), dtype=bool)
        rows[self.frame.index[wrong]] = True
        self.sheet.refuse(rows, None, cause)

    def leave_out(self, rows: np.ndarray, why: str) -> None:
        self.sheet.tally.leave_out(self.frame.index[rows].nunique(), why)
