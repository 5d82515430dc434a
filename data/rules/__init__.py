"""A circuit's rules: their schema, and loading them from its `rules.toml` or a user's own file.

Each field of `Rules` is an entry of the file, and is checked against its type.
"""

import json
import math
import re
import tomllib
from collections.abc import Collection
from dataclasses import MISSING, dataclass, field, fields, is_dataclass, replace
from datetime import date
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, TypeVar, get_args, get_origin
from zoneinfo import ZoneInfo

import msgspec
import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike

from gayau.data.tables import ANY_LEG, LEG_SHAPES, POOLS
from gayau.support.errors import GayauError, unknown
from gayau.support.limits import unreadable
from gayau.support.messages import money

CIRCUITS = ("hong-kong", "japan", "britain", "exchange", "generic")
"""The built-in circuits. Each is a folder of `data/circuits/`, with _ for - in its name."""
DEFAULT_CIRCUIT = CIRCUITS[0]
_GENERIC = "generic"
CIRCUIT_FILE = "circuit.toml"
"""The file of rules that an export writes beside its tables."""
POUNDS_A_KILOGRAM = 2.20462262

_LARGEST_FILE = 1_000_000
_BASED_ON = "based_on"
_NOT_ENTRIES = ("name", "source")
_LARGEST_AMOUNT = 1e15
_USUAL_FIELD = 10
"""The size of field for which `paid_out` of the Win pool is stated."""
Form = Literal["box", "banker", "formation"]
"""A form of ticket with more than one combination. In a pool on one runner, a box is several selections."""
_POOL_NAME = re.compile(r"[a-z][a-z0-9_]{1,29}")
_Value = TypeVar("_Value")
_Count = Annotated[int, Meta(ge=0, le=1000)]
_Month = Annotated[int, Meta(ge=1, le=12)]
_Amount = Annotated[float, Meta(ge=0, le=_LARGEST_AMOUNT)]
_Share = Annotated[float, Meta(ge=0, le=0.99)]
_Fraction = Annotated[float, Meta(ge=0.01, le=1)]


@dataclass(frozen=True)
class Dated(Generic[_Value]):
    """A value that changes: `values[0]` at first, then `values[i + 1]` from the day `changes[i]` on."""

    changes: tuple[date, ...]
    values: tuple[_Value, ...]

    def on(self, days: ArrayLike | date) -> np.ndarray:
        """Return the value on a day, or on each of many."""
        changes = np.array(self.changes, "datetime64[D]")
        return np.array(self.values)[np.searchsorted(changes, np.asarray(days, "datetime64[D]"), "right")]


@dataclass(frozen=True)
class PoolRules:
    paid_out: Dated[_Fraction] = field(default=Dated((), (1.0,)))
    """The share of the money staked that goes to the winning tickets."""
    least_dividend: _Amount = 0
    dividend_step: _Amount = 0
    """Dividends are cut down to a multiple of this, or not at all if it is 0."""
    least_starters: _Count = 2
    size: Dated[Annotated[float, Meta(ge=1)]] = field(default=Dated((), (math.inf,)))
    """What everyone else stakes on one race; infinite where a stake never lowers its own price."""
    rebate: Dated[_Share] = field(default=Dated((), (0.0,)))
    """The share of a large enough loss that is given back."""
    shares: str = ""
    """The pool whose money or market this one shares."""
    title: Annotated[str, Meta(pattern=r"\A[\w ]{0,30}\Z")] = ""
    """The pool's name on a ticket, if that is not its name here."""
    forms: tuple[Form, ...] = ("box", "banker")
    """The tickets that the operator sells, besides one on a single combination."""


@dataclass(frozen=True)
class Prize:
    """One of the dividends of a pool over several races."""

    title: Annotated[str, Meta(pattern=r"\A[\w ]{1,30}\Z")]
    wins: tuple[str, ...]
    """What the selection in each leg must do, as a name in `LEG_SHAPES`."""
    share: Annotated[float, Meta(ge=0, le=1)] = 0
    """Its part of the money paid out. With none, it is paid only when nobody has won the prizes above it."""
    bonus: bool = False
    """Whether it is paid on top of another prize. Otherwise a combination gets only its best."""


@dataclass(frozen=True)
class Opening:
    """The races with which a pool over several races usually opens."""

    first: tuple[int, ...]
    """Their numbers. Negative ones count back from the meeting's last race, which is -1."""
    races: _Count = 0
    """The size of meeting to which this applies, or 0 for any."""


@dataclass(frozen=True, kw_only=True)
class MultiRaceRules(PoolRules):
    """The entry of a pool over several races, or of a parlay."""

    legs: Annotated[int, Meta(ge=2, le=8)]
    leg: str = "win"
    """What the selection in every leg must do to win the main prize, as a name in `LEG_SHAPES`."""
    lesser_prizes: tuple[Prize, ...] = ()
    opens: tuple[Opening, ...] = ()
    """The last row that fits a meeting applies. With no rows, the pool opens with every race."""
    jackpot: bool = False
    """Whether the pool may go unwon, and be carried forward."""
    parlay_of: tuple[str, ...] = ()
    """For a bet that stakes each leg's return on the next, the pools that its legs may be in.

    A ticket may then have up to `legs` legs. The built-in strategies take two, in the pool `leg`.
    """

    @property
    def prizes(self) -> tuple[Prize, ...]:
        """The main prize, and then the lesser ones."""
        share = 1 - sum(prize.share for prize in self.lesser_prizes)
        return Prize("main", (self.leg,) * self.legs, share), *self.lesser_prizes


@dataclass(frozen=True)
class EachWay:
    """The place terms for races of at least this many starters."""

    starters: _Count
    places: Annotated[int, Meta(ge=1, le=4)]
    fraction: _Fraction
    """The fraction of the odds to one at which the place part is paid."""
    handicap: bool = False
    """Whether only handicaps have these terms."""


@dataclass(frozen=True)
class BookRules:
    """How far a whole field's sum of 1/odds may lie from the usual sum, as a share of that sum."""

    per_runner: Annotated[float, Meta(ge=0, le=0.05)]
    """What each runner beyond ten adds to the usual sum, and each one fewer takes away."""
    shortfall: _Share
    widest_shortfall: _Share
    """How far `shortfall` may widen, in data whose own sums vary widely."""
    excess: _Amount
    """How far a board before the off may exceed the sum, since its margin may be greater."""
    held_up: _Amount = 0
    """Odds that are paid however heavily a favourite is backed. Its race's sum may fall as far as 1."""


@dataclass(frozen=True)
class Rules:
    name: str
    """The built-in circuit that these rules are, or are based on."""
    title: Annotated[str, Meta(pattern=r"\A[^\x00-\x1f]{1,60}\Z")]
    currency: Annotated[str, Meta(pattern=r"\A[^\x00-\x1f<>&\[\]\\]{0,6}\Z")]
    time_zone: str
    season_starts: _Month
    """The month in which a season starts."""
    weight_unit: Literal["lb", "kg"]
    """The unit of reports and of the circuit's own files. The tables hold pounds."""
    unit: Annotated[float, Meta(ge=0.01, le=_LARGEST_AMOUNT)]
    """The least stake, and the step between stakes."""
    three_places_from: _Count
    """With fewer declared runners than this, withdrawn ones included, Place pays the first two only."""
    largest_field: _Count
    believable_gain: _Amount
    """Nats a race over the final odds, beyond which forecasts probably know the results."""
    book: BookRules
    pools: dict[str, PoolRules]
    multi_race: dict[str, MultiRaceRules] = field(default_factory=dict)
    """The pools over several races. A file lists them under `pools` too."""
    venues: tuple[str, ...] = ()
    """Courses by which races are known to be of this circuit."""
    rebate_least_loss: _Amount = 0
    """What a ticket must lose to earn a rebate."""
    commission: _Share = 0
    """The share that is charged on the net winnings in each market."""
    stake_limit: Annotated[float, Meta(gt=0, le=1000)] = 0.005
    """The most that a market bears from one bettor in a race, as a share of everyone else's money.

    At the default, but not at twice that, `kelly` still profits if pools are a quarter of their estimate.
    """
    flexi: bool = False
    """Whether a ticket's total may be spread over its combinations at less than the unit each."""
    odds_cut_off: bool = False
    """Whether displayed odds are the dividend cut off: to one decimal, and from 10 up to a whole number."""
    live_odds: bool = False
    """Whether gayau can read the circuit's odds as they change."""
    paired_pools: tuple[tuple[str, ...], ...] = ()
    """Pairs of pools in which one ticket can carry the same stakes."""
    each_way: tuple[EachWay, ...] = ()
    """The place terms. The last row that fits a race applies."""
    source: str = field(default="", compare=False, repr=False)
    """The text of the user's file that overrides the built-in circuit."""

    @property
    def all_pools(self) -> dict[str, PoolRules]:
        """The pools on one race, and then those over several."""
        return {**self.pools, **self.multi_race}

    @property
    def allows_laying(self) -> bool:
        """Whether some pool takes bets against a horse."""
        return any(POOLS[name].against for name in self.pools)

    @property
    def pays_rebates(self) -> bool:
        return any(any(pool.rebate.values) for pool in self.all_pools.values())

    def sold_with(self, pool: str) -> str | None:
        """Return the other pool that a ticket in this one can also be in."""
        return next((pair[pair[0] == pool] for pair in self.paired_pools if pool in pair), None)

    def money(self, amount: float, signed: bool = False) -> str:
        return money(amount, self.currency, signed)

    def season_of(self, dates: ArrayLike | date) -> np.ndarray:
        """Return the year in which each date's season starts."""
        months = np.asarray(dates).astype("datetime64[M]").astype(np.int64)
        return (months - (self.season_starts - 1)) // 12 + 1970

    def season_name(self, season: int) -> str:
        """Return '2016/17', or '2016' where the year is the season."""
        return str(season) if self.season_starts == 1 else f"{season}/{(season + 1) % 100:02d}"

    def usual_book(self, starters: ArrayLike, days: ArrayLike | date) -> np.ndarray:
        """Return what 1/odds usually sums to over a whole field of this size."""
        growth = self.book.per_runner * (np.asarray(starters) - _USUAL_FIELD)
        return 1 / self.pools["win"].paid_out.on(days) + growth

    def lean_book(self, starters: ArrayLike, days: ArrayLike | date) -> np.ndarray:
        """Return `usual_book` without its growth beyond ten runners, which a tote's margin lacks."""
        return self.usual_book(np.minimum(starters, _USUAL_FIELD), days)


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
        raise unreadable(path, error) from None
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
    month = _convert(entries.get("season_starts", base.season_starts), _Month, "season_starts")
    rules = _override(Rules, vars(base), _split_pools(entries, base.multi_race), "", month)
    if round(rules.unit, 2) != rules.unit:
        raise _invalid(f"unit is {rules.unit!r}. Make it a whole number of cents.")
    try:
        ZoneInfo(rules.time_zone)
    except (KeyError, ValueError, OSError):
        raise _invalid(f"time_zone is {rules.time_zone!r}. Name one like 'Europe/Paris'.") from None
    for name, pool in rules.pools.items():
        if pool.shares and pool.shares not in rules.pools:
            raise unknown(f"pool for {name} to share", pool.shares, rules.pools)
    for pair in rules.paired_pools:
        shapes = {(POOLS[name].picks, POOLS[name].ordered) if name in rules.pools else name for name in pair}
        if not (len(pair) == len(set(pair)) == 2 and len(shapes) == 1):
            raise _invalid(
                f'paired_pools has {list(pair)}. Name two pools that are alike, as ["win", "place"].'
            )
    for name, multi_race in rules.multi_race.items():
        _check_multi_race(name, multi_race, rules)
    if base.source:
        # A store keeps one text, so it must also hold the overrides that `base` already had.
        text = "".join(f"{name} = {_to_toml(getattr(rules, name))}\n" for name in _entry_types(Rules))
        text = f'{_BASED_ON} = "{rules.name}"\n{text}'
    return replace(rules, source=text, live_odds=rules.live_odds and _built_in(rules.name).live_odds)


def _split_pools(entries: dict[str, Any], known: Collection[str] = ()) -> dict[str, Any]:
    """Move the pools that have legs from a file's `pools` to `multi_race`."""
    pools = _convert(entries.get("pools", {}), dict[str, Any], "pools")
    moved = {
        name: pool
        for name, pool in pools.items()
        if name not in POOLS and (name in known or (isinstance(pool, dict) and "legs" in pool))
    }
    given = _convert(entries.get("multi_race", {}), dict[str, Any], "multi_race")
    return entries | {"pools": {n: pools[n] for n in pools if n not in moved}, "multi_race": given | moved}


def _check_multi_race(name: str, pool: MultiRaceRules, rules: Rules) -> None:
    if name in POOLS or not _POOL_NAME.fullmatch(name):
        raise _invalid(f"A pool with legs cannot be called {name:.40}. Name it like pick_4.")
    if pool.parlay_of:
        plain = [each for each in rules.pools if not (POOLS[each].by_bracket or POOLS[each].at_win_odds)]
        for leg in {pool.leg, *pool.parlay_of}.difference(plain):
            raise unknown(f"pool for a leg of {name}", leg, plain)
        return
    for prize in pool.prizes:
        for leg in set(prize.wins).difference(LEG_SHAPES):
            raise unknown(f"kind of leg in {name}", leg, LEG_SHAPES)
        picks = {LEG_SHAPES[leg].picks for leg in prize.wins if leg != ANY_LEG}
        if len(prize.wins) != pool.legs or picks != {LEG_SHAPES[pool.leg].picks}:
            raise _invalid(
                f"The {prize.title} prize of {name} must say what wins in each of {pool.legs} legs."
            )
    if pool.prizes[0].share <= 0:
        raise _invalid(f"The lesser prizes of {name} leave nothing for its main one. Lower their shares.")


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
    if turnover := entries.pop("turnover", None):
        # A built-in circuit gives each pool's size in the last of these seasons.
        *_, latest = turnover.values()
        for pool in entries["pools"].values():
            if size := pool.get("size"):
                pool["size"] = {season: size * total / latest for season, total in turnover.items()}
    return _override(Rules, {"name": name}, _split_pools(entries), "", entries["season_starts"])


def _normalise_name(name: str) -> str:
    return re.sub(r"[\s_]+", "-", name.strip().lower())


def _entry_types(kind: Any) -> dict[str, Any]:
    if not is_dataclass(kind):
        return dict.fromkeys(POOLS, PoolRules)
    return {each.name: each.type for each in fields(kind) if each.name not in _NOT_ENTRIES}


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
    if kind == dict[str, MultiRaceRules]:
        pools = {} if base is MISSING else base
        return pools | {
            name: _parse_entry(MultiRaceRules, pools.get(name, MISSING), pool, f"pools.{name}", first_month)
            for name, pool in given.items()
        }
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
