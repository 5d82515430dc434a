"""Parsing dates. The column or the user decides whether 03/04/2024 is in March; it is never guessed."""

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
_NOT_DATE_PARTS = re.compile(
    r"[T ]\d\d?:\d\d.*$|\b(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*\b|星期.|(?<=\d)(ST|ND|RD|TH)\b|[年月日]"
)
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_MILLISECONDS_A_DAY = 86_400_000
YEARS = range(1900, 2200)
"""A date outside these years is taken to be a mistake."""


def parse_date(cell: str, orders: Iterable[DateOrder] = DATE_ORDERS) -> date | None:
    """Return the cell's date, which must be the same in each of the `orders` that can parse it."""
    if not canonical(cell):
        return None
    candidates = _candidates(cell)
    days = sorted({candidates[order] for order in orders if order in candidates})
    if len(days) > 1:
        raise AmbiguousCell(f"could be {days[0]:%d %B %Y} or {days[-1]:%d %B %Y}")
    if not days:
        raise BadCell("is not a date in the same order as the others" if candidates else "is not a date")
    return days[0]


def possible_orders(cells: Iterable[str]) -> list[DateOrder]:
    """Return the orders that can parse the most of a column's dates."""
    candidates = [_candidates(cell) for cell in cells]
    read = {order: sum(order in found for found in candidates) for order in DATE_ORDERS}
    return [order for order in DATE_ORDERS if read[order] == max(read.values())]


@lru_cache(maxsize=2**16)
def _candidates(cell: str) -> dict[DateOrder, date]:
    """Return the date that a cell means in each order that can parse it."""
    text = _NOT_DATE_PARTS.sub(" ", canonical(cell)).strip()
    if re.fullmatch(r"[2-7][0-9]{4}([.,][0-9]+)?", text):
        return dict.fromkeys(DATE_ORDERS, _SPREADSHEET_EPOCH + timedelta(int(text[:5])))
    # pandas writes a day to JSON as the milliseconds from 1970 to its midnight.
    if re.fullmatch(r"[1-9][0-9]{6,7}0{5}", text) and int(text) % _MILLISECONDS_A_DAY == 0:
        return dict.fromkeys(DATE_ORDERS, date(1970, 1, 1) + timedelta(milliseconds=int(text)))
    compact = re.fullmatch(r"([0-9]{4})([0-9]{2})([0-9]{2})(?:\.0)?", text)
    parts = compact.groups() if compact else re.findall(r"[0-9]+|[^\s0-9,./()-]+", text)
    if len(parts) != 3:
        return {}
    has_month_name = any(part in _MONTH for part in parts)
    candidates = {}
    for order in DATE_ORDERS:
        # 02-Sep-18 is how spreadsheets show 2 September 2018.
        if has_month_name and order == "ymd" and len(parts[0]) != 4:
            continue
        if found := _valid_date(*(parts[order.index(letter)] for letter in "ymd")):
            candidates[order] = found
    if candidates and (has_month_name or len(parts[0]) == 4):
        return dict.fromkeys(DATE_ORDERS, next(iter(candidates.values())))
    return candidates


def _valid_date(year: str, month: str, day: str) -> date | None:
    """Return the date if it exists. Two-digit years run from 1969 to 2068, as in `strptime`."""
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    try:
        century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
        found = date(century + int(year), _MONTH.get(month) or int(month), int(day))
    except (ValueError, OverflowError):
        return None
    return found if found.year in YEARS else None


day = parse_date  # SHIM
