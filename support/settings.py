"""`--set KEY=VALUE`: changing a strategy's or a model's dataclass fields by name."""

import dataclasses
import typing
from collections.abc import Mapping
from typing import Any, TypeVar

from gayau.support.errors import GayauError, unknown

T = TypeVar("T")


def configure(target: T, settings: Mapping[str, Any]) -> T:
    """A copy of the dataclass with these fields changed. Text is read as the field's type."""
    if not settings:
        return target
    return dataclasses.replace(target, **convert(type(target), settings))  # type: ignore[type-var]


def names_of(cls: type) -> list[str]:
    return (
        [each.name for each in dataclasses.fields(cls) if each.init] if dataclasses.is_dataclass(cls) else []
    )


def convert(cls: type, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings under their fields' names and in their fields' types."""
    fields = names_of(cls)
    types = typing.get_type_hints(cls) if settings else {}
    converted = {}
    for key, value in settings.items():
        name = key.strip().replace("-", "_")
        if name not in fields:
            raise unknown(f"setting of {cls.__name__}", key, fields)
        converted[name] = _read(name, value, types[name])
    return converted


def _read(name: str, value: Any, kind: Any) -> Any:
    import msgspec

    try:
        read = msgspec.convert(_plain(value, kind), kind, strict=False)
    except (msgspec.ValidationError, TypeError) as error:
        if isinstance(error, TypeError) and not isinstance(value, str):
            return value
        choices = typing.get_args(kind) if typing.get_origin(kind) is typing.Literal else ()
        wanted = (
            f"one of {', '.join(map(str, choices))}" if choices else f"a {getattr(kind, '__name__', kind)}"
        )
        raise GayauError(f"The setting {name} cannot be '{value}'. It takes {wanted}.") from error
    if isinstance(read, float) and read != read:
        raise GayauError(f"The setting {name} cannot be '{value}'. It takes a number.")
    return read


def _plain(value: Any, kind: Any) -> Any:
    """The value as msgspec wants it: numbers as JSON spells them, and lists split."""
    if not isinstance(value, str):
        return value.item() if hasattr(value, "item") and not getattr(value, "ndim", 0) else value
    value = value.strip()
    kinds = (kind, *typing.get_args(kind))
    if typing.get_origin(kind) in (tuple, list, set, frozenset):
        return [_plain(part, kinds[1]) for part in value.replace("/", ",").split(",") if part.strip()]
    if type(None) in kinds and value.lower() == "none":
        return None
    if float in kinds:
        try:
            return float(value)
        except ValueError:
            pass
    return value
