"""The strategy that a command asks for: a built-in one by name, or a user's from a file, class or object."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gayau.backtest.strategy import Strategy, record_origin, source_file
from gayau.backtest.tote import Tote
from gayau.strategies import BUILT_IN
from gayau.strategies.built_in import split_pools
from gayau.support import user_code
from gayau.support.arguments import configure, parse_settings, setting_names
from gayau.support.errors import GayauError, unknown

AnyStrategy = str | Path | type[Strategy] | Strategy


def load_strategy(strategy: AnyStrategy, settings: Mapping[str, Any] | None = None) -> Strategy:
    """Return an instance of the strategy with its settings applied."""
    cls = _strategy_class(strategy)
    if settings and not setting_names(cls):
        raise GayauError(
            f"{cls.__name__} has no settings. Put @dataclass above it, and give each field a type.",
            "user_code",
        )
    try:
        if isinstance(strategy, Strategy):
            return configure(strategy, settings or {})
        return cls(**parse_settings(cls, settings or {}))
    except GayauError:
        raise
    except Exception as error:
        raise user_code.user_code_error(error, source_file(cls), f"creating {cls.__name__}") from error


def _strategy_class(strategy: AnyStrategy) -> type[Strategy]:
    """Return the strategy's class. `ideas.py:Name` picks one of several in a file."""
    found = _find_class(str(strategy)) if isinstance(strategy, str | Path) else strategy
    cls = found if isinstance(found, type) else type(found)
    if not issubclass(cls, Strategy):
        raise GayauError(
            f"{cls.__name__} is not a strategy. Make it a subclass of gayau.api.Strategy.", "user_code"
        )
    if inspect.isabstract(cls):
        raise GayauError(f"{cls.__name__} needs a method on_race(self, race, bankroll).", "user_code")
    return cls


def why_none_asked(strategy: Strategy, tote: Tote, races: np.ndarray) -> str:
    """Return why a strategy that is set to its pools asked for no bets in these races."""
    rules = tote.rules
    if isinstance(strategy, tuple(BUILT_IN.values())):
        if not (pools := split_pools(strategy.pools))[0]:
            spanning = [tote.multi_race[name] for name in pools[1]]
            openings = [(pool, pool.openings[race]) for pool in spanning for race in races[pool.open[races]]]
            if not openings:
                return f"No {' or '.join(pools[1])} opens with these races and has all its legs on the card."
            if not any(pool.is_priced(legs) for pool, legs in openings):
                return (
                    "The later legs have no forecasts from the card alone, and their odds cannot yet be seen."
                )
        largest = max(np.max(tote.any_pool(pool).terms(races).size) for pool in strategy.pools)
        if rules.stake_limit * largest < rules.unit:
            return (
                f"A pool of {rules.money(largest)} does not bear the least stake, {rules.money(rules.unit)}, "
                f"at a stake_limit of {rules.stake_limit:g}. Give a larger size or stake_limit in --rules."
            )
    return strategy.why_no_bets()


def strategy_name(strategy: Strategy) -> str:
    cls = type(strategy)
    return next((name for name, built_in in BUILT_IN.items() if built_in is cls), cls.__name__)


def settings_of(strategy: Strategy) -> dict[str, Any]:
    """Return the fields that `--set` could give, which leaves out a strategy's state and its tables."""
    values = {name: getattr(strategy, name) for name in setting_names(type(strategy))}
    return {name: value for name, value in values.items() if _is_plain(value)}


def plain_attributes(strategy: Strategy) -> dict[str, Any]:
    """Return the settings, and also any other attributes that are numbers or text."""
    return {name: value for name, value in vars(strategy).items() if _is_plain(value)} | settings_of(strategy)


def strategy_files(strategy: AnyStrategy) -> list[str]:
    """Return the user's file, if the strategy was given as one."""
    file, ending, _ = str(strategy).rpartition(".py")
    return [str(Path(file + ending).expanduser())] if ending and isinstance(strategy, str | Path) else []


def _is_plain(value: object) -> bool:
    parts = value if isinstance(value, tuple | list) and value else [value]
    return all(isinstance(part, str | int | float | None) for part in parts)


def _find_class(name: str) -> type[Strategy]:
    file, colon, chosen = name.rpartition(":")
    if colon and file.lower().endswith(".py"):
        return _class_in_file(Path(file).expanduser(), chosen)
    if name.lower().endswith(".py"):
        return _class_in_file(Path(name).expanduser(), None)
    if (key := name.strip().lower().replace("_", "-")) not in BUILT_IN:
        raise unknown("strategy", name, [*BUILT_IN, "FILE.py"])
    return BUILT_IN[key]


def _class_in_file(path: Path, chosen: str | None) -> type[Strategy]:
    script = user_code.Script.read(path)
    module = script.run()
    classes = {
        name: cls
        for name, cls in vars(module).items()
        if isinstance(cls, type) and issubclass(cls, Strategy) and cls.__module__ == module.__name__
    }
    if chosen and chosen not in classes:
        raise unknown(f"strategy in {path}", chosen, classes)
    name = chosen or _only_leaf_class(classes, path)
    record_origin(classes[name], script, name)
    return classes[name]


def _only_leaf_class(classes: dict[str, type[Strategy]], path: Path) -> str:
    leaves = [name for name, cls in classes.items() if not set(cls.__subclasses__()) & set(classes.values())]
    if not leaves:
        raise GayauError(f"{path} has no strategy. It needs a subclass of gayau.api.Strategy.", "user_code")
    if len(leaves) > 1:
        raise GayauError(
            f"{path} has several strategies: {', '.join(leaves)}.\nName one: {path}:{leaves[0]}", "ambiguous"
        )
    return leaves[0]
