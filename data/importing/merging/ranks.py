"""The rank of the source that each cell came from, so that a better one may correct it in a later import.

Most cells have their race's rank. A row with others lists them in `RANKS`, as JSON: each such column's rank,
and under `_ROW` the row's own if that is not the race's.
"""

import json
from collections.abc import Mapping

import numpy as np
import pandas as pd

from gayau.data.importing.merging.stack import RANK, STORED, Stack
from gayau.data.importing.readers.parts import Part
from gayau.data.locating import find_races
from gayau.data.tables import KEYS, RACE_KEY, TEXT

RANKS = " ranks"
"""Headers are trimmed, so no user's column has this name."""
_ROW = ""


def recall(stack: Stack, notes: Mapping[str, pd.DataFrame], parts: list[Part]) -> None:
    """Give each stacked row the ranks that were noted for it, or those of its format's weak columns."""
    weak = pd.DataFrame([{}, *(part.format.weak for part in parts)]).fillna(-1).astype(np.int64)
    for table, frame in stack.frames.items():
        given = {
            name: np.where(frame[name].notna(), weak[name].to_numpy()[frame["layer"]], -1)
            for name in weak.columns.intersection(frame.columns)
        }
        ranks = pd.Series(written(given, len(frame)), frame.index)
        if len(note := notes.get(_note(table), pd.DataFrame())):
            key = ["race", *KEYS[table][len(RACE_KEY) :]]
            note = note.assign(race=find_races(note, stack.keys)).query("race >= 0").set_index(key)
            old = frame.loc[frame["layer"] == STORED, key]
            ranks = ranks.fillna(old.join(note["ranks"], on=key)["ranks"].astype(TEXT))
        frame = frame.assign(**{RANKS: ranks})
        stack.frames[table] = frame.assign(priority=CellRanks(frame).priorities(_ROW))


def noted(
    table: str, flat: pd.DataFrame, keys: pd.DataFrame, race_ranks: pd.Series
) -> dict[str, pd.DataFrame]:
    """The note for `recall`, on the races in `race_ranks`."""
    flat = flat.loc[
        flat["race"].isin(race_ranks.index), ["race", "priority", RANKS, *KEYS[table][len(RACE_KEY) :]]
    ]
    own = flat["priority"] // RANK
    own = own.where(own != flat["race"].map(race_ranks), -1)
    flat = flat.assign(own=own)[(own >= 0) | flat[RANKS].notna()]
    if flat.empty:
        return {_note(table): pd.DataFrame()}
    kinds = flat[[RANKS, "own"]].drop_duplicates()
    kinds["ranks"] = [_written(_read(cells) | {_ROW: rank}) for cells, rank in kinds.itertuples(index=False)]
    flat = flat.merge(kinds).dropna(subset="ranks").join(keys, on="race")
    note = flat[[*KEYS[table], "ranks"]].sort_values(KEYS[table], ignore_index=True)
    return {_note(table): note.astype({"ranks": TEXT}).astype({"ranks": "category"})}


def stored_race_ranks(races: pd.DataFrame, notes: Mapping[str, pd.DataFrame], column: str) -> np.ndarray:
    """The rank of the source that gave this column of each stored race."""
    ranks = notes["origins"]["rank"].to_numpy(copy=True)
    if len(note := notes.get(_note("races"), pd.DataFrame())):
        race = find_races(note, races)
        own = np.array([cells.get(column, cells.get(_ROW, -1)) for cells in map(_read, note["ranks"])])
        known = (race >= 0) & (own >= 0)
        ranks[race[known]] = own[known]
    return ranks


class CellRanks:
    """The ranks of some stacked rows' cells."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._codes, written = frame[RANKS].factorize(use_na_sentinel=False)
        self._kinds = list(map(_read, written))
        self._priority = frame["priority"].to_numpy()

    def priorities(self, column: str) -> np.ndarray:
        if not any(column in kind for kind in self._kinds):
            return self._priority
        ranks = np.array([kind.get(column, -1) for kind in self._kinds])[self._codes]
        return np.where(ranks >= 0, ranks * RANK + self._priority % RANK, self._priority)


def written(ranks: dict[str, np.ndarray], rows: int) -> pd.api.extensions.ExtensionArray:
    """`RANKS` for rows whose columns have these ranks, -1 standing for the row's own."""
    kind = np.zeros(rows, dtype=np.int64)
    for column in ranks.values():
        kind = pd.factorize(kind << 8 | column + 1)[0]
    _, examples = np.unique(kind, return_index=True)
    kinds = [_written({name: int(column[row]) for name, column in ranks.items()}) for row in examples]
    return pd.array(kinds, dtype=TEXT).take(kind)


def _note(table: str) -> str:
    return f"ranks_of_{table}"


def _read(cells: object) -> dict[str, int]:
    return json.loads(cells) if isinstance(cells, str) else {}


def _written(ranks: Mapping[str, int]) -> str | None:
    ranks = {column: rank for column, rank in ranks.items() if rank >= 0}
    return json.dumps(ranks, sort_keys=True, separators=(",", ":")) if ranks else None
