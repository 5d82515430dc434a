"""Dates as callers give them."""

from datetime import date, datetime

from gayau.support.errors import GayauError

Day = date | str | None


def as_day(day: Day) -> date | None:
    if isinstance(day, datetime):
        return day.date()
    if day is None or isinstance(day, date):
        return day
    try:
        return datetime.strptime(str(day).strip().replace("/", "-"), "%Y-%m-%d").date()
    except ValueError:
        raise GayauError(f"'{day}' is not a date. Write it like 2018-09-01.") from None
