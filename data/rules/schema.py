"""The schema of a circuit's rules. Each field is an entry of its TOML file, checked against its type."""

import math
from dataclasses import dataclass, field
from datetime import date
from typing import Annotated, Generic, Literal, TypeVar

import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike

from gayau.data.tables import POOLS
from gayau.support.messages import money

POUNDS_A_KILOGRAM = 2.20462262

_LARGEST_AMOUNT = 1e15
_USUAL_FIELD = 10
"""The size of field for which `paid_out` of the Win pool is stated."""
_Value = TypeVar("_Value")
_Count = Annotated[int, Meta(ge=0, le=1000)]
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
    season_starts: Annotated[int, Meta(ge=1, le=12)]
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
    venues: tuple[str, ...] = ()
    """Courses by which races are known to be of this circuit."""
    rebate_least_loss: _Amount = 0
    """What a ticket must lose to earn a rebate."""
    commission: _Share = 0
    """The share that is charged on the net winnings in each market."""
    flexi: bool = False
    """Whether a ticket's total may be spread over its combinations at less than the unit each."""
    odds_cut_off: bool = False
    """Whether displayed odds are the dividend cut off: to one decimal, and from 10 up to a whole number."""
    live_odds: bool = False
    """Whether gayau can read the circuit's odds as they change."""
    each_way: tuple[EachWay, ...] = ()
    """The place terms. The last row that fits a race applies."""
    source: str = field(default="", compare=False, repr=False)
    """The text of the user's file that overrides the built-in circuit."""

    @property
    def allows_laying(self) -> bool:
        """Whether some pool takes bets against a horse."""
        return any(POOLS[name].against for name in self.pools)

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
