"""Arguments as callers give them: a date as text, or one name where several may stand."""

from collections.abc import Iterable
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


def check_period(first: date | None, last: date | None) -> None:
    if first and last and first > last:
        raise GayauError(f"The period starts on {first}, after its end on {last}. Swap --from and --to.")


def as_list(names: str | Iterable[str] | None) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else list(names)
