"""What readers give: parts of the tables, each from a known kind of source."""

from collections.abc import Callable, Set
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gayau.data.cells.dates import DATE_ORDERS, DateOrder
from gayau.data.cells.text import spelling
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
    keeps_out_others: bool = False
    """Whether tables that lie among its files only look like results: trials, tips and the like."""


def marked(*marks: Set[str]) -> Callable[[Sheet], bool]:
    """The `is_table` of a format each of whose tables has all the headers of one of the marks."""
    return lambda sheet: any(mark <= set(sheet.headers) for mark in marks)


OWN = Format("your tables", 6)
CARDS = Format("race cards", 0)

ANONYMOUS = "anon:"
"""Starts the id of a horse, jockey or trainer whose source withholds the name."""

IGNORE = "ignore"


@dataclass(frozen=True)
class Hints:
    """What the user says about their own tables."""

    mapping: dict[str, str] = field(default_factory=dict)
    """Their header, and the column that it holds or `IGNORE`."""
    date_order: DateOrder | None = None

    @classmethod
    def of(cls, mapping: dict[str, str] | None, date_order: str | None) -> "Hints":
        order = date_order and date_order.lower()
        if order and order not in DATE_ORDERS:
            raise unknown("date order", order, DATE_ORDERS)
        names = {spelling(name): name for name in [*NAMES, IGNORE]}
        meant = {}
        for header, name in (mapping or {}).items():
            if spelling(name) not in names and spelling(header) in names:
                header, name = name, header
            if spelling(name) not in names:
                raise unknown("column", name, names.values())
            meant[header] = names[spelling(name)]
        return cls(meant, order or None)  # type: ignore[arg-type]

    def check_used(self, headers: set[str]) -> None:
        known = set(map(spelling, headers))
        for header in self.mapping:
            if spelling(header) not in known:
                raise GayauError(f"--map names the header '{header}', which none of these tables has.")


@dataclass(frozen=True, eq=False)
class Part:
    """Rows for one table, with only the columns that the source has, indexed by their place in the sheet."""

    format: Format
    table: str
    frame: pd.DataFrame
    sheet: Sheet

    @property
    def own_columns(self) -> list[str]:
        return [name for name in self.frame if name not in COLUMNS[self.table]]

    def refuse(self, wrong: np.ndarray, cause: str) -> None:
        rows = np.zeros(len(self.sheet), dtype=bool)
        rows[self.frame.index[wrong]] = True
        self.sheet.refuse(rows, None, cause)
