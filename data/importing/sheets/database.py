"""The tables of an SQLite file."""

import sqlite3
from contextlib import closing
from pathlib import Path

from gayau.data.importing.sheets.layout import from_records
from gayau.data.importing.sheets.sheet import Sheet
from gayau.support.errors import NotATable, damaged

_TABLES = """SELECT name FROM sqlite_master
WHERE type = 'table' AND name NOT LIKE 'sqlite!_%' ESCAPE '!' AND sql NOT LIKE 'CREATE VIRTUAL%'"""


def from_database(name: str, content: bytes) -> list[Sheet]:
    try:
        with closing(_open(name, content)) as database:
            database.text_factory = lambda text: text.decode(errors="replace")
            sheets = []
            for (table,) in database.execute(_TABLES).fetchall():
                quoted = table.replace('"', '""')
                rows = database.execute(f'SELECT * FROM "{quoted}"')
                headers = [column[0] for column in rows.description]
                sheets.append(from_records(f"{name}, table {table}", headers, rows, first_row=1))
    except sqlite3.Error as error:
        raise damaged(name, error) from error
    if not sheets:
        raise NotATable(f"{name} is empty.")
    return sheets


def _open(name: str, content: bytes) -> sqlite3.Connection:
    path = Path(name).expanduser()
    # While a program has the database open, its latest rows may be only in the log that lies beside it.
    if Path(f"{path}-wal").is_file():
        return sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
    database = sqlite3.connect(":memory:")
    # Bytes 18 and 19 say that there is such a log, which a database in memory cannot have.
    database.deserialize(content[:18] + b"\x01\x01" + content[20:])
    return database
