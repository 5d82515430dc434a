"""Parsers for off times, and for the times at which odds were read."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

from gayau.data.clock import to_24_hour
from gayau.data.importing.cells import AmbiguousCell, BadCell, dates
from gayau.data.text import canonical

_TIME = re.compile(
    r"(?:(?P<day>.{5,}?)[T ] ?)?(?P<hour>\d\d?)(?:[:時H]|\.(?=\d\d(?: ?[AP]|$)))(?P<minute>[0-5]\d)分?"
    r"(?::(?P<second>[0-5]\d)(?:\.\d+)?)? ?(?:(?P<half>[AP])\.?M)? ?"
    r"(?P<zone>Z|UTC|GMT)?(?:(?P<sign>[+-])(?P<ahead>[01]\d):?(?P<and_minutes>[0-5]\d)?)?",
    re.ASCII,
)
_SERIAL = re.compile(r"(0|[2-7]\d{4})[.,](\d+)", re.ASCII)
"""A spreadsheet's serial number: a day, and the fraction of it that has passed."""
_SECONDS_A_DAY = 86_400


def parse_time(
    cell: str, orders: Iterable[dates.DateOrder] = dates.DATE_ORDERS, zone: str | None = None
) -> datetime | timedelta | None:
    """Return the local time in `zone` or, if the cell gives no day, the time since midnight."""
    if not (text := _with_colon(canonical(cell))):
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


_NOT_A_TIME = "is not a time, such as 14:30 or 2024-04-03T14:30+08:00"


def _with_colon(text: str) -> str:
    return re.sub(r"^(\d\d?)([0-5]\d)$", r"\1:\2", text)


def _start_of_day(text: str, orders: Iterable[dates.DateOrder]) -> datetime:
    try:
        day = dates.parse_date(text, orders)
    except AmbiguousCell:
        raise
    except BadCell:
        day = None
    if day is None:
        raise BadCell(_NOT_A_TIME)
    return datetime(day.year, day.month, day.day)


def _to_local(time: datetime, zone: str | None) -> datetime:
    return (time.astimezone(ZoneInfo(zone)) if zone else time).replace(tzinfo=None)
