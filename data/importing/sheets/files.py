"""Reading tables as users save them: CSV, JSON, Excel, Parquet or SQLite, gzipped or not."""

import codecs
import gzip
import io
import re
import sqlite3
import zipfile
import zlib
from contextlib import closing
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from gayau.data.importing.sheets.delimited import from_csv
from gayau.data.importing.sheets.encoding import as_utf8
from gayau.data.importing.sheets.layout import cell_text, from_columns, from_records, from_rows, header_score
from gayau.data.importing.sheets.nested import from_json
from gayau.data.importing.sheets.sheet import Sheet
from gayau.support import limits
from gayau.support.errors import NotATable, damaged

_GZIP, _ZIP, _OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PARQUET, _SQLITE = b"PAR1", b"SQLite format 3\0"
_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*[{\[\]]|\{\s*["}])')
_LIST_TABLES = """SELECT name FROM sqlite_master
WHERE type = 'table' AND name NOT LIKE 'sqlite!_%' ESCAPE '!' AND sql NOT LIKE 'CREATE VIRTUAL%'"""


def read_table(source: str | Path | pd.DataFrame) -> Sheet:
    """Return a data frame, or the main table of a file, as a sheet."""
    if isinstance(source, pd.DataFrame):
        return _from_frame(source)
    return main_sheet(str(source), read_content(source))


def read_content(path: str | Path) -> bytes:
    """Return a file's bytes, decompressed if it is gzipped, and in UTF-8 if it is text."""
    content = unzipped(str(path), limits.read_file(Path(path).expanduser()))
    return as_utf8(str(path), content) if is_text(content) else content


def main_sheet(name: str, content: bytes) -> Sheet:
    """Return the table in a file's content that has the most known headers."""
    return max(read_sheets(name, content), key=lambda sheet: header_score(sheet.headers))


def unzipped(name: str, content: bytes) -> bytes:
    """Decompress gzipped content, and return any other as it is."""
    if not content.startswith(_GZIP):
        return content
    try:
        return limits.read_stream(name, gzip.open(io.BytesIO(content)))
    except (OSError, EOFError, zlib.error) as error:
        raise damaged(name, error) from error


def is_text(content: bytes) -> bool:
    return not content.startswith((_PARQUET, _SQLITE, _ZIP, _OLD_EXCEL))


def is_json(content: bytes) -> bool:
    return bool(_JSON.match(content))


def read_sheets(name: str, content: bytes) -> list[Sheet]:
    """Return every table in a file's content, by its first bytes. Text must be in UTF-8."""
    if is_text(content):
        content = content.removeprefix(codecs.BOM_UTF8)
        return from_json(name, content) if is_json(content) else [from_csv(name, content)]
    if content.startswith(_PARQUET):
        return [_from_parquet(name, content)]
    if content.startswith(_SQLITE):
        return _from_database(name, content)
    return _from_workbook(name, content)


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
        raise damaged(name, error) from error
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
        from_rows(
            name if len(tabs) == 1 else f"{name}, sheet {tab}", (list(map(cell_text, row)) for row in rows)
        )
        for tab, rows in tabs.items()
        if rows
    ]
    if not sheets:
        raise NotATable(f"{name} is empty.")
    return sheets


def _from_database(name: str, content: bytes) -> list[Sheet]:
    try:
        with closing(_open_database(name, content)) as database:
            database.text_factory = lambda text: text.decode(errors="replace")
            sheets = []
            for (table,) in database.execute(_LIST_TABLES).fetchall():
                quoted = table.replace('"', '""')
                rows = database.execute(f'SELECT * FROM "{quoted}"')
                headers = [column[0] for column in rows.description]
                sheets.append(from_records(f"{name}, table {table}", headers, rows, first_row=1))
    except sqlite3.Error as error:
        raise damaged(name, error) from error
    if not sheets:
        raise NotATable(f"{name} is empty.")
    return sheets


def _open_database(name: str, content: bytes) -> sqlite3.Connection:
    path = Path(name).expanduser()
    # While a program has the database open, its latest rows may be only in its write-ahead log.
    if Path(f"{path}-wal").is_file():
        return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
    database = sqlite3.connect(":memory:")
    # Bytes 18 and 19 say that there is such a log, which a database in memory cannot have.
    database.deserialize(content[:18] + b"\x01\x01" + content[20:])
    return database
