"""A tote's rules: Hong Kong's from `hong_kong.toml`, any part of which a user's own file replaces."""

import re
import tomllib
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar, get_args, get_origin, get_type_hints

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from gayau.data.seasons import season_of
from gayau.data.tables import POOLS
from gayau.support.errors import GayauError, unknown

_LARGEST_FILE = 1_000_000
_HUGE = 1e15
_Figure = TypeVar("_Figure")
_Count = Annotated[int, msgspec.Meta(ge=0)]
_Amount = Annotated[float, msgspec.Meta(ge=0, le=_HUGE)]


@dataclass(frozen=True)
class Dated(Generic[_Figure]):
    """A figure that changes: `values[0]` at first, then `values[i + 1]` from the day `changes[i]` on."""

    changes: tuple[date, ...]
    values: tuple[_Figure, ...]

    def on(self, days: ArrayLike | date) -> np.ndarray:
        """The figure on a day, or on each of many."""
        changes = np.array(self.changes, "datetime64[D]")
        return np.array(self.values)[np.searchsorted(changes, np.asarray(days, "datetime64[D]"), "right")]


@dataclass(frozen=True)
class PoolRules:
    paid_out: Dated[Annotated[float, msgspec.Meta(ge=0.01, le=1)]]
    """The share of the pool that goes to the winning tickets."""
    least_dividend: _Amount
    dividend_step: _Amount
    """Dividends are cut down to a multiple of this, or not at all if it is 0."""
    least_starters: _Count
    size: Dated[Annotated[float, msgspec.Meta(ge=1, le=_HUGE)]]
    """The dollars that everyone else stakes on one race."""
    rebate: Dated[Annotated[float, msgspec.Meta(ge=0, le=0.99)]]
    """The share of a large enough loss that is given back."""


@dataclass(frozen=True)
class Rules:
    unit: Annotated[float, msgspec.Meta(ge=0.01, le=_HUGE)]
    """The least stake, and the step between stakes."""
    three_places_from: _Count
    """With fewer starters than this, Place pays the first two only."""
    rebate_least_loss: _Amount
    """What a race's bets in one pool must lose to earn a rebate."""
    pools: dict[str, PoolRules]

    def __post_init__(self) -> None:
        if round(self.unit, 2) != self.unit:
            raise GayauError(f"unit is {self.unit!r}. Make it a whole number of cents.")


def load_rules(path: Path | str | None = None) -> Rules:
    """Hong Kong's rules, with any entries of the TOML file in their place."""
    if path is None:
        return _hong_kong()
    try:
        return _changed(Rules, _hong_kong(), _read(Path(path)))
    except GayauError as error:
        raise GayauError(f"{path}: {error}") from None


@cache
def _hong_kong() -> Rules:
    return _changed(Rules, None, _read(Path(__file__).with_name("hong_kong.toml")))


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise GayauError("This is over 1 MB, too large for a file of rules. Check the path.")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise GayauError(f"Cannot read the rules: {error.strerror}. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise GayauError(f"The rules must be TOML, saved as UTF-8: {error}.") from None


def _changed(kind: Any, base: Any, given: Any, where: str = "") -> Any:
    """`base`, which is of this type, with the given entries in place of its own."""
    if get_origin(kind) is Dated:
        return _dated(get_args(kind)[0], base, given, where)
    if kind in (Rules, PoolRules):
        types, figures = get_type_hints(kind, include_extras=True), dict(vars(base)) if base else {}
    elif get_origin(kind) is dict:
        types, figures = dict.fromkeys(POOLS, PoolRules), dict(base or {})
    else:
        return _convert(given, kind, where)
    prefix = where and f"{where}."
    for name, value in _convert(given, dict, where).items():
        if name not in types:
            raise unknown("rule", prefix + name, [prefix + known for known in types])
        figures[name] = _changed(types[name], figures.get(name), value, prefix + name)
    return kind(**figures)


def _dated(kind: Any, base: Dated | None, given: object, where: str) -> Dated:
    """The given figures. A table with no `start` leaves the days before its first key as they were."""
    table = given if isinstance(given, dict) else {"start": given}
    steps = {_first_day(where, key): _convert(value, kind, where) for key, value in table.items()}
    if base:
        earlier = zip((date.min, *base.changes), base.values, strict=True)
        steps |= {day: value for day, value in earlier if day < min(steps, default=date.max)}
    days = sorted(steps)
    return Dated(tuple(days[1:]), tuple(steps[day] for day in days))


def _first_day(where: str, key: str) -> date:
    if key == "start":
        return date.min
    try:
        if season := re.fullmatch(r"(\d{4})(/\d\d|/\d{4})?", key):
            months = [date(int(season[1]), month, 1) for month in range(1, 13)]
            return next(day for day in months if season_of(day.isoformat()) == day.year)
        return date.fromisoformat(key)
    except ValueError:
        raise GayauError(
            f'{where} has the key "{key}". Use a season ("2020/21"), a day ("2020-09-06") or start.'
        ) from None


def _convert(value: object, kind: Any, where: str) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise GayauError(f"{where} is {value!r}. {error}.") from None
