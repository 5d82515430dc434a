"""Loading a built-in circuit's rules, and overriding them with a user's TOML file."""

import json
import re
import tomllib
from dataclasses import MISSING, fields, is_dataclass, replace
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints
from zoneinfo import ZoneInfo

import msgspec

from gayau.data.rules.schema import Dated, PoolRules, Rules
from gayau.data.tables import POOLS
from gayau.support.errors import GayauError, unknown

CIRCUITS = ("hong-kong", "japan", "britain", "exchange", "generic")
"""The built-in circuits. Each is a folder of `data/circuits/`, with _ for - in its name."""
DEFAULT_CIRCUIT = CIRCUITS[0]
_GENERIC = "generic"
CIRCUIT_FILE = "circuit.toml"
"""The file of rules that an export writes beside its tables."""

_LARGEST_FILE = 1_000_000
_BASED_ON = "based_on"
_NOT_ENTRIES = ("name", "source")


def load_rules(name_or_file: Path | str | None = None, base: Rules | None = None) -> Rules:
    """Return a built-in circuit's rules, or `base` (or the default circuit's) overridden by a file."""
    if name_or_file is None:
        return base or _built_in(DEFAULT_CIRCUIT)
    path, name = Path(name_or_file), _normalise_name(str(name_or_file))
    if name in CIRCUITS:
        return _built_in(name)
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise GayauError("This is over 1 MB, too large for a file of rules. Check the path.", "too_large")
        return parse_rules(path.read_text(encoding="utf-8-sig"), load_rules(base=base))
    except OSError as error:
        if not path.suffix and not path.is_dir():
            raise unknown("circuit", str(name_or_file), [*CIRCUITS, "FILE.toml"]) from None
        message = f"{path}: Cannot read the rules: {error.strerror}. Check the path."
        raise GayauError(
            message, "not_found" if isinstance(error, FileNotFoundError) else "storage"
        ) from None
    except UnicodeError:
        raise _invalid(f"{path}: The rules must be TOML, saved as UTF-8.") from None
    except GayauError as error:
        raise GayauError(f"{path}: {error}", error.kind) from None


def parse_rules(text: str, base: Rules) -> Rules:
    """Return `base`, or the circuit that the text is `based_on`, overridden by the text's entries.

    A text with another title is another circuit, and inherits nothing from the default one.
    """
    try:
        entries = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise _invalid(f"The rules must be TOML: {error}.") from None
    if _BASED_ON in entries:
        base = _built_in(_normalise_name(_convert(entries.pop(_BASED_ON), str, _BASED_ON)))
    elif entries.get("title", base.title) != base.title and base.name in (DEFAULT_CIRCUIT, _GENERIC):
        base = _built_in(_GENERIC)
    if not entries:
        return base
    month = entries.get("season_starts", base.season_starts)
    rules = _override(
        Rules, vars(base), entries, "", _convert(month, _entry_types(Rules)["season_starts"], "season_starts")
    )
    if round(rules.unit, 2) != rules.unit:
        raise _invalid(f"unit is {rules.unit!r}. Make it a whole number of cents.")
    try:
        ZoneInfo(rules.time_zone)
    except (KeyError, ValueError, OSError):
        raise _invalid(f"time_zone is {rules.time_zone!r}. Name one like 'Europe/Paris'.") from None
    for name, pool in rules.pools.items():
        if pool.shares and pool.shares not in rules.pools:
            raise unknown(f"pool for {name} to share", pool.shares, rules.pools)
    if base.source:
        # A store keeps one text, so it must also hold the overrides that `base` already had.
        text = "".join(f"{name} = {_to_toml(getattr(rules, name))}\n" for name in _entry_types(Rules))
        text = f'{_BASED_ON} = "{rules.name}"\n{text}'
    return replace(rules, source=text, live_odds=rules.live_odds and _built_in(rules.name).live_odds)


def _invalid(message: str) -> GayauError:
    return GayauError(message, "invalid_rules")


def rules_toml(rules: Rules) -> str:
    """Return the text of a file that gives these rules in any store."""
    if _BASED_ON in tomllib.loads(rules.source):
        return rules.source
    return f'{_BASED_ON} = "{rules.name}"\n{rules.source}'


def _to_toml(value: Any) -> str:
    """Format an entry of the rules as an inline TOML value."""
    if isinstance(value, Dated):
        value = dict(zip(("start", *value.changes), value.values, strict=True))
    elif is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}" = {_to_toml(each)}' for key, each in value.items()) + "}"
    if isinstance(value, tuple):
        return "[" + ", ".join(map(_to_toml, value)) + "]"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def circuit_folder(name: str) -> Path:
    """Return the folder of a built-in circuit."""
    if name not in CIRCUITS:
        raise unknown("circuit", name, CIRCUITS)
    return Path(__file__).parents[1] / "circuits" / name.replace("-", "_")


@cache
def _built_in(name: str) -> Rules:
    entries = tomllib.loads((circuit_folder(name) / "rules.toml").read_text("utf-8"))
    return _override(Rules, {"name": name}, entries, "", entries["season_starts"])


def _normalise_name(name: str) -> str:
    return re.sub(r"[\s_]+", "-", name.strip().lower())


@cache
def _entry_types(kind: Any) -> dict[str, Any]:
    if not is_dataclass(kind):
        return dict.fromkeys(POOLS, PoolRules)
    hints = get_type_hints(kind, include_extras=True)
    return {name: hint for name, hint in hints.items() if name not in _NOT_ENTRIES}


def _override(kind: Any, base: dict[str, Any], given: Any, where: str, first_month: int) -> Any:
    """Build a dataclass, or the table of pools, from the values in `base` overridden by those given."""
    prefix, types = where and f"{where}.", _entry_types(kind)
    values = {each.name: each.default for each in (fields(kind) if is_dataclass(kind) else ())} | base
    for name, value in _convert(given, dict, where).items():
        if name not in types:
            raise unknown("rule", prefix + name, [prefix + known for known in types])
        values[name] = _parse_entry(types[name], values.get(name, MISSING), value, prefix + name, first_month)
    if missing := [name for name, value in values.items() if value is MISSING]:
        raise _invalid(f"{where} lacks {' and '.join(missing)}. Add that.")
    return kind(**values)


def _parse_entry(kind: Any, base: Any, given: Any, where: str, first_month: int) -> Any:
    if get_origin(kind) is Dated:
        return _parse_dated(get_args(kind)[0], base, given, where, first_month)
    if get_origin(kind) is tuple:
        rows = _convert(given, list, where)
        return tuple(_parse_entry(get_args(kind)[0], MISSING, row, where, first_month) for row in rows)
    if get_origin(kind) is dict:
        return _override(dict, {} if base is MISSING else base, given, where, first_month)
    if is_dataclass(kind):
        return _override(kind, {} if base is MISSING else vars(base), given, where, first_month)
    return _convert(given, kind, where)


def _parse_dated(kind: Any, base: Dated, given: object, where: str, first_month: int) -> Dated:
    """Parse a value that changes over time. A table with no `start` keeps `base` before its first key."""
    table = given if isinstance(given, dict) else {"start": given}
    steps = {_first_day(where, key, first_month): _convert(each, kind, where) for key, each in table.items()}
    earlier = zip((date.min, *base.changes), base.values, strict=True)
    steps |= {day: value for day, value in earlier if day < min(steps, default=date.max)}
    days = sorted(steps)
    return Dated(tuple(days[1:]), tuple(steps[day] for day in days))


def _first_day(where: str, key: str, first_month: int) -> date:
    if key == "start":
        return date.min
    try:
        season = re.fullmatch(r"(\d{4})(/\d\d|/\d{4})?", key)
        return date(int(season[1]), first_month, 1) if season else date.fromisoformat(key)
    except ValueError:
        raise _invalid(
            f'{where} has the key "{key}". Use a season ("2020/21"), a day ("2020-09-06") or start.'
        ) from None


def _convert(value: object, kind: Any, where: str) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise _invalid(f"{where} is {value!r:.60}. {error}.") from None
