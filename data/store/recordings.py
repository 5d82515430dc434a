"""The boards recorded from a live feed, in an SQLite file of their own so that they make no fit stale.

Five seasons hold 150 million prices, so every query names its races and goes through an index.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gayau.data.horses import Horse
from gayau.data.store.generations import Store
from gayau.data.tables import COLUMNS, MULTI_RACE_POOLS, POOLS, RACE_KEY, TEXT, WHOLE, with_columns
from gayau.support.files.database import Database
from gayau.support.messages import say

# A board is one row, with its combinations and its odds each as a list.
_TABLES = {
    "races": """
        race INTEGER PRIMARY KEY, date TEXT, race_no INTEGER, venue TEXT, off_time TEXT,
        UNIQUE (date, race_no, venue)
    """,
    "boards": """
        race INTEGER, pool TEXT, read_at TEXT, combinations TEXT, odds TEXT, UNIQUE (race, pool, read_at)
    """,
    "pool_sizes": "race INTEGER, pool TEXT, read_at TEXT, size REAL, UNIQUE (race, pool, read_at)",
    "horses": "race INTEGER, number INTEGER, horse_id TEXT, horse TEXT, UNIQUE (race, number)",
    "post_times": "race INTEGER, off_time TEXT, read_at TEXT, UNIQUE (race, off_time)",
}
# The first parameter lists races, each with its post time and the last moment that counts.
_WITH_RACES = """
    WITH asked (race, off_time, until) AS (
        SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]')
        FROM json_each(?1)
    )
"""
_ALL_READINGS = "SELECT this.* FROM asked CROSS JOIN {table} this USING (race) WHERE {filter}"
_CLOCK = "strftime('%s', this.read_at)"
_LEAD_TIME = f"(strftime('%s', asked.off_time) - {_CLOCK})"
# An `--at` of whole minutes, from the off or by the clock, can only ever choose a minute's last reading.
_THINNED = f"""
    ({_LEAD_TIME} < 60 OR NOT EXISTS (
        SELECT 1 FROM {{table}} WHERE race = this.race AND pool = this.pool AND read_at > this.read_at
        AND read_at <= strftime(
            '%Y-%m-%dT%H:%M:%S', {_CLOCK} + min({_LEAD_TIME} % 60, 59 - ({_CLOCK} + 59) % 60), 'unixepoch'
        )
    ))
"""
_LAST_READINGS = """
    SELECT found.* FROM asked CROSS JOIN {table} found
    WHERE found.race = asked.race AND found.pool IN (?2, ?3) AND found.read_at IN (
        SELECT read_at FROM {table} this
        WHERE race = asked.race AND pool = ?2 AND read_at <= asked.until AND {filter}
        ORDER BY read_at DESC LIMIT ?4
    )
"""
_RACES = "SELECT * FROM races WHERE date BETWEEN ? AND ? ORDER BY date, race_no"
_WITH_BOARDS = """
    SELECT race FROM asked
    WHERE EXISTS (SELECT 1 FROM {table} WHERE race = asked.race AND pool = ?2 AND read_at <= asked.until)
"""
_COMBINATION, _NUMBER = r"\d{1,4}(-\d{1,4})*", r"[1-9]\d{0,9}(\.\d+)?(e\+\d\d)?"
_LISTS = {"combinations": _COMBINATION, "odds": _NUMBER}


@dataclass(frozen=True)
class Reading:
    """One race's pools at one moment. Times are the circuit's."""

    race: tuple[date, int, str]
    off_time: datetime
    """The post time, as it was announced at that moment."""
    read_at: datetime
    odds: dict[str, dict[str, float]]
    """The odds by pool and then by combination."""
    sizes: dict[str, float]
    horses: dict[int, Horse] = field(default_factory=dict)
    """The horse that carries each number."""


@dataclass(frozen=True)
class Recordings:
    """A store's recordings. In the frames that go in and out, `race` is the file's own id for a race.

    A file that cannot be read raises `GayauError`. A damaged row is skipped with a warning.
    """

    database: Database

    @classmethod
    def of(cls, store: Store) -> "Recordings":
        return cls(store.database("recordings", _TABLES))

    def add(self, readings: Iterable[Reading]) -> None:
        """Store the readings. One that is already stored, perhaps by another command, is replaced."""
        with self.database.writing() as db:
            for reading in readings:
                day, race_no, venue = reading.race
                off_time, read_at = reading.off_time.isoformat(), reading.read_at.isoformat()
                # A post time counts only if it was announced ahead, while bets were still taken.
                announced = bool(reading.odds) and reading.read_at < reading.off_time
                ((race,),) = db.execute(
                    "INSERT INTO races VALUES (NULL, ?1, ?2, ?3, ?4) ON CONFLICT (date, race_no, venue)"
                    " DO UPDATE SET off_time = iif(?5, ?4, off_time) RETURNING race",
                    (day.isoformat(), race_no, venue, off_time, announced),
                )
                if announced:
                    db.execute("INSERT OR IGNORE INTO post_times VALUES (?, ?, ?)", (race, off_time, read_at))
                if reading.odds:
                    db.execute(
                        "UPDATE post_times SET read_at = max(read_at, ?) WHERE race = ? AND off_time = ?",
                        (read_at, race, off_time),
                    )
                for pool, board in reading.odds.items():
                    lists = " ".join(board), " ".join(f"{odds:g}" for odds in board.values())
                    db.execute("REPLACE INTO boards VALUES (?, ?, ?, ?, ?)", (race, pool, read_at, *lists))
                sizes = [(race, pool, read_at, size) for pool, size in reading.sizes.items()]
                db.executemany("REPLACE INTO pool_sizes VALUES (?, ?, ?, ?)", sizes)
                horses = [(race, number, *horse) for number, horse in reading.horses.items()]
                db.executemany("REPLACE INTO horses VALUES (?, ?, ?, ?)", horses)

    def races(self, start: date = date.min, end: date = date.max) -> pd.DataFrame:
        """Return the period's races: `race`, its key, and the last `off_time` that was announced."""
        return self._valid_rows(self.database.read(_RACES, str(start), str(end)))

    def post_times(self) -> pd.DataFrame:
        """Return each `off_time` announced for a `race`, in order, with the `read_at` of its last board."""
        return self._valid_rows(self.database.read("SELECT * FROM post_times ORDER BY read_at"))

    def horses(self, races: pd.DataFrame) -> pd.DataFrame:
        """Return the `number`, `horse_id` and `horse` of each `race`'s runners, where they were recorded."""
        return self._read(_ALL_READINGS, "horses", races)

    def with_boards(self, pool: str, races: pd.DataFrame) -> pd.DataFrame:
        """Return those of the races that have a board of the pool by their `until`."""
        return races[races["race"].isin(self._read(_WITH_BOARDS, "boards", races, pool)["race"])]

    def count(self, day: date) -> tuple[int, int]:
        """Count the day's races that have a Win board, and those boards."""
        query = "SELECT count(DISTINCT race), count(*) FROM races JOIN boards USING (race)"
        races, boards = self.database.read(f"{query} WHERE date = ? AND pool = 'win'", str(day)).iloc[0]
        return int(races), int(boards)

    def readings(
        self, start: date, end: date, thinned: bool, race_nos: Iterable[int] = ()
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the `odds` and `pool_sizes` tables of the period's races, or of those with these numbers.

        `thinned` keeps one reading a minute, and all from the last minute on.
        """
        races = self.races(start, end)
        if race_nos := list(race_nos):
            races = races[races["race_no"].isin(race_nos)]
        odds, sizes = (
            self.rows(table, races, thinned).drop(columns="race") for table in ("odds", "pool_sizes")
        )
        return odds, sizes

    def rows(self, table: str, races: pd.DataFrame, thinned: bool = False) -> pd.DataFrame:
        """Return these races' rows of the `odds` or `pool_sizes` table, each with its `race`."""
        query = f"{_ALL_READINGS} ORDER BY race, read_at, pool"
        rows = self._read(query, "boards" if table == "odds" else table, races, thinned=thinned)
        rows = rows.merge(races[["race", *RACE_KEY]], on="race")
        return with_columns(_explode_boards(rows) if table == "odds" else rows, COLUMNS[table])

    def last_boards(self, pool: str, races: pd.DataFrame, count: int) -> pd.DataFrame:
        """Return each race's last `count` thinned boards by its `until`, and Win's at the same times."""
        return _explode_boards(self._read(_LAST_READINGS, "boards", races, pool, "win", count, thinned=True))

    def last_sizes(self, pool: str, races: pd.DataFrame) -> pd.DataFrame:
        """Return the pool's last size in each race by the race's `until`."""
        return self._read(_LAST_READINGS, "pool_sizes", races, pool, pool, 1)

    def _read(
        self, query: str, table: str, races: pd.DataFrame, *values: object, thinned: bool = False
    ) -> pd.DataFrame:
        times = races.reindex(columns=["off_time", "until"]).to_numpy("datetime64[us]")
        asked = list(zip(races["race"].tolist(), *np.datetime_as_string(times).T.tolist(), strict=True))
        query = query.format(table=table, filter=_THINNED.format(table=table) if thinned else "TRUE")
        return self._valid_rows(self.database.read(_WITH_RACES + query, json.dumps(asked), *values))

    def _valid_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Parse the rows, and drop any with a cell that gayau cannot have written."""
        cells = pd.DataFrame({name: _parse_column(name, values) for name, values in rows.items()})
        valid = cells.drop(columns=list(Horse._fields), errors="ignore").notna().all(axis=1)
        if "odds" in cells:
            valid &= cells["combinations"].str.count(" ") == cells["odds"].str.count(" ")
        if not valid.all():
            warn_once(f"{self.database.path} has damaged rows, which are passed over and left as they are.")
        whole = {name: WHOLE for name in ("race", "race_no", "number") if name in cells}
        return cells[valid].astype(whole).reset_index(drop=True)


@cache
def warn_once(notice: str) -> None:
    """Print the notice once in a process, though many queries may meet the same fault."""
    say(notice)


def _parse_column(name: str, values: pd.Series) -> pd.Series:
    """Convert a column to its type, with a blank for each invalid cell."""
    if name in ("race", "race_no", "number", "size"):
        numbers = pd.to_numeric(values, errors="coerce").astype(float)
        return numbers.where(np.isfinite(numbers) & (numbers >= 0))
    if values.dtype != TEXT:
        values = values.where(values.map(type) == str).astype(TEXT)  # noqa: E721
    if name in ("date", "off_time", "read_at"):
        local = values.where(values.str.fullmatch(r"[\d-]{10}(T[\d:.]+)?"))
        return pd.to_datetime(local, format="ISO8601", errors="coerce").dt.as_unit("us")
    if item := _LISTS.get(name):
        return values.where(values.str.fullmatch(f"{item}( {item})*"))
    return values.where(values.isin([*POOLS, *MULTI_RACE_POOLS])) if name == "pool" else values


def _explode_boards(boards: pd.DataFrame) -> pd.DataFrame:
    """Expand each board to a row for each `combination` and its `odds`."""
    combinations, odds = (pc.split_pattern(pa.array(boards[name], pa.large_string()), " ") for name in _LISTS)
    prices = boards.drop(columns=list(_LISTS)).take(pc.list_parent_indices(odds).to_numpy())
    return prices.reset_index(drop=True).assign(
        combination=pd.Series(pc.list_flatten(combinations), dtype=TEXT),
        odds=pc.list_flatten(odds).cast(pa.float64()).to_numpy(),
    )
