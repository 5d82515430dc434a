"""Boards as they were read from a live feed, in a file of their own so that they make no fit stale."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gayau.data.history import History
from gayau.data.horses import Horse
from gayau.data.locating import find_races
from gayau.data.store.generations import Store
from gayau.data.tables import COLUMNS, KEYS, RACE_KEY, TEXT, Tables, with_columns
from gayau.support.files.database import Database

# A board is one row, with its combinations and its odds each as a list: a season has millions of prices.
_TABLES = {
    "races": """
        race INTEGER PRIMARY KEY, date TEXT, race_no INTEGER, venue TEXT, off_time TEXT,
        UNIQUE (date, race_no, venue)
    """,
    "boards": """
        race INTEGER, pool TEXT, read_at TEXT, combinations TEXT, odds TEXT, UNIQUE (race, pool, read_at)
    """,
    "pool_sizes": "race INTEGER, pool TEXT, read_at TEXT, size REAL, UNIQUE (race, pool, read_at)",
}
_ASKED = "date BETWEEN ?1 AND ?2 AND (?3 = '[]' OR race_no IN (SELECT value FROM json_each(?3)))"
_EVERY_READING = "SELECT * FROM races JOIN {table} USING (race) WHERE {asked}"
# An `--at` of whole minutes, from the off or by the clock, can only ever choose a minute's last reading.
_LAST_OF_EACH_MINUTE = """
    SELECT * FROM races JOIN {table} USING (race) WHERE {table}.rowid IN (
        SELECT row FROM (
            SELECT {table}.rowid AS row, max(read_at), strftime('%s', read_at) AS clock,
                strftime('%s', off_time) - strftime('%s', read_at) AS to_go
            FROM races JOIN {table} USING (race) WHERE {asked}
            GROUP BY race, pool, (clock + 59) / 60, CASE WHEN to_go < 60 THEN to_go ELSE to_go / 60 * 60 END
        )
    )
"""
_RACES = "SELECT date, race_no, venue, off_time FROM races WHERE date BETWEEN ? AND ? ORDER BY date, race_no"
_READING = {name: kind for name, kind in COLUMNS["pool_sizes"].items() if name != "size"}


@dataclass(frozen=True)
class Reading:
    """One race's pools at one moment. Times are the circuit's."""

    race: tuple[date, int, str]
    off_time: datetime
    read_at: datetime
    odds: dict[str, dict[str, float]]
    """By pool and combination."""
    sizes: dict[str, float]
    horses: dict[int, Horse] = field(default_factory=dict)
    """The horse that carries each number."""


@dataclass(frozen=True)
class Recordings:
    database: Database

    @classmethod
    def of(cls, store: Store) -> "Recordings":
        return cls(Database(store.folder / "recordings.sqlite", _TABLES))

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

    def read(self, start: date = date.min, end: date = date.max, thinned: bool = False) -> Tables:
        """The period's races with their off times, their boards and their pools' sizes."""
        odds, sizes = self.readings(start, end, thinned)
        return Tables.of(races=self.database.read(_RACES, str(start), str(end)), odds=odds, pool_sizes=sizes)

    def count(self, day: date) -> tuple[int, int]:
        """How many of the day's races have a Win board, and how many such boards there are."""
        query = "SELECT count(DISTINCT race), count(*) FROM races JOIN boards USING (race)"
        races, boards = self.database.read(f"{query} WHERE date = ? AND pool = 'win'", str(day)).iloc[0]
        return int(races), int(boards)

    def readings(
        self, start: date, end: date, thinned: bool, race_nos: Iterable[int] = ()
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Rows of the odds and pool_sizes tables, for all of the period's races or those of these numbers.

        `thinned` keeps one reading a minute, and all of the last minute's.
        """
        query = f"{_LAST_OF_EACH_MINUTE if thinned else _EVERY_READING} ORDER BY race, read_at"
        asked = str(start), str(end), json.dumps(list(race_nos))
        boards, sizes = (
            with_columns(self.database.read(query.format(table=table, asked=_ASKED), *asked), _READING)
            for table in ("boards", "pool_sizes")
        )
        combinations, odds = (
            pc.split_pattern(pa.array(boards[name], pa.large_string()), " ")
            for name in ("combinations", "odds")
        )
        prices = boards[list(_READING)].take(pc.list_parent_indices(odds).to_numpy()).reset_index(drop=True)
        prices["combination"] = pd.Series(pc.list_flatten(combinations), dtype=TEXT)
        prices["odds"] = pc.list_flatten(odds).cast(pa.float64()).to_numpy()
        return prices, sizes[[*_READING, "size"]]

    def joined(self, history: History) -> History:
        """The history with the recordings of its races. Those of races not yet imported wait for them."""
        if not self.database.path.exists():
            return history
        recorded = self.read(history.days[0].item(), history.days[-1].item(), thinned=True)
        if recorded.races.empty:
            return history
        frames = {}
        for name in ("odds", "pool_sizes"):
            stored, new = getattr(history, name), getattr(recorded, name)
            new = new.drop(columns=RACE_KEY).assign(race=find_races(new, history.races))
            # An export that was imported again holds the same readings.
            new = new[(new["race"] >= 0) & ~np.isin(_moments(new), _moments(stored))]
            frames[name] = pd.concat([stored, new]).sort_values("race", kind="stable", ignore_index=True)
        return history.changed(races=_timed(history.races, recorded.races), **frames)

    def added_to(self, tables: Tables) -> Tables:
        """The tables with every recorded reading, and a row for each race that they lack."""
        recorded = self.read()
        if recorded.races.empty:
            return tables
        unstored = recorded.races[find_races(recorded.races, tables.races) < 0]
        races = pd.concat([_timed(tables.races, recorded.races), unstored], ignore_index=True)
        frames = {}
        for name in ("odds", "pool_sizes"):
            new = getattr(recorded, name)
            new = new.assign(venue=races["venue"].array.take(find_races(new, races)))
            frames[name] = pd.concat([getattr(tables, name), new], ignore_index=True).drop_duplicates(
                KEYS[name]
            )
        return replace(tables, races=races, **frames)


def _timed(races: pd.DataFrame, recorded: pd.DataFrame) -> pd.DataFrame:
    """The feed's post time is the last that was announced, so it overrules a card's."""
    rows, off = find_races(recorded, races), races["off_time"].to_numpy(copy=True)
    off[rows[rows >= 0]] = recorded["off_time"].to_numpy()[rows >= 0]
    return races.assign(off_time=off)


def _moments(readings: pd.DataFrame) -> np.ndarray:
    """A whole number for each row's race and second."""
    seconds = readings["read_at"].to_numpy().astype("datetime64[s]").view(np.int64)
    return readings["race"].to_numpy() << 34 | seconds & (1 << 34) - 1
