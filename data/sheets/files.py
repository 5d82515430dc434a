"""Tables as users save them: CSV with any common separator, gzipped CSV, Excel or Parquet."""

import csv
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from gayau.data.sheets.layout import HEAD_ROWS, from_columns, from_rows, header_row, header_score
from gayau.data.sheets.sheet import Sheet
from gayau.support import limits
from gayau.support.errors import Damaged, NotATable

_GZIP, _ZIP, _OLD_EXCEL, _PARQUET = b"\x1f\x8b", b"PK", b"\xd0\xcf\x11\xe0", b"PAR1"
_SEPARATORS = ",;\t|"
_HEAD_CHARACTERS = 2**15


def read_table(source: str | Path | pd.DataFrame) -> Sheet:
    """The table in a file, recognised by its content, or a data frame's."""
    if isinstance(source, pd.DataFrame):
        return _from_frame(source)
    content = unzipped(str(source), limits.read_file(Path(source).expanduser()))
    sheets = read_sheets(str(source), content)
    return max(sheets, key=lambda sheet: header_score(sheet.headers))


def unzipped(name: str, content: bytes) -> bytes:
    """What a gzipped file holds. Any other file is left as it is."""
    if not content.startswith(_GZIP):
        return content
    try:
        return limits.read_stream(name, gzip.open(io.BytesIO(content)))
    except (OSError, EOFError, zlib.error) as error:
        raise Damaged(name, error) from error


def read_sheets(name: str, content: bytes) -> list[Sheet]:
    """Every table in a file's content: one, unless it is a workbook."""
    if content.startswith(_PARQUET):
        return [_from_parquet(name, content)]
    if content.startswith((_ZIP + b"\x03\x04", _OLD_EXCEL)):
        return _from_workbook(name, content)
    return [_from_csv(name, content)]


def decoded(name: str, content: bytes, characters: int = -1) -> str:
    """The content as text, or only its first characters."""
    try:
        return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", newline="").read(characters)
    except UnicodeDecodeError as error:
        raise NotATable(f"{name} is not UTF-8 text. Save it as 'CSV UTF-8', Excel or Parquet.") from error


def _from_frame(frame: pd.DataFrame) -> Sheet:
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    columns = [
        pa.array(cells.astype("str") if cells.dtype == object else cells) for _, cells in frame.items()
    ]
    return from_columns("The data frame", [str(header) for header in frame.columns], columns, 1)


def _from_parquet(name: str, content: bytes) -> Sheet:
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        # Parquet packs a repeated value into almost nothing, so its cells are counted too.
        groups = (file.metadata.row_group(group) for group in range(file.num_row_groups))
        cells = file.metadata.num_rows * file.metadata.num_columns
        limits.check_size(name, max(4 * cells, sum(group.total_byte_size for group in groups)))
        table = file.read()
    except (pa.ArrowException, OSError, ValueError) as error:
        raise Damaged(name, error) from error
    return from_columns(name, table.column_names, table.columns, 1)


def _from_workbook(name: str, content: bytes) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if content.startswith(_ZIP):
            entries = zipfile.ZipFile(io.BytesIO(content)).infolist()
            limits.check_size(name, sum(entry.file_size for entry in entries))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        tabs = {tab: book.get_sheet_by_name(tab).to_python(skip_empty_area=False) for tab in book.sheet_names}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise NotATable(f"{name} is not a workbook that can be read: {error}.") from error
    sheets = [
        from_rows(name if len(tabs) == 1 else f"{name}, sheet {tab}", [list(map(_text, row)) for row in rows])
        for tab, rows in tabs.items()
        if rows
    ]
    if not sheets:
        raise NotATable(f"{name} is empty.")
    return sheets


def _text(value: Any) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _from_csv(name: str, content: bytes) -> Sheet:
    head = decoded(name, content, _HEAD_CHARACTERS)
    if not head.strip():
        raise NotATable(f"{name} is empty.")
    heads = {separator: list(islice(_split(head, separator), HEAD_ROWS)) for separator in _SEPARATORS}
    separator = max(heads, key=lambda separator: max(map(header_score, heads[separator])))
    start = header_row(heads[separator])
    headers = heads[separator][start]
    places = [str(place) for place in range(len(headers))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=places, skip_rows_after_names=start + 1),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=b'"' in content, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(places, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        )
        if f'{separator} "' not in head:
            return from_columns(name, headers, table.columns, start + 2)
    except pa.ArrowInvalid:
        pass
    # Arrow reads only rows of one length, with nothing between a separator and a quote.
    try:
        return from_rows(name, list(_split(decoded(name, content), separator)))
    except csv.Error as error:
        raise NotATable(f"{name} is not a table: {error}. Is a quotation mark left open?") from error


def _split(text: str, separator: str) -> Iterable[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
