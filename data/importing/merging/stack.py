"""Stacking the stored history and the new parts, with one index for each race."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.importing.merging.ranks import RANK_STEP, RANKS, ROW, CellRanks, encode_ranks, stored_ranks
from gayau.data.importing.readers.formats import OWN
from gayau.data.importing.readers.parts import Part
from gayau.data.locating import NO_RACE, SEVERAL_RACES, find_races, superseded
from gayau.data.rules.spellings import Spellings, load_spellings
from gayau.data.tables import COLUMNS, DERIVED, RACE_KEY, REAL, TEXT, WHOLE, race_name, with_columns

STORED = 0
"""The layer of the rows that were already stored. The parts follow in the order that they were read."""


@dataclass(eq=False)
class Stack:
    """The state of a merge, which each step changes in place."""

    keys: pd.DataFrame
    """Each race's date, number and venue. A stacked row's `race` is a row of this frame."""
    frames: dict[str, pd.DataFrame]
    files: dict[str, np.ndarray]
    """Each row's file, by table and by the row's original index. Stored rows have the empty string."""
    parts: list[Part]
    spellings: Spellings
    stored: np.ndarray
    """The race that each race of the stored history became."""
    made_up: np.ndarray
    """Whether each race's runners have generated numbers."""
    remarks: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    """How many of the new rows were dropped, for each reason."""

    @property
    def layer_names(self) -> list[str]:
        return ["the store", *(part.format.name for part in self.parts)]

    @property
    def has_placeholders(self) -> np.ndarray:
        """Whether each layer's format has placeholders."""
        return np.array([False, *(part.format.has_placeholders for part in self.parts)])

    @property
    def placeholder_ranks(self) -> list[int]:
        """The ranks of the formats with placeholders that are being imported."""
        return [part.format.rank for part in self.parts if part.format.has_placeholders]

    def race_name(self, race: int) -> str:
        return race_name(*self.keys.iloc[race])

    def sources(self, table: str, rows: pd.DataFrame) -> pd.DataFrame:
        """Return the `race`, `layer`, `format` and `file` of some rows of a table."""
        formats = pd.factorize(np.array(self.layer_names))[0][rows["layer"]]
        files = pd.Series(self.files[table][rows.index], rows.index, dtype=object)
        return rows[["race", "layer"]].assign(format=formats, file=files)

    def has_new_rows(self, *tables: str) -> np.ndarray:
        """Return whether each race has a row from a part in any of these tables."""
        found = np.zeros(len(self.keys), dtype=bool)
        for frame in (self.frames[table] for table in tables):
            found[frame["race"][frame["layer"] != STORED]] = True
        return found

    def add_cell_ranks(self, notes: Mapping[str, pd.DataFrame]) -> None:
        """Give stored rows the ranks in the notes, and new rows those of their format's weak columns."""
        by_layer = [{}, *(part.format.column_ranks for part in self.parts)]
        weak = pd.DataFrame(by_layer).fillna(-1).astype(np.int64)
        for table, frame in self.frames.items():
            weak_ranks = {
                name: np.where(frame[name].notna(), weak[name].to_numpy()[frame["layer"]], -1)
                for name in weak.columns.intersection(frame.columns)
            }
            ranks = pd.Series(encode_ranks(weak_ranks, len(frame)), frame.index)
            old = frame[: frame["layer"].searchsorted(STORED, "right")]
            frame = frame.assign(**{RANKS: ranks.fillna(stored_ranks(table, old, self.keys, notes))})
            self.frames[table] = frame.assign(priority=CellRanks(frame).priorities(ROW))


def build_stack(history: History, race_ranks: np.ndarray, parts: list[Part]) -> Stack:
    """Stack the history, whose races came from sources of these ranks, and the parts."""
    formats = dict.fromkeys(part.format for part in parts)
    given = {format: _given_races([part for part in parts if part.format is format]) for format in formats}
    keys = _distinct_races(history.races[RACE_KEY], *given.values())
    stored = find_races(history.races, keys)
    races = history.races.drop(columns=[*RACE_KEY, *DERIVED]).assign(race=np.arange(len(stored)))
    layers, files = {}, {}
    for table, frame in ({"races": races} | history.rows()).items():
        priority = race_ranks[frame["race"]] * RANK_STEP
        layers[table] = [frame.assign(race=stored[frame["race"]], layer=STORED, priority=priority)]
        files[table] = [np.full(len(frame), "", dtype=object)]
    for layer, part in enumerate(parts, STORED + 1):
        race = _locate_rows(part, given[part.format], keys)
        rows = part.frame.drop(columns=RACE_KEY)
        rows = rows.assign(race=race, layer=layer, priority=part.format.rank * RANK_STEP + layer)
        layers[part.table].append(rows[race >= 0] if (race < 0).any() else rows)
        files[part.table].append(part.sheet.files[rows.index[race >= 0]])
    return Stack(
        keys,
        frames={table: _concat(table, frames) for table, frames in layers.items()},
        files={table: np.concatenate(names) for table, names in files.items()},
        parts=parts,
        spellings=load_spellings(history.rules.name),
        stored=stored,
        made_up=np.isin(np.arange(len(keys)), stored[history.made_up]),
    )


def count_new_rows(frame: pd.DataFrame) -> int:
    return int((frame["layer"] != STORED).sum())


def _locate_rows(part: Part, own_races: pd.DataFrame, keys: pd.DataFrame) -> np.ndarray:
    """Return each row's race in `keys`, or a negative number for a row that is left out."""
    # A row without a venue belongs to the race that came with it, whatever other sources say of that day.
    own = np.append(find_races(own_races, keys), [SEVERAL_RACES, NO_RACE])[find_races(part.frame, own_races)]
    use_own = (own >= 0) & (part.frame["venue"] == "").to_numpy()
    race = own if use_own.all() else np.where(use_own, own, find_races(part.frame, keys))
    cause = "two venues ran this race number that day. Add a venue column"
    part.refuse(race == SEVERAL_RACES, cause, "ambiguous")
    absent = race == NO_RACE
    # Boards are recorded ahead of results, and for races that are never run.
    if part.table not in ("odds", "pool_sizes") or absent.all():
        part.refuse(absent, "this race is not among the races, stored or given. Import it too")
    part.leave_out(race < 0, "of races that are not stored")
    return race


def _given_races(parts: list[Part]) -> pd.DataFrame:
    """Return the races that one format's parts create.

    Runners create their races, unless the user gives a table of races to check them against.
    """
    other_sheets = [part.sheet for part in parts if part.table != "races"]
    listed = any(p.format is OWN and p.table == "races" and p.sheet not in other_sheets for p in parts)
    creating = ("races",) if listed else ("races", "runners")
    frames = [part.frame[RACE_KEY].drop_duplicates() for part in parts if part.table in creating]
    keys = pd.concat(frames) if frames else pd.DataFrame(columns=RACE_KEY)
    keys = keys.astype({name: COLUMNS["races"][name] for name in RACE_KEY})
    return _distinct_races(keys[:0], keys)


def _distinct_races(stored: pd.DataFrame, *given: pd.DataFrame) -> pd.DataFrame:
    """Return each race's key once, with its venue if any source gives it."""
    new = pd.concat([stored[:0], *given]).drop_duplicates()
    renamed = np.concatenate([superseded(stored, new), superseded(new, stored)])
    keys = pd.concat([stored, new], ignore_index=True)[~renamed].drop_duplicates()
    no_venue = keys[keys["venue"] == ""]
    match = find_races(no_venue, keys[keys["venue"] != ""])
    redundant = (match >= 0) | ((match == SEVERAL_RACES) & (no_venue.index >= len(stored)))
    return keys.drop(no_venue.index[redundant]).sort_values(RACE_KEY, ignore_index=True)


def _concat(table: str, frames: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate the layers. A user's column is text if any layer holds text in it."""
    types = {"race": WHOLE, "layer": WHOLE, "priority": WHOLE} | COLUMNS[table]
    types = {name: REAL if name == "number" else kind for name, kind in types.items() if name not in RACE_KEY}
    for frame in frames:
        for name in frame.columns.difference([*COLUMNS[table], "race", "layer", "priority"], sort=False):
            numeric = pd.api.types.is_numeric_dtype(frame[name]) and types.get(name) != TEXT
            types[name] = REAL if numeric else TEXT
    filled = [frame for frame in frames if len(frame)] or frames[:1]
    return pd.concat([with_columns(frame, types) for frame in filled], ignore_index=True)
