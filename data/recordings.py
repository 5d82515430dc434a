"""Boards as they were read from a live feed, in a file of their own so that they make no fit stale."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gayau.data.store import Store
from gayau.data.tables import DATE, RACE_KEY, REAL, TEXT, WHOLE
from gayau.support.database import Database

# A board is one row, with its combinations and its odds each as a list: a season has millions of prices.
_SCHEMA = [
    """CREATE TABLE IF NOT EXISTS races (
        race INTEGER PRIMARY KEY, date TEXT, race_no INTEGER, venue TEXT, off_time TEXT,
        UNIQUE (date, race_no, venue)
    )""",
    """CREATE TABLE IF NOT EXISTS boards (
        race INTEGER, pool TEXT, read_at TEXT, combinations TEXT, odds TEXT, UNIQUE (race, pool, read_at)
    )""",
    """CREATE TABLE IF NOT EXISTS pool_sizes (
        race INTEGER, pool TEXT, read_at TEXT, size REAL, UNIQUE (race, pool, read_at)
    )""",
]
_EVERY_READING = "SELECT * FROM races JOIN {table} USING (race) WHERE date BETWEEN ? AND ?"
# `--at` counts minutes, from the off or by the clock, so it can only ever choose a minute's last reading.
_LAST_OF_EACH_MINUTE = """
    SELECT * FROM races JOIN {table} USING (race) WHERE {table}.rowid IN (
        SELECT row FROM (
            SELECT {table}.rowid AS row, max(read_at), strftime('%s', read_at) AS clock,
                strftime('%s', off_time) - strftime('%s', read_at) AS to_go
            FROM races JOIN {table} USING (race) WHERE date BETWEEN ? AND ?
            GROUP BY race, pool, (clock + 59) / 60, CASE WHEN to_go < 60 THEN to_go ELSE to_go / 60 * 60 END
        )
    )
"""
_TYPES = {"date": DATE, "race_no": WHOLE, "venue": TEXT, "off_time": DATE, "read_at": DATE, "pool": TEXT}


@dataclass(frozen=True)
class Reading:
    """One race's pools at one moment. Times are the circuit's."""

    race: tuple[date, int, str]
    off_time: datetime
    read_at: datetime
    odds: dict[str, dict[str, float]]
    """By pool and combination."""
    sizes: dict[str, float]


@dataclass(frozen=True)
class Recordings:
    database: Database

    @classmethod
    def of(cls, store: Store) -> "Recordings":
        return cls(Database(store.folder / "recordings.sqlite", _SCHEMA))

    def add(self, readings: Iterable[Reading]) -> None:
        """A reading that is already kept, perhaps by another command, is kept once."""
        with self.database.writing() as db:
            for reading in readings:
                (day, race_no, venue), read_at = reading.race, reading.read_at.isoformat()
                ((race,),) = db.execute(
                    "INSERT INTO races VALUES (NULL, ?1, ?2, ?3, ?4)"
                    " ON CONFLICT (date, race_no, venue) DO UPDATE SET off_time = ?4 RETURNING race",
                    (day.isoformat(), race_no, venue, reading.off_time.isoformat()),
                )
                for pool, board in reading.odds.items():
                    lists = " ".join(board), " ".join(f"{odds:g}" for odds in board.values())
                    db.execute("REPLACE INTO boards VALUES (?, ?, ?, ?, ?)", (race, pool, read_at, *lists))
                sizes = [(race, pool, read_at, size) for pool, size in reading.sizes.items()]
                db.executemany("REPLACE INTO pool_sizes VALUES (?, ?, ?, ?)", sizes)

    def off_times(self) -> pd.DataFrame:
        races = self.database.read("SELECT date, race_no, venue, off_time FROM races")
        return races.astype({name: _TYPES[name] for name in races})

    def odds(self, start: date = date.min, end: date = date.max, thinned: bool = False) -> pd.DataFrame:
        """Rows of the odds table. `thinned` keeps one reading a minute, and all of the last minute's."""
        boards = self._read("boards", start, end, thinned)
        combinations, odds = (
            pc.split_pattern(pa.array(boards[name], pa.large_string()), " ")
            for name in ("combinations", "odds")
        )
        rows = boards[[*RACE_KEY, "read_at", "pool"]].take(pc.list_parent_indices(odds).to_numpy())
        return rows.reset_index(drop=True).assign(
            combination=pd.Series(pc.list_flatten(combinations), dtype=TEXT),
            odds=pc.list_flatten(odds).cast(pa.float64()).to_numpy(),
        )

    def pool_sizes(self, start: date = date.min, end: date = date.max, thinned: bool = False) -> pd.DataFrame:
        sizes = self._read("pool_sizes", start, end, thinned)
        return sizes[[*RACE_KEY, "read_at", "pool", "size"]].astype({"size": REAL})

    def _read(self, table: str, start: date, end: date, thinned: bool) -> pd.DataFrame:
        query = (_LAST_OF_EACH_MINUTE if thinned else _EVERY_READING).format(table=table)
        rows = self.database.read(f"{query} ORDER BY race, read_at", start.isoformat(), end.isoformat())
        return rows.astype(_TYPES)
