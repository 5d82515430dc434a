"""The columns that say which race a row is about."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from gayau.data.importing.cells import conditions
from gayau.data.importing.cells.dates import DateOrder
from gayau.data.importing.cells.numbers import RACE_NO, Number
from gayau.data.importing.sheets.sheet import WRITE_ISO, Sheet
from gayau.data.tables import TEXT
from gayau.support.errors import GayauError

_CLOCK = re.compile(r"\d\d?:")


def require(sheet: Sheet, columns: dict[str, str], needed: Iterable[str], cure: str) -> None:
    """Refuse a table that lacks a needed column."""
    if lacking := [name for name in needed if name not in columns]:
        found = ", ".join(sheet.headers[:12]) or "none"
        raise GayauError(
            f"{sheet.name} has no column for {' or '.join(lacking)} (it has: {found}).\n{cure}",
            "missing_column",
        )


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
    keys = pd.DataFrame({"date": days, "race_no": race_no, "venue": venue}, copy=False)
    if any(map(_CLOCK.match, sheet.distinct(columns["race_no"]))):
        keys["race_no"] = _numbered_by_the_off(sheet, columns["race_no"], keys)
    return keys


def _numbered_by_the_off(sheet: Sheet, header: str, keys: pd.DataFrame) -> np.ndarray:
    """Each row's race number. A time becomes 1325 for 1:25 pm, and 2410 for ten past a meeting's midnight."""
    clocks = sheet.having({header: sheet.text(header, lambda cell: cell if _CLOCK.match(cell) else None)})
    days = keys["date"].to_numpy()
    offs = clocks.times(header, days, races=keys.assign(race_no=keys.index))
    minutes = (offs - days) / np.timedelta64(1, "m")
    return np.where(minutes > 0, 100 * (minutes // 60) + minutes % 60, keys["race_no"])
