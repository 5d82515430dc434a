"""The rank of each cell's source, which is stored so that a better source can correct the cell later.

Most cells have their race's rank. A row with exceptions lists them in its `RANKS` column, as JSON: the rank
of each such column and, under `ROW`, the row's own rank if that is not the race's.
"""

import json
from collections.abc import Mapping

import numpy as np
import pandas as pd

from gayau.data.locating import find_races
from gayau.data.tables import KEYS, RACE_KEY, TEXT
from gayau.support.keys import pair_keys

RANK_STEP = 2**20
"""A row's priority is its source's rank times this, plus its layer. No import has this many layers."""
RANKS = " ranks"
"""Headers are trimmed, so no user's column has this name."""
ROW = ""


class CellRanks:
    """Decodes the `RANKS` column of some stacked rows."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._codes, distinct = frame[RANKS].factorize(use_na_sentinel=False)
        self._decoded = list(map(_decode, distinct))
        self._priority = frame["priority"].to_numpy()

    def priorities(self, column: str) -> np.ndarray:
        """Return the priority of each row's cell in the column."""
        if not any(column in ranks for ranks in self._decoded):
            return self._priority
        ranks = np.array([ranks.get(column, -1) for ranks in self._decoded])[self._codes]
        return np.where(ranks >= 0, ranks * RANK_STEP + self._priority % RANK_STEP, self._priority)


def encode_ranks(ranks: dict[str, np.ndarray], rows: int) -> pd.api.extensions.ExtensionArray:
    """Return the `RANKS` column for rows whose columns have these ranks, where -1 is the row's own rank."""
    pattern = np.zeros(rows, dtype=np.int64)
    for column in ranks.values():
        pattern = pd.factorize(pair_keys(pattern, column + 1))[0]
    _, examples = np.unique(pattern, return_index=True)
    encoded = [_encode({name: int(column[row]) for name, column in ranks.items()}) for row in examples]
    return pd.array(encoded, dtype=TEXT).take(pattern)


def row_key(table: str) -> list[str]:
    """Return the columns that identify a stacked row of the table."""
    return ["race", *KEYS[table][len(RACE_KEY) :]]


def ranks_note(
    table: str, flat: pd.DataFrame, keys: pd.DataFrame, race_ranks: pd.Series
) -> dict[str, pd.DataFrame]:
    """Return the note that stores a flattened table's exceptions, for the races in `race_ranks`."""
    flat = flat.loc[flat["race"].isin(race_ranks.index), [*row_key(table), "priority", RANKS]]
    own = flat["priority"] // RANK_STEP
    own = own.where(own != flat["race"].map(race_ranks), -1)
    flat = flat.assign(own=own)[(own >= 0) | flat[RANKS].notna()]
    if flat.empty:
        return {f"ranks_of_{table}": pd.DataFrame()}
    patterns = flat[[RANKS, "own"]].drop_duplicates()
    patterns["ranks"] = [
        _encode(_decode(cells) | {ROW: rank}) for cells, rank in patterns.itertuples(index=False)
    ]
    flat = flat.merge(patterns).dropna(subset="ranks").join(keys, on="race")
    note = flat[[*KEYS[table], "ranks"]].sort_values(KEYS[table], ignore_index=True)
    return {f"ranks_of_{table}": note.astype({"ranks": TEXT}).astype({"ranks": "category"})}


def stored_ranks(
    table: str, rows: pd.DataFrame, keys: pd.DataFrame, notes: Mapping[str, pd.DataFrame]
) -> pd.Series:
    """Return the `RANKS` that `ranks_note` stored for these rows, whose `race` is a row of `keys`."""
    note, key = notes.get(f"ranks_of_{table}", pd.DataFrame()), row_key(table)
    if note.empty:
        return pd.Series(None, rows.index, TEXT)
    note = note.assign(race=find_races(note, keys)).query("race >= 0").set_index(key)
    return rows[key].join(note["ranks"], on=key)["ranks"].astype(TEXT)


def _decode(cells: object) -> dict[str, int]:
    return json.loads(cells) if isinstance(cells, str) else {}


def _encode(ranks: Mapping[str, int]) -> str | None:
    ranks = {column: rank for column, rank in ranks.items() if rank >= 0}
    return json.dumps(ranks, sort_keys=True, separators=(",", ":")) if ranks else None
