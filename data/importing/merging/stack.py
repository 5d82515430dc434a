"""Stacking the stored history and the new parts, with one number for each race."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.importing.readers.formats import OWN
from gayau.data.importing.readers.parts import Part
from gayau.data.locating import NO_RACE, SEVERAL_RACES, find_races, superseded
from gayau.data.tables import COLUMNS, DERIVED, RACE_KEY, REAL, TEXT, WHOLE, race_name, with_columns

STORED = 0
"""The layer of the rows that were stored before. Parts follow it in the order that they were read."""
RANK = 2**20
"""A row's priority is its source's rank times this, plus its layer."""


@dataclass(eq=False)
class Stack:
    keys: pd.DataFrame
    """Each race's date, number and venue."""
    frames: dict[str, pd.DataFrame]
    layers: list[str]
    """What to call each layer."""
    stored: np.ndarray
    """The race that each of the stored history's became."""
    has_placeholders: np.ndarray
    """Whether each layer's format has placeholders."""
    placeholder_ranks: set[int]
    """The ranks of those formats."""
    files: dict[str, np.ndarray]
    """Each row's file, by table and by the row's original index. Stored rows have the empty string."""

    def sources(self, table: str, rows: pd.DataFrame) -> pd.DataFrame:
        """The `race`, `layer`, `format` and `file` of some rows of a table."""
        formats = pd.factorize(np.array(self.layers))[0][rows["layer"]]
        files = pd.Series(self.files[table][rows.index], rows.index, dtype=object)
        return rows[["race", "layer"]].assign(format=formats, file=files)

    def restore_unknown_venues(self, history: History) -> None:
        """Take back the venue that a stored race without one took from new rows that are now dropped."""
        races, runners = self.stored[history.races["venue"] == ""], self.frames["runners"]
        new = np.concatenate(
            [rows["race"][rows["layer"] != STORED] for rows in (self.frames["races"], runners)]
        )
        self.keys.loc[np.setdiff1d(races, new), "venue"] = ""

    def head_bare_races(self) -> None:
        """Give a blank row of the races table to each race that has prices but has lost its other rows."""
        priced, listed = (
            np.concatenate([self.frames[table]["race"].unique() for table in tables])
            for tables in (("dividends", "odds", "pool_sizes"), ("races", "runners"))
        )
        bare = pd.DataFrame({"race": np.setdiff1d(priced, listed), "layer": STORED, "priority": 0})
        races = self.frames["races"]
        self.frames["races"] = pd.concat(
            [races, with_columns(bare, dict(races.dtypes.astype(str)))], ignore_index=True
        )

    def race_name(self, race: int) -> str:
        return race_name(*self.keys.iloc[race])


def stack(history: History, ranks: np.ndarray, parts: list[Part]) -> Stack:
    formats = dict.fromkeys(part.format for part in parts)
    given = {format: _given_races([part for part in parts if part.format is format]) for format in formats}
    keys = _known_races(history.races[RACE_KEY], *given.values())
    stored = find_races(history.races, keys)
    races = history.races.drop(columns=[*RACE_KEY, *DERIVED]).assign(race=np.arange(len(stored)))
    old = {"races": races} | history.rows()
    layers = {
        table: [frame.assign(race=stored[frame["race"]], layer=STORED, priority=ranks[frame["race"]] * RANK)]
        for table, frame in old.items()
    }
    files = {table: [np.full(len(frame), "", dtype=object)] for table, frame in old.items()}
    for layer, part in enumerate(parts, STORED + 1):
        # A row without a venue is about the race that came with it, whatever other sources say of that day.
        own = given[part.format]
        beside = np.append(find_races(own, keys), [SEVERAL_RACES, NO_RACE])[find_races(part.frame, own)]
        exact = (beside >= 0) & (part.frame["venue"] == "").to_numpy()
        race = beside if exact.all() else np.where(exact, beside, find_races(part.frame, keys))
        part.refuse(race == SEVERAL_RACES, "two venues ran this race number that day. Add a venue column")
        absent = race == NO_RACE
        # Boards are recorded ahead of results, and of races that are never run.
        if part.table not in ("odds", "pool_sizes") or absent.all():
            part.refuse(absent, "this race is not among the races, stored or given. Import it too")
        part.leave_out(race < 0, "of races that are not stored")
        rows = part.frame.drop(columns=RACE_KEY)
        rows = rows.assign(race=race, layer=layer, priority=part.format.rank * RANK + layer)
        layers[part.table].append(rows[race >= 0] if (race < 0).any() else rows)
        files[part.table].append(part.sheet.files[rows.index[race >= 0]])
    frames = {table: _concat(table, frames) for table, frames in layers.items()}
    return Stack(
        keys,
        frames,
        layers=["the store", *(part.format.name for part in parts)],
        stored=stored,
        has_placeholders=np.array([False, *(part.format.has_placeholders for part in parts)]),
        placeholder_ranks={format.rank for format in formats if format.has_placeholders},
        files={table: np.concatenate(names) for table, names in files.items()},
    )


def _given_races(parts: list[Part]) -> pd.DataFrame:
    """Runners bring their races with them, unless the user gives a table of races to check them against."""
    other_sheets = [part.sheet for part in parts if part.table != "races"]
    listed = any(p.format is OWN and p.table == "races" and p.sheet not in other_sheets for p in parts)
    naming = [
        part.frame[RACE_KEY].drop_duplicates()
        for part in parts
        if part.table == "races" or (part.table == "runners" and not (listed and part.format is OWN))
    ]
    keys = pd.concat(naming) if naming else pd.DataFrame(columns=RACE_KEY)
    keys = keys.astype({name: COLUMNS["races"][name] for name in RACE_KEY})
    return _known_races(keys[:0], keys)


def _known_races(stored: pd.DataFrame, *given: pd.DataFrame) -> pd.DataFrame:
    """Each race once, with its venue if any source gives it."""
    new = pd.concat([stored[:0], *given]).drop_duplicates()
    renamed = np.concatenate([superseded(stored, new), superseded(new, stored)])
    keys = pd.concat([stored, new], ignore_index=True)[~renamed].drop_duplicates()
    vague = keys[keys["venue"] == ""]
    match = find_races(vague, keys[keys["venue"] != ""])
    keys = keys.drop(vague.index[(match >= 0) | ((match == SEVERAL_RACES) & (vague.index >= len(stored)))])
    return keys.sort_values(RACE_KEY, ignore_index=True)


def _concat(table: str, frames: list[pd.DataFrame]) -> pd.DataFrame:
    """The layers as one frame. A user's column is text if any layer holds text in it."""
    types = {"race": WHOLE, "layer": WHOLE, "priority": WHOLE} | COLUMNS[table]
    types = {name: REAL if name == "number" else kind for name, kind in types.items() if name not in RACE_KEY}
    for frame in frames:
        for name in frame.columns.difference([*COLUMNS[table], "race", "layer", "priority"], sort=False):
            numeric = pd.api.types.is_numeric_dtype(frame[name]) and types.get(name) != TEXT
            types[name] = REAL if numeric else TEXT
    filled = [frame for frame in frames if len(frame)] or frames[:1]
    return pd.concat([with_columns(frame, types) for frame in filled], ignore_index=True)
