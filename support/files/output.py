"""Exporting a table as CSV or Parquet, according to the file's extension."""

import codecs
import csv
import io
import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gayau.support.errors import GayauError
from gayau.support.files.disk import atomic_write, write_parquet
from gayau.support.messages import FORMULA

_FORMULA_START = rf"^(\s*(?:{FORMULA}))"


def check_destination(path: str | Path, endings: tuple[str, ...] = (".csv", ".parquet")) -> Path:
    """Return the path if it has one of the extensions and is writable. Call this before any long work."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in endings:
        raise GayauError(
            f"Cannot tell what kind of file {path} should be. End it with {' or '.join(endings)}."
        )
    if path.is_dir():
        raise GayauError(f"Cannot write {path}: it is a folder. Name a file.", "storage")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise GayauError(f"Cannot write {path}: {folder} is not a folder that you may write in.", "storage")
    return path


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write the frame atomically."""
    path = check_destination(path)
    if path.suffix.lower() == ".parquet":
        write_parquet(frame, path)
    else:
        write_csv(frame, (), path)


def write_csv(first: pd.DataFrame, more: Iterable[pd.DataFrame], path: Path) -> int:
    """Stream the frames atomically to one file with the first one's columns. Return the number of rows."""
    header, cells, rows = io.StringIO(), _csv_table(first), 0
    csv.writer(header, lineterminator="\n").writerow(_for_csv(pa.array(cells.column_names)).to_pylist())
    with atomic_write(path) as file:
        # Without a byte order mark, Excel takes UTF-8 for the system's own encoding.
        if not (header.getvalue().isascii() and all(map(_is_ascii, cells.columns))):
            file.write(codecs.BOM_UTF8)
        file.write(header.getvalue().encode())
        for table in chain([cells], (_csv_table(frame.reindex(columns=first.columns)) for frame in more)):
            pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))
            rows += len(table)
    return rows


def scan_csv(path: Path, columns: list[str]) -> tuple[list[str], list[tuple[str, ...]]]:
    """Stream a file from `write_csv`, and return its headers and the distinct rows of these columns.

    Any other file raises `OSError`, `ValueError` or `KeyError`.
    """
    with path.open(encoding="utf-8-sig", newline="") as file:
        headers = next(csv.reader([file.readline()]))
    parse = pyarrow.csv.ParseOptions(newlines_in_values=True)
    convert = pyarrow.csv.ConvertOptions(
        include_columns=columns, column_types=dict.fromkeys(columns, pa.string())
    )
    distinct: set[tuple[str, ...]] = set()
    with pyarrow.csv.open_csv(path, parse_options=parse, convert_options=convert) as batches:
        for batch in batches:
            rows = pa.table(batch).group_by(columns, use_threads=False).aggregate([])
            distinct.update(tuple(row.values()) for row in rows.to_pylist())
    return headers, list(distinct)


def _csv_table(frame: pd.DataFrame) -> pa.Table:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    # After an empty first chunk, Arrow would write out a buffer that it never filled.
    return pa.table([_for_csv(column) for column in table.columns], names=table.column_names).combine_chunks()


def _for_csv(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cast dates and times to forms that a spreadsheet reads, and escape text that it would run."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_timestamp(column.type):
        timed = pc.any(pc.not_equal(column, pc.floor_temporal(column, unit="day"))).as_py()
        return column.cast(pa.timestamp("s"), safe=False) if timed else column.cast(pa.date32())
    if _is_text(column) and pc.any(pc.match_substring_regex(column.unique(), _FORMULA_START)).as_py():
        return pc.replace_substring_regex(column, _FORMULA_START, r"'\1", max_replacements=1)
    return column


def _is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def _is_ascii(column: pa.ChunkedArray) -> bool:
    return not _is_text(column) or pc.all(pc.string_is_ascii(column), min_count=0).as_py()
