"""Finding the table among a file's rows: under any titles, and less the rows that say nothing."""

from collections.abc import Sequence
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gayau.data.cells.text import tidy
from gayau.data.sheets.headers import column_of
from gayau.data.sheets.sheet import Sheet
from gayau.support.errors import NotATable

HEAD_ROWS = 20


def header_score(row: Sequence[str]) -> tuple[int, int]:
    cells = {cell.strip() for cell in row if cell.strip()[:1].isalpha()}
    return sum(column_of(cell) is not None for cell in cells), len(cells)


def header_row(rows: list[list[str]]) -> int:
    """Titles may stand above the header, which is the row with the most names in it."""
    scores = [(known if known > 1 else 0, named) for known, named in map(header_score, rows[:HEAD_ROWS])]
    return scores.index(max(scores))


def from_rows(name: str, rows: list[list[str]]) -> Sheet:
    start = header_row(rows)
    headers, body = rows[start], rows[start + 1 :]
    for number, row in enumerate(body, start + 2):
        if "".join(row[len(headers) :]).strip():
            raise NotATable(
                f"{name}, row {number}: there are {len(row)} cells under {len(headers)} headers. "
                "Put quotes around any cell that holds the separator."
            )
    cells = islice(zip_longest(headers, *body, fillvalue=""), len(headers))
    columns = [pa.array([cell or None for cell in column[1:]], pa.string()) for column in cells]
    return from_columns(name, headers, columns, start + 2)


def from_columns(name: str, headers: Sequence[str], columns: Sequence[Any], first_row: int) -> Sheet:
    """The named columns, less empty rows and repeats of the header."""
    named: dict[str, Any] = {}
    for header, column in zip(headers, columns, strict=True):
        label = tidy(header)
        if label and not label.startswith(("Unnamed: ", "__index_level_")):
            while label in named:
                label += "'"
            named[label] = column
    sheet = Sheet.of(name, pa.table(named), first_row)
    idle = np.ones(len(sheet), dtype=bool)
    for header, column in named.items():
        blank = column.is_null()
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            blank = pc.or_kleene(blank, pc.or_(pc.utf8_is_space(column), pc.equal(column, header)))
        idle &= blank.to_numpy(zero_copy_only=False)
        if not idle.any():
            break
    return sheet.where(~idle)
