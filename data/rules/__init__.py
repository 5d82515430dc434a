"""A tote's rules: Hong Kong's from `hong_kong.toml`, any part of which a user's own file replaces."""

import re
import tomllib
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gayau.data.seasons import season_of
from gayau.data.tables import POOLS
from gayau.support.errors import GayauError, unknown

_LARGEST_FILE = 1_000_000
_HUGE = 1e15
_RANGES: dict[str, tuple[float, float]] = {
    "unit": (0.01, _HUGE),
    "three_places_from": (0, _HUGE),
    "rebate_least_loss": (0, _HUGE),
    "paid_out": (0.01, 1),
    "least_dividend": (0, _HUGE),
    "dividend_step": (0, _HUGE),
    "least_starters": (0, _HUGE),
    "size": (1, _HUGE),
    "rebate": (0, 0.99),
}
_COUNTS = ("three_places_from", "least_starters")
_DATED = ("paid_out", "size", "rebate")


@dataclass(frozen=True)
class Dated:
    """A figure that changes: `values[0]` at first, then `values[i + 1]` from the day `changes[i]` on."""

    changes: tuple[date, ...]
    values: tuple[float, ...]

    def on(self, days: ArrayLike | date) -> np.ndarray:
        """The figure on a day, or on each of many."""
        changes = np.array(self.changes, "datetime64[D]")
        return np.array(self.values)[np.searchsorted(changes, np.asarray(days, "datetime64[D]"), "right")]


@dataclass(frozen=True)
class PoolRules:
    paid_out: Dated
    """The share of the pool that goes to the winning tickets."""
    least_dividend: float
    dividend_step: float
    """Dividends are cut down to a multiple of this, or not at all if it is 0."""
    least_starters: int
    size: Dated
    """The dollars that everyone else stakes on one race."""
    rebate: Dated
    """The share of a large enough loss that is given back."""


@dataclass(frozen=True)
class Rules:
    unit: float
    """The least stake, and the step between stakes."""
    three_places_from: int
    """With fewer starters than this, Place pays the first two only."""
    rebate_least_loss: float
    """What a race's bets in one pool must lose to earn a rebate."""
    pools: dict[str, PoolRules]


def load_rules(path: Path | str | None = None) -> Rules:
    """Hong Kong's rules, with any entries of the TOML file in their place."""
    if path is None:
        return _hong_kong()
    path = Path(path)
    try:
        return _rules(_read(path), _hong_kong())
    except GayauError as error:
        raise GayauError(f"{path}: {error}") from None


@cache
def _hong_kong() -> Rules:
    return _rules(_read(Path(__file__).with_name("hong_kong.toml")), None)


def _read(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise GayauError("This is over 1 MB, too large for a file of rules. Check the path.")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise GayauError(f"Cannot read the rules: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise GayauError(f"The rules must be TOML, saved as UTF-8: {error}.") from None


def _rules(entries: dict[str, Any], base: Rules | None) -> Rules:
    pools = dict(base.pools) if base else {}
    for name, given in _table("pools", entries.pop("pools", {})).items():
        if name not in POOLS:
            raise unknown("pool", name, POOLS)
        where = f"pools.{name}"
        pools[name] = PoolRules(**_figures(PoolRules, f"{where}.", _table(where, given), pools.get(name)))
    figures = _figures(Rules, "", entries, base)
    figures["pools"] = pools
    return Rules(**figures)


def _figures(kind: type, prefix: str, given: dict[str, Any], base: object) -> dict[str, Any]:
    figures = dict(vars(base)) if base else {}
    for name, value in given.items():
        if name not in kind.__annotations__:
            raise unknown("rule", prefix + name, [prefix + known for known in kind.__annotations__])
        if name in _DATED:
            figures[name] = _dated(prefix + name, name, value, figures.get(name))
        else:
            figures[name] = _number(prefix + name, name, value)
    return figures


def _dated(where: str, name: str, given: object, base: Dated | None) -> Dated:
    """The given figures. A table with no `start` leaves the days before its first key as they were."""
    table = given if isinstance(given, dict) else {"start": given}
    steps = {_first_day(where, key): _number(where, name, value) for key, value in table.items()}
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


def _number(where: str, name: str, value: object) -> float:
    low, high = _RANGES[name]
    kinds = int if name in _COUNTS else int | float
    if isinstance(value, bool) or not isinstance(value, kinds) or not low <= value <= high:
        kind = "whole number" if name in _COUNTS else "number"
        span = f"of at least {low:g}" if high == _HUGE else f"from {low:g} to {high:g}"
        raise GayauError(f"{where} is {value!r}. Make it a {kind} {span}.")
    if name == "unit" and round(value, 2) != value:
        raise GayauError(f"{where} is {value!r}. Make it a whole number of cents.")
    return value


def _table(where: str, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise GayauError(f"{where} is {value!r}. Make it a table, such as [pools.win] and its rules.")
    return value
