"""Parsing dates and times. The column or the user decides whether 03/04/2024 is in March, never a guess."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta, timezone
from functools import lru_cache
from typing import Literal, get_args
from zoneinfo import ZoneInfo

from gayau.data.clock import to_24_hour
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
_SECONDS_A_DAY = 86_400
YEARS = range(1900, 2200)
"""A date outside these years is taken to be a mistake."""
_TIME = re.compile(
    r"(?:(?P<day>.{5,}?)[T ] ?)?(?P<hour>\d\d?)(?:[:時H]|\.(?=\d\d(?: ?[AP]|$)))(?P<minute>[0-5]\d)分?"
    r"(?::(?P<second>[0-5]\d)(?:\.\d+)?)? ?(?:(?P<half>[AP])\.?M)? ?"
    r"(?P<zone>Z|UTC|GMT)?(?:(?P<sign>[+-])(?P<ahead>[01]\d):?(?P<and_minutes>[0-5]\d)?)?",
    re.ASCII,
)
_SERIAL = re.compile(r"(0|[2-7]\d{4})[.,](\d+)", re.ASCII)
"""A spreadsheet's serial number: a day, and the fraction of it that has passed."""
_NOT_A_TIME = "is not a time, such as 14:30 or 2024-04-03T14:30+08:00"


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
    if re.fullmatch(r"[1-9][0-9]{6,7}0{5}", text) and int(text) % (1000 * _SECONDS_A_DAY) == 0:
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


def parse_time(
    cell: str, orders: Iterable[DateOrder] = DATE_ORDERS, zone: str | None = None
) -> datetime | timedelta | None:
    """Return the local time in `zone` or, if the cell gives no day, the time since midnight."""
    if not (text := re.sub(r"^(\d\d?)([0-5]\d)$", r"\1:\2", canonical(cell))):
        return None
    if re.fullmatch(r"1\d{9}(\d{3})?(\.\d+)?", text, re.ASCII):
        return _to_local(datetime.fromtimestamp(int(text[:10]), UTC), zone)
    if serial := _SERIAL.fullmatch(text):
        clock = timedelta(seconds=round(float(f".{serial[2]}") * _SECONDS_A_DAY))
        return clock if serial[1] == "0" else _start_of_day(serial[1], orders) + clock
    if not (time := _TIME.fullmatch(text)):
        return _start_of_day(text, orders)
    hour = int(time["hour"])
    if hour > (12 if time["half"] else 23):
        raise BadCell(_NOT_A_TIME)
    if time["half"]:
        hour = to_24_hour(hour, time["half"] == "P")
    clock = timedelta(hours=hour, minutes=int(time["minute"]), seconds=int(time["second"] or 0))
    if not (time["zone"] or time["sign"]):
        return _start_of_day(time["day"], orders) + clock if time["day"] else clock
    if not time["day"]:
        raise BadCell("has a time zone but no date. Give the date too, or the local time alone")
    offset = timedelta(hours=int(time["ahead"] or 0), minutes=int(time["and_minutes"] or 0))
    source_zone = timezone(-offset if time["sign"] == "-" else offset)
    return _to_local((_start_of_day(time["day"], orders) + clock).replace(tzinfo=source_zone), zone)


def minutes_before(text: str) -> float | None:
    """Parse a time before the off as minutes: 10 for '10m', and 120 for '2h'."""
    span = re.fullmatch(r"(?:T-)?(\d{1,4}(?:\.\d+)?) ?(S|M|MINS?|H)", text.upper(), re.ASCII)
    return float(span[1]) * {"S": 1 / 60, "M": 1, "H": 60}[span[2][0]] if span else None


def _start_of_day(text: str, orders: Iterable[DateOrder]) -> datetime:
    try:
        day = parse_date(text, orders)
    except AmbiguousCell:
        raise
    except BadCell:
        day = None
    if day is None:
        raise BadCell(_NOT_A_TIME)
    return datetime(day.year, day.month, day.day)


def _to_local(time: datetime, zone: str | None) -> datetime:
    return (time.astimezone(ZoneInfo(zone)) if zone else time).replace(tzinfo=None)
