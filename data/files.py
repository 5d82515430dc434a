"""Tables as users save them: CSV with any common separator, gzipped CSV, Excel or Parquet."""

import csv
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from gayau.data import limits
from gayau.data.cells.text import tidy
from gayau.data.errors import GayauError
from gayau.data.headers import column_of
from gayau.data.sheet import Sheet

_GZIP, _ZIP, _OLD_EXCEL, _PARQUET = b"\x1f\x8b", b"PK", b"\xd0\xcf\x11\xe0", b"PAR1"
_SEPARATORS = ",;\t|"
_HEAD_CHARACTERS = 2**15
_HEAD_ROWS = 20


class NotATable(GayauError):
    """The file is of some other kind altogether."""


class Damaged(GayauError):
    def __init__(self, name: str, error: Exception) -> None:
        super().__init__(f"{name} is damaged or cut short ({str(error).strip()}). Save or download it again.")


def read_table(source: str | Path | pd.DataFrame) -> Sheet:
    """The table in a file, recognised by its content, or a data frame's."""
    if isinstance(source, pd.DataFrame):
        return _from_frame(source)
    content = unzipped(str(source), limits.read_file(Path(source).expanduser()))
    sheets = read_sheets(str(source), content)
    return max(sheets, key=lambda sheet: _header_score(sheet.headers))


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
    return _sheet("The data frame", [str(header) for header in frame.columns], columns, 1)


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
    return _sheet(name, table.column_names, table.columns, 1)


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
        _from_rows(
            name if len(tabs) == 1 else f"{name}, sheet {tab}", [list(map(_text, row)) for row in rows]
        )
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
    heads = {separator: list(islice(_split(head, separator), _HEAD_ROWS)) for separator in _SEPARATORS}
    separator = max(heads, key=lambda separator: max(map(_header_score, heads[separator])))
    start = _header_row(heads[separator])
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
            return _sheet(name, headers, table.columns, start + 2)
    except pa.ArrowInvalid:
        pass
    # Arrow reads only rows of one length, with nothing between a separator and a quote.
    try:
        return _from_rows(name, list(_split(decoded(name, content), separator)))
    except csv.Error as error:
        raise NotATable(f"{name} is not a table: {error}. Is a quotation mark left open?") from error


def _split(text: str, separator: str) -> Iterable[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _header_score(row: Sequence[str]) -> tuple[int, int]:
    cells = {cell.strip() for cell in row if cell.strip()[:1].isalpha()}
    return sum(column_of(cell) is not None for cell in cells), len(cells)


def _header_row(rows: list[list[str]]) -> int:
    """Titles may stand above the header, which is the row with the most names in it."""
    scores = [(known if known > 1 else 0, named) for known, named in map(_header_score, rows[:_HEAD_ROWS])]
    return scores.index(max(scores))


def _from_rows(name: str, rows: list[list[str]]) -> Sheet:
    start = _header_row(rows)
    headers, body = rows[start], rows[start + 1 :]
    for number, row in enumerate(body, start + 2):
        if "".join(row[len(headers) :]).strip():
            raise NotATable(
                f"{name}, row {number}: there are {len(row)} cells under {len(headers)} headers. "
                "Put quotes around any cell that holds the separator."
            )
    cells = islice(zip_longest(headers, *body, fillvalue=""), len(headers))
    columns = [pa.array([cell or None for cell in column[1:]], pa.string()) for column in cells]
    return _sheet(name, headers, columns, start + 2)


def _sheet(name: str, headers: Sequence[str], columns: Sequence[Any], first_row: int) -> Sheet:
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
