"""Finding the table among a file's rows: below any titles, and without empty rows or repeated headers."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gayau.data.importing.sheets.headers import column_of
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.text import clean
from gayau.support import limits
from gayau.support.errors import NotATable

HEAD_ROWS = 20
"""The header must be among this many first rows, which allows for any usual title."""
_BATCH_CELLS = 2**18


def header_score(row: Sequence[str]) -> tuple[int, int]:
    """Return how many of a row's cells are known headers, and how many are words."""
    cells = {cell.strip() for cell in row if cell.strip()[:1].isalpha()}
    return sum(column_of(cell) is not None for cell in cells), len(cells)


def find_header_row(rows: list[list[str]]) -> int:
    """Return the index of the row that looks most like a header, since titles may stand above it."""
    scores = [(known if known > 1 else 0, named) for known, named in map(header_score, rows[:HEAD_ROWS])]
    return scores.index(max(scores))


def check_width(name: str, headers: Sequence[str]) -> None:
    if sum(map(bool, headers)) > limits.COLUMNS:
        raise NotATable(
            f"{name} has more than the limit of {limits.COLUMNS:,} columns. Keep those that you need.",
            "too_large",
        )


def from_rows(name: str, rows: Iterator[list[str]]) -> Sheet:
    head = list(islice(rows, HEAD_ROWS))
    start = find_header_row(head)
    return from_records(name, head[start], chain(head[start + 1 :], rows), start + 2)


def from_records(name: str, headers: Sequence[str], rows: Iterable[Sequence[Any]], first_row: int) -> Sheet:
    """Build a sheet a batch of rows at a time, since Python needs ten times the memory of Arrow."""
    rows, width, done = iter(rows), len(headers), 0
    chunks: list[list[pa.Array]] = [[] for _ in headers]
    while batch := list(islice(rows, 1 + _BATCH_CELLS // (width + 1))):
        for number, row in enumerate(batch, first_row + done):
            if len(row) > width and "".join(row[width:]).strip():
                raise NotATable(
                    f"{name}, row {number}: there are {len(row)} cells under {width} headers. "
                    "Put quotes around any cell that holds the separator."
                )
        done += len(batch)
        limits.check_size(name, 4 * done * width)
        for column, cells in zip(chunks, zip_longest(headers, *batch), strict=False):
            column.append(_string_array(cells[1:]))
    columns = [pa.chunked_array(column, pa.string()) for column in chunks]
    return from_columns(name, headers, columns, first_row)


def cell_text(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _string_array(cells: Sequence[Any]) -> pa.Array:
    texts = [cell if type(cell) is str or cell is None else cell_text(cell) for cell in cells]
    try:
        column = pa.array(texts, pa.string())
    except UnicodeEncodeError:
        # JSON can hold a lone surrogate.
        column = pa.array([text and text.encode(errors="replace") for text in texts], pa.string())
    return pc.if_else(pc.equal(column, ""), None, column)


def from_columns(name: str, headers: Sequence[str], columns: Sequence[Any], first_row: int) -> Sheet:
    """Build a sheet from the columns that have headers, without empty rows or repeats of the header."""
    check_width(name, headers)
    named: dict[str, Any] = {}
    for header, column in zip(headers, columns, strict=True):
        label = clean(header)
        if label and not label.startswith(("Unnamed: ", "__index_level_")):
            while label in named:
                label += "'"
            named[label] = column
    sheet = Sheet.of(name, pa.table(named), first_row)
    empty = np.ones(len(sheet), dtype=bool)
    for header, column in named.items():
        blank = column.is_null()
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            blank = pc.or_kleene(blank, pc.or_(pc.utf8_is_space(column), pc.equal(column, header)))
        empty &= blank.to_numpy(zero_copy_only=False)
        if not empty.any():
            break
    return sheet.where(~empty)
