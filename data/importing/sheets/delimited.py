"""Reading CSV with any common separator."""

import csv
import io
from collections.abc import Iterator
from itertools import chain, islice

import pyarrow as pa
import pyarrow.csv

from gayau.data.importing.sheets.layout import (
    HEAD_ROWS,
    check_width,
    find_header_row,
    from_columns,
    from_rows,
    header_score,
)
from gayau.data.importing.sheets.sheet import Sheet
from gayau.support import limits
from gayau.support.errors import NotATable

_SEPARATORS = ",;\t|"
_HEAD_BYTES = 2**16


def from_csv(name: str, content: bytes) -> Sheet:
    """Return the table in UTF-8 text. The separator is the one that gives the best header row.

    `csv.Sniffer` is no substitute, since titles above the header and decimal commas mislead it.
    """
    head = content[:_HEAD_BYTES].decode(errors="ignore")
    if not head.strip():
        raise NotATable(f"{name} is empty.")
    heads = {
        separator: list(islice(_csv_reader(io.StringIO(head, newline=""), separator), HEAD_ROWS))
        for separator in _SEPARATORS
        if separator == "," or separator in head
    }
    separator = max(heads, key=lambda separator: max(map(header_score, heads[separator])))
    start = find_header_row(heads[separator])
    headers = heads[separator][start]
    check_width(name, headers)
    if len(content) > _HEAD_BYTES and len(head.splitlines()) == 1:
        raise NotATable(f"{name} is not a table: its first line has no end.")
    if f'{separator} "' not in head and (table := _read_with_arrow(content, separator, start, len(headers))):
        return from_columns(name, headers, table.columns, start + 2)
    if len(content) > limits.UNEVEN_BYTES:
        raise NotATable(
            f"{name} has rows of unequal length, or cells of several lines, and such a file may hold "
            f"{limits.UNEVEN_BYTES // 2**20} MB.\n"
            f"Give every row one line of {len(headers)} cells, or split the file.",
            "too_large",
        )
    return from_rows(name, _read_row_by_row(name, content, separator, len(headers)))


def _read_with_arrow(content: bytes, separator: str, start: int, width: int) -> pa.Table | None:
    """Return the rows under the header, or None unless each is one line of exactly `width` cells."""
    names = [str(index) for index in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows_after_names=start + 1),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if b'"' in content and start + 1 + len(table) != content.count(b"\n") + (not content.endswith(b"\n")):
        return None
    return table


def _read_row_by_row(name: str, content: bytes, separator: str, width: int) -> Iterator[list[str]]:
    lines: list[str] = []

    def recorded_lines() -> Iterator[str]:
        # With an empty line after it, even the last row runs on if its quotation mark is left open.
        for line in chain(io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=""), ["\n"]):
            lines.append(line)
            yield line

    number = 1
    try:
        for row in _csv_reader(recorded_lines(), separator):
            if len(lines) > 1:
                _check_quotes_closed(lines, separator, width)
            lines.clear()
            number += 1
            yield row
    except csv.Error as error:
        raise NotATable(
            f"{name}, row {number}: a quotation mark is left open, and would swallow the rows after it.\n"
            "Close it or remove it."
        ) from error


def _check_quotes_closed(lines: list[str], separator: str, width: int) -> None:
    """Raise `csv.Error` if the lines of one quoted cell look like rows of the table."""
    list(_csv_reader(iter(lines), separator, strict=True))
    rows = sum(line.count(separator) == width - 1 for line in lines)
    # Prose has as many commas as a row now and then, but not in most of its lines.
    if width > 2 and rows > 0.75 * len(lines):
        raise csv.Error


def _csv_reader(lines: Iterator[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
