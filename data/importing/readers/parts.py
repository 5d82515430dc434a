"""What readers give: parts of the tables, each from a known kind of source."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.data.importing.readers.formats import Format
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.tables import COLUMNS

ANONYMOUS = "anon:"
"""Starts the id of a horse, jockey or trainer whose source withholds the name."""

BEFORE = "minutes_before"
"""A column of a part of the odds table, until off times turn it into `read_at`."""


@dataclass(frozen=True, eq=False)
class Part:
    """Rows for one table, with only the columns that the source has, indexed by their place in the sheet."""

    format: Format
    table: str
    frame: pd.DataFrame
    sheet: Sheet
    unconfirmed_rank: str | None = None
    """The header of the placings, if only dividends can show that they are the result."""

    @property
    def own_columns(self) -> list[str]:
        return [name for name in self.frame if name not in COLUMNS[self.table] and not self.format.by_horse]

    def refuse(self, wrong: np.ndarray, cause: str) -> None:
        self.sheet.refuse(self.sheet.marked(self.frame.index[wrong]), None, cause)

    def leave_out(self, rows: np.ndarray, why: str) -> None:
        self.sheet.tally.leave_out(self.frame.index[rows].nunique(), why)
