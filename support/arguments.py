"""Parsing the arguments that callers give: dates, lists of names, and `--set KEY=VALUE` settings."""

import dataclasses
import math
import typing
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any, TypeVar

from gayau.support.errors import GayauError, unknown

T = TypeVar("T")
Day = date | str | None


def as_day(day: Day) -> date | None:
    """Parse a day that is given as a date, a datetime, or text such as `2018-09-01`."""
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
        raise GayauError(
            f"The period starts on {first}, after its end on {last}. Swap --from and --to.",
            "conflicting_arguments",
        )


def as_list(names: str | Iterable[str] | None) -> list[str]:
    """Return no name, one name or several as a list."""
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def configure(target: T, settings: Mapping[str, Any]) -> T:
    """Return a copy of the dataclass with these fields changed. Text is parsed as the field's type."""
    if not settings:
        return target
    return dataclasses.replace(target, **parse_settings(type(target), settings))  # type: ignore[type-var]


def setting_names(cls: type) -> list[str]:
    """Return the fields that `--set` can change. Only a dataclass has any."""
    if not dataclasses.is_dataclass(cls):
        return []
    return [field.name for field in dataclasses.fields(cls) if field.init]


def parse_settings(cls: type, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Validate the settings against the class's fields, and convert each value to its field's type."""
    fields = setting_names(cls)
    types = typing.get_type_hints(cls) if settings else {}
    converted = {}
    for key, value in settings.items():
        name = key.strip().replace("-", "_")
        if name not in fields:
            raise unknown(f"setting of {cls.__name__}", key, fields)
        converted[name] = _parse_value(name, value, types[name])
    return converted


def _parse_value(name: str, value: Any, kind: Any) -> Any:
    import msgspec

    try:
        parsed = msgspec.convert(_normalise(value, kind), kind, strict=False)
    except (msgspec.ValidationError, TypeError) as error:
        if isinstance(error, TypeError) and not isinstance(value, str):
            return value
        choices = typing.get_args(kind) if typing.get_origin(kind) is typing.Literal else ()
        wanted = (
            f"one of {', '.join(map(str, choices))}" if choices else f"a {getattr(kind, '__name__', kind)}"
        )
        raise GayauError(f"The setting {name} cannot be '{value}'. It takes {wanted}.") from error
    if isinstance(parsed, float) and math.isnan(parsed):
        raise GayauError(f"The setting {name} cannot be '{value}'. It takes a number.")
    return parsed


def _normalise(value: Any, kind: Any) -> Any:
    """Prepare a value for msgspec, which rejects numpy scalars, `.5`, `none` and lists written as text."""
    if not isinstance(value, str):
        return value.item() if hasattr(value, "item") and not getattr(value, "ndim", 0) else value
    value = value.strip()
    kinds = (kind, *typing.get_args(kind))
    if typing.get_origin(kind) in (tuple, list, set, frozenset):
        return [_normalise(part, kinds[1]) for part in value.replace("/", ",").split(",") if part.strip()]
    if type(None) in kinds and value.lower() == "none":
        return None
    if float in kinds:
        try:
            return float(value)
        except ValueError:
            pass
    return value
