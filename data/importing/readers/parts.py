"""Parts: the rows that one sheet adds to one table."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gayau.data.importing.readers.columns import HORSE_COLUMNS
from gayau.data.importing.readers.formats import Format
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.locating import find_races
from gayau.data.tables import COLUMNS, DATE, KEYS, RACE_KEY
from gayau.support.errors import Kind

ANONYMOUS = "anon:"
"""The prefix of the id of a horse, jockey or trainer whose source withholds the name."""

BEFORE = "minutes_before"
"""A column that a part of the odds table has until off times convert it to `read_at`."""


@dataclass(frozen=True, eq=False)
class Part:
    """Rows for one table, with only the columns that the source has, indexed by their row in the sheet."""

    format: Format
    table: str
    frame: pd.DataFrame
    sheet: Sheet
    unconfirmed_rank: str | None = None
    """The header of the placings, if only dividends can show that they are the result."""

    @property
    def own_columns(self) -> list[str]:
        return [name for name in self.frame if name not in COLUMNS[self.table] and not self.format.by_horse]

    def refuse(self, wrong: np.ndarray, cause: str, kind: Kind = "inconsistent_data") -> None:
        self.sheet.refuse_row(self.sheet.mask_of(self.frame.index[wrong]), cause, kind)

    def leave_out(self, rows: np.ndarray, why: str) -> None:
        self.sheet.tally.leave_out(self.frame.index[rows].nunique(), why)


def deduplicated_part(format: Format, table: str, frame: pd.DataFrame, sheet: Sheet) -> Part:
    """Build a part without repeated rows, and refuse a file that gives one key two sets of values."""
    key = [*RACE_KEY, *_identifying_columns(frame)] if table == "runners" else KEYS[table]
    if BEFORE in frame:
        key = [*key, BEFORE]
    if not frame.duplicated(key).any():
        return Part(format, table, frame, sheet)
    part = Part(format, table, frame.drop_duplicates(), sheet)
    sheet.tally.leave_out(frame.index.nunique() - part.frame.index.nunique(), "repeats of an earlier row")
    conflicting = part.frame.assign(layer=sheet.files[part.frame.index]).duplicated([*key, "layer"])
    thing = {"races": "race", "runners": "runner", "pool_sizes": "pool"}.get(table, "combination")
    more = "a read_at column if they are two boards" if table == "odds" else "a venue column if they are two"
    part.refuse(
        conflicting.to_numpy(), f"an earlier row gives this {thing} other values. Keep one, or add {more}"
    )
    return part


def _identifying_columns(runners: pd.DataFrame) -> list[str]:
    given = [name for name in HORSE_COLUMNS if name in runners]
    return given[:1] if runners[given[0]].notna().all() else given


def resolve_minutes_before(parts: list[Part], stored_races: pd.DataFrame | None) -> list[Part]:
    """Give a time of day to each board that was read a number of minutes before the off."""
    if not any(BEFORE in part.frame for part in parts):
        return parts
    known = [stored_races, *(part.frame for part in parts if part.table == "races")]
    offs = [
        frame[[*RACE_KEY, "off_time"]].dropna()
        for frame in known
        if frame is not None and "off_time" in frame
    ]
    return [_with_read_times(part, offs) if BEFORE in part.frame else part for part in parts]


def _with_read_times(part: Part, offs: list[pd.DataFrame]) -> Part:
    off = np.full(len(part.frame), np.datetime64("NaT"), DATE)
    for races in offs:
        rows = find_races(part.frame, races)
        off[rows >= 0] = races["off_time"].to_numpy()[rows[rows >= 0]]
    before = pd.to_timedelta(part.frame[BEFORE].to_numpy() * 60, "s").round("s").to_numpy()
    cause = "this board is timed from the off, but the race has no off time. Add an off_time column"
    part.refuse(np.isnat(off) & ~np.isnat(before), cause, "missing_column")
    read_at = np.where(np.isnat(before), part.frame["read_at"], (off - before).astype(DATE))
    return replace(part, frame=part.frame.drop(columns=BEFORE).assign(read_at=read_at))
