"""The columns that say which race a row is about."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from gayau.data.cells import conditions
from gayau.data.cells.dates import DateOrder
from gayau.data.cells.numbers import RACE_NO, Number
from gayau.data.sheets.sheet import WRITE_ISO, Sheet
from gayau.data.tables import TEXT
from gayau.support.errors import GayauError


def require(sheet: Sheet, columns: dict[str, str], needed: Iterable[str], cure: str) -> None:
    """Refuse a table that lacks a needed column."""
    if lacking := [name for name in needed if name not in columns]:
        found = ", ".join(sheet.headers[:12]) or "none"
        raise GayauError(f"{sheet.name} has no column for {' or '.join(lacking)} (it has: {found}).\n{cure}")


def filled(sheet: Sheet, header: str, kind: Number) -> np.ndarray:
    """A column of numbers that no row may be without."""
    values = sheet.numbers(header, kind)
    sheet.refuse(np.isnan(values), header, f"is not {kind.what}")
    return values


def race_keys(
    sheet: Sheet, columns: dict[str, str], order: DateOrder | None = None, cure: str = WRITE_ISO
) -> pd.DataFrame:
    """Each row's date, race number and venue. `cure` is what to tell the user if dates are ambiguous."""
    days = sheet.dates(columns["date"], order, cure)
    sheet.refuse(np.isnat(days), columns["date"], "is not a date")
    unknown = pd.Series(pa.repeat(pa.scalar("", pa.large_string()), len(sheet)), dtype=TEXT)
    venue = sheet.text(columns["venue"], conditions.venue).fillna("") if "venue" in columns else unknown
    race_no = filled(sheet, columns["race_no"], RACE_NO)
    return pd.DataFrame({"date": days, "race_no": race_no, "venue": venue}, copy=False)


NO_RACE, SEVERAL_RACES = -1, -2


def find_races(keys: pd.DataFrame, races: pd.DataFrame) -> np.ndarray:
    """The row in `races` of each date, race number and venue, where either side may not know the venue."""
    if keys.empty:
        return np.zeros(0, dtype=np.int64)
    # A race's rows usually lie together, so each run of them is looked up once.
    slots, venues = _slots(keys), keys["venue"].array
    starts = np.flatnonzero(
        np.append(True, (slots[1:] != slots[:-1]) | np.asarray(venues[1:] != venues[:-1]))
    )
    known = _slots(races)
    order = np.argsort(known, kind="stable")
    first, end = (known[order].searchsorted(slots[starts], side) for side in ("left", "right"))
    # Each run is paired with every race of its day and number.
    run = np.repeat(np.arange(len(starts)), end - first)
    row = order[np.arange(len(run)) - np.repeat(np.cumsum(end - first) - end, end - first)]
    ours, theirs = venues.take(starts[run]), races["venue"].array.take(row)

    found = np.full(len(starts), NO_RACE)
    vague = np.asarray((ours == "") | (theirs == ""))
    found[run[vague]] = row[vague]
    found[np.bincount(run[vague], minlength=len(starts)) > 1] = SEVERAL_RACES
    exact = np.asarray(ours == theirs)
    found[run[exact]] = row[exact]
    return np.repeat(found, np.diff(starts, append=len(keys)))


def _slots(keys: pd.DataFrame) -> np.ndarray:
    days = keys["date"].to_numpy().astype("datetime64[D]").astype(np.int64)
    return days << 32 | keys["race_no"].to_numpy().astype(np.int64)
