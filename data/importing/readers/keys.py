"""Parsing the required columns of any table, above all those that identify a row's race."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from gayau.data.importing.cells import conditions
from gayau.data.importing.cells.dates import DateOrder
from gayau.data.importing.cells.numbers import RACE_NO, Number
from gayau.data.importing.sheets.sheet import ISO_DATE_ADVICE, Sheet
from gayau.data.tables import TEXT
from gayau.support.errors import GayauError

_CLOCK = re.compile(r"\d\d?:")


def require(sheet: Sheet, columns: dict[str, str], needed: Iterable[str], advice: str) -> None:
    """Refuse a table that lacks a needed column."""
    if missing := [name for name in needed if name not in columns]:
        found = ", ".join(sheet.headers[:12]) or "none"
        raise GayauError(
            f"{sheet.name} has no column for {' or '.join(missing)} (it has: {found}).\n{advice}",
            "missing_column",
        )


def required_numbers(sheet: Sheet, header: str, kind: Number) -> np.ndarray:
    """Parse a column of numbers, and refuse an empty cell."""
    values = sheet.numbers(header, kind)
    sheet.refuse(np.isnan(values), header, f"is not {kind.what}")
    return values


def race_keys(
    sheet: Sheet, columns: dict[str, str], order: DateOrder | None = None, advice: str = ISO_DATE_ADVICE
) -> pd.DataFrame:
    """Return each row's date, race number and venue. `advice` is shown if the dates are ambiguous."""
    days = sheet.dates(columns["date"], order, advice)
    sheet.refuse(np.isnat(days), columns["date"], "is not a date")
    unknown = pd.Series(pa.repeat(pa.scalar("", pa.large_string()), len(sheet)), dtype=TEXT)
    venue = sheet.text(columns["venue"], conditions.venue).fillna("") if "venue" in columns else unknown
    race_no = required_numbers(sheet, columns["race_no"], RACE_NO)
    keys = pd.DataFrame({"date": days, "race_no": race_no, "venue": venue}, copy=False)
    if any(map(_CLOCK.match, sheet.distinct(columns["race_no"]))):
        keys["race_no"] = _numbers_from_off_times(sheet, columns["race_no"], keys)
    return keys


def _numbers_from_off_times(sheet: Sheet, header: str, keys: pd.DataFrame) -> np.ndarray:
    """Return each row's race number, with times resolved by their meeting: 1325 for 1:25 pm."""
    clocks = sheet.having({header: sheet.text(header, lambda cell: cell if _CLOCK.match(cell) else None)})
    days = keys["date"].to_numpy()
    offs = clocks.times(header, days, races=keys.assign(race_no=keys.index))
    minutes = (offs - days) / np.timedelta64(1, "m")
    return np.where(minutes > 0, 100 * (minutes // 60) + minutes % 60, keys["race_no"])
