"""Dates. Whether 03/04/2024 is in March or April is settled by its column or the user, never guessed."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal, get_args

from gayau.data.importing.cells import AmbiguousCell, BadCell
from gayau.data.text import canonical

DateOrder = Literal["dmy", "mdy", "ymd"]
DATE_ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)

_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"
_MONTH = {name[:n]: month for month, name in enumerate(_MONTHS.split(), 1) for n in (3, 4, 9)}
_CLUTTER = re.compile(
    r"[T ]\d\d?:\d\d.*$|\b(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\b|星期.|(?<=\d)(ST|ND|RD|TH)\b|[年月日]"
)
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_MILLISECONDS_A_DAY = 86_400_000
YEARS = range(1900, 2200)


def day(cell: str, orders: Iterable[DateOrder] = DATE_ORDERS) -> date | None:
    """The cell's date, which must be the same in each of the orders that can read it."""
    if not canonical(cell):
        return None
    readings = _readings(cell)
    days = sorted({readings[order] for order in orders if order in readings})
    if len(days) > 1:
        raise AmbiguousCell(f"could be {days[0]:%d %B %Y} or {days[-1]:%d %B %Y}")
    if not days:
        raise BadCell("is not a date in the same order as the others" if readings else "is not a date")
    return days[0]


def possible_orders(cells: Iterable[str]) -> list[DateOrder]:
    """The orders that can read the most of a column's dates."""
    readings = [_readings(cell) for cell in cells]
    read = {order: sum(order in found for found in readings) for order in DATE_ORDERS}
    return [order for order in DATE_ORDERS if read[order] == max(read.values())]


@lru_cache(maxsize=2**16)
def _readings(cell: str) -> dict[DateOrder, date]:
    text = _CLUTTER.sub(" ", canonical(cell)).strip()
    if re.fullmatch(r"[2-7][0-9]{4}([.,][0-9]+)?", text):
        return dict.fromkeys(DATE_ORDERS, _SPREADSHEET_EPOCH + timedelta(int(text[:5])))
    # pandas writes a day to JSON as the milliseconds from 1970 to its midnight.
    if re.fullmatch(r"[1-9][0-9]{6,7}0{5}", text) and int(text) % _MILLISECONDS_A_DAY == 0:
        return dict.fromkeys(DATE_ORDERS, date(1970, 1, 1) + timedelta(milliseconds=int(text)))
    compact = re.fullmatch(r"([0-9]{4})([0-9]{2})([0-9]{2})(?:\.0)?", text)
    parts = compact.groups() if compact else re.findall(r"[0-9]+|[^\s0-9,./()-]+", text)
    if len(parts) != 3:
        return {}
    named = any(part in _MONTH for part in parts)
    readings = {}
    for order in DATE_ORDERS:
        # 02-Sep-18 is how spreadsheets show 2 September 2018.
        if named and order == "ymd" and len(parts[0]) != 4:
            continue
        if found := _date(*(parts[order.index(letter)] for letter in "ymd")):
            readings[order] = found
    if readings and (named or len(parts[0]) == 4):
        return dict.fromkeys(DATE_ORDERS, next(iter(readings.values())))
    return readings


def _date(year: str, month: str, day: str) -> date | None:
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    try:
        century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
        found = date(century + int(year), _MONTH.get(month) or int(month), int(day))
    except (ValueError, OverflowError):
        return None
    return found if found.year in YEARS else None
