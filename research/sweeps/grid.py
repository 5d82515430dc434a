"""A sweep's grid: the values to try for each key, and the run that each combination of them makes."""

import itertools
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from gayau.backtest.staking import Staking
from gayau.backtest.strategy import Strategy
from gayau.research.fits.models import check_model
from gayau.research.spec import RunSpec
from gayau.research.strategies import load_strategy
from gayau.support.errors import GayauError
from gayau.support.settings import convert

MOST_CELLS = 10_000

GivenGrid = Mapping[str, str | Iterable[Any]]

_NOT_SETTINGS = ("model", "pool")


@dataclass(frozen=True)
class Cell:
    values: dict[str, Any]
    """One for each of the grid's keys."""
    spec: RunSpec


@dataclass(frozen=True)
class Grid:
    axes: dict[str, list[Any]]
    cells: list[Cell]
    refusals: list[str]
    """Why the strategy would not take some combinations, such as a least price above the most."""


def expand_grid(given: GivenGrid, spec: RunSpec) -> Grid:
    """Every combination of the values, checked and ready to replay."""
    settings, staking = spec.settings, spec.staking
    typed = {_key(key): _listed(key, values) for key, values in given.items()}
    if not typed:
        raise GayauError("A sweep needs values to try, such as --grid threshold=0,0.05,0.1.")
    _check_size(math.prod(map(len, typed.values())))
    fixed = [*map(_key, settings), *["pool"] * bool(staking.pools), *["stake"] * bool(staking.stake)]
    keys = [*map(_key, given), *dict.fromkeys(fixed)]
    if twice := next((key for key in typed if keys.count(key) > 1), None):
        raise GayauError(f"{twice} is given twice. Put all of its values in one --grid, and nowhere else.")

    if "model" in typed and (spec.model or spec.forecasts is not None):
        raise GayauError("The grid gives the models. Drop --model and --forecasts.")

    kind = type(spec.strategy)
    axes = {key: _distinct(_read(kind, key, value) for value in values) for key, values in typed.items()}
    maker = spec.given if isinstance(spec.given, Strategy) else kind
    cells, refusals = [], []
    for combination in itertools.product(*axes.values()):
        values = dict(zip(axes, combination, strict=True))
        own = {key: value for key, value in values.items() if key not in _NOT_SETTINGS}
        staked = replace(staking, pools=tuple(values["pool"].split("+"))) if "pool" in values else staking
        try:
            chosen = load_strategy(maker, {**settings, **own})
        except GayauError as refusal:
            refusals.append(str(refusal))
            continue
        cell = replace(spec, strategy=chosen, staking=staked, model=values.get("model", spec.model))
        cell.staked()
        cells.append(Cell(values, cell))
    if not cells:
        raise GayauError(refusals[0])
    return Grid(axes, cells, refusals)


def _key(key: str) -> str:
    name = key.strip().replace("-", "_")
    return name.lower() if name.lower() in _NOT_SETTINGS else name


def _check_size(cells: int) -> None:
    if cells > MOST_CELLS:
        raise GayauError(f"The grid has over {MOST_CELLS:,} cells, the most for a sweep. Try fewer values.")


def _listed(key: str, given: Any) -> list[Any]:
    """Text is a list with commas, in which `0:0.2:0.05` runs from 0 to 0.2 in steps of 0.05."""
    if isinstance(given, str):
        given = (value for part in given.split(",") if part.strip() for value in _spanned(part.strip()))
    values = list(itertools.islice(given, MOST_CELLS + 1)) if isinstance(given, Iterable) else [given]
    if not values:
        raise GayauError(f"--grid {key} has no values. Write it as {key}=A,B,C.")
    return values


def _spanned(text: str) -> list[str]:
    with suppress(ValueError, ArithmeticError):
        first, last, step = map(Decimal, text.split(":"))
        if not (step > 0 and first <= last):
            raise GayauError(f"The range {text} is empty. Write it as FIRST:LAST:STEP, rising.")
        count = int(min((last - first) / step, Decimal(MOST_CELLS))) + 1
        return [f"{first + step * at:f}" for at in range(count)]
    return [text]


def _read(kind: type[Strategy], key: str, value: Any) -> Any:
    if key == "model":
        check_model(value)
        return value
    if key == "pool":
        return "+".join(Staking.of(value.split("+") if isinstance(value, str) else value).pools or ())
    return convert(kind, {key: value})[key]


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())
