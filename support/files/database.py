"""A SQLite file, for data that grows a little at a time and must survive a kill or a second writer."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from gayau.support.errors import GayauError

_BUSY_TIMEOUT_SECONDS = 30
"""How long to wait for another writer. A judgement: far longer than any one transaction."""


@dataclass(frozen=True)
class Database:
    path: Path
    tables: Mapping[str, str]
    """Each table's columns and constraints in SQL, by its name. A table that the file lacks is empty."""
    indexes: tuple[str, ...] = ()
    """Each index in SQL, such as `by_race ON tickets (date, race_no)`."""

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Open an atomic write transaction. Other writers wait for it."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(_connect(self.path)) as db, db:
                db.execute("BEGIN IMMEDIATE")
                for name, columns in self.tables.items():
                    db.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")
                for index in self.indexes:
                    db.execute(f"CREATE INDEX IF NOT EXISTS {index}")
                yield db
        except (sqlite3.Error, OSError) as error:
            raise GayauError(
                f"Cannot write {self.path}: {error}. What it held is unchanged.", "storage"
            ) from error

    def read(self, query: str, *values: Any) -> pd.DataFrame:
        """Return the query's rows as a frame. A missing file has none, and is not created."""
        with self._reading() as db:
            rows = db.execute(query, values)
            return pd.DataFrame(rows.fetchall(), columns=[column[0] for column in rows.description])

    def rows(self, query: str, *values: Any) -> list[sqlite3.Row]:
        """Return the query's rows with each cell as it is stored, without pandas' type inference."""
        with self._reading() as db:
            db.row_factory = sqlite3.Row
            return db.execute(query, values).fetchall()

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(_connect(self.path if self.path.exists() else ":memory:")) as db:
                # An older release wrote fewer tables, and a first writer may have been killed before any.
                stored = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
                for name in self.tables.keys() - stored:
                    db.execute(f"CREATE TEMP TABLE {name} ({self.tables[name]})")
                yield db
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise GayauError(
                f"Cannot read {self.path}: {error}.\nRestore it from a backup, or move it aside.", "damaged"
            ) from error


def _connect(path: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(path, _BUSY_TIMEOUT_SECONDS, isolation_level=None)
    # One damaged byte must spoil only its own row.
    db.text_factory = partial(str, encoding="utf-8", errors="replace")
    return db
