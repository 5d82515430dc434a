"""The two things that a strategy is told: a race's card before the off, and its result afterwards."""

import datetime
import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd
from numpy import frombuffer

from gayau.backtest.card.programme import Programme
from gayau.backtest.card.quotes import Quotes
from gayau.backtest.settlement import Settled
from gayau.data.fields import Fields
from gayau.data.rules import Rules
from gayau.support.errors import GayauError, unknown

T = TypeVar("T")

_WIDTH = 8
"""The bytes in each of a starter's figures."""
_WHOLE = np.dtype(np.int64)
_PROGRAMMES: dict[int, Programme] = {}


class ProgrammeHandle:
    """It keeps a programme within reach of the cards that hold it, though none of them refers to that.

    So no attribute of a card, public or private, leads on to another race.
    """

    __slots__ = ("__weakref__",)

    def __init__(self, programme: Programme) -> None:
        _PROGRAMMES[id(self)] = programme
        weakref.finalize(self, _PROGRAMMES.pop, id(self))

    def __deepcopy__(self, memo: object) -> "ProgrammeHandle":
        return self


class _Column(Generic[T]):
    """A read-only attribute that gives the card's part of the column of the same name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, card: "RaceCard", owner: type) -> T:
        return self if card is None else card.column(self.name)  # type: ignore[return-value]


class RaceCard:
    """One race before the off. Arrays are read-only copies, with one entry a starter in order of number."""

    __slots__ = ("_bytes", "_handle", "_key", "_race")
    _bytes: slice
    _key: int
    _handle: ProgrammeHandle
    _race: int

    date = _Column[datetime.date]()
    race_no = _Column[int]()
    venue = _Column[str]()
    race_class = _Column[str]()
    rating_band = _Column[str]()
    distance = _Column[float]()
    surface = _Column[str]()
    rail = _Column[str]()
    going = _Column[str]()
    prize = _Column[float]()
    off_time = _Column[datetime.datetime | None]()
    direction = _Column[str]()
    jumps = _Column[float]()
    handicap = _Column[float]()

    horse_id = _Column[np.ndarray]()
    horse = _Column[np.ndarray]()
    jockey = _Column[np.ndarray]()
    trainer = _Column[np.ndarray]()
    draw = _Column[np.ndarray]()
    carried_weight = _Column[np.ndarray]()
    body_weight = _Column[np.ndarray]()
    gear = _Column[np.ndarray]()
    rating = _Column[np.ndarray]()
    age = _Column[np.ndarray]()
    sex = _Column[np.ndarray]()
    country = _Column[np.ndarray]()
    sire = _Column[np.ndarray]()
    dam_sire = _Column[np.ndarray]()
    bracket = _Column[np.ndarray]()
    stable = _Column[np.ndarray]()

    def __repr__(self) -> str:
        return f"{self.date} {self.venue} race {self.race_no}".replace("  ", " ")

    @property
    def numbers(self) -> np.ndarray:
        return frombuffer(_PROGRAMMES[self._key].numbers[self._bytes], _WHOLE)

    @property
    def odds(self) -> np.ndarray:
        """The Win odds on the board or, without one, those at the line."""
        return frombuffer(_PROGRAMMES[self._key].odds[self._bytes])

    @property
    def market(self) -> np.ndarray:
        """Those odds as win probabilities."""
        return frombuffer(_PROGRAMMES[self._key].market[self._bytes])

    @property
    def line(self) -> np.ndarray:
        """The share of the Win pool that each starter is expected to close with."""
        return frombuffer(_PROGRAMMES[self._key].line[self._bytes])

    @property
    def probability(self) -> np.ndarray:
        """The forecast's win probabilities."""
        return frombuffer(_PROGRAMMES[self._key].probability[self._bytes])

    @property
    def share(self) -> np.ndarray:
        """The part of the race's stake that the profit-loss network puts on each starter."""
        if (share := _PROGRAMMES[self._key].share) is None:
            raise GayauError("These forecasts have no shares. Give the strategy 'needs_shares = True'.")
        return frombuffer(share[self._bytes])

    def shares(self, pool: str) -> np.ndarray:
        """The same for each of a pool's combinations, which the network judges by their value and odds."""
        programme, quotes = _PROGRAMMES[self._key], self.pool(pool)
        if not quotes.odds.size:
            return quotes.odds
        # The network's own shares know nothing of commission.
        if quotes.pool == "win" and not (programme.commission and programme.policy):
            return self.share
        if programme.policy is None:
            raise GayauError(
                f"These shares are for Win alone. For {quotes.pool}, leave out the forecasts' share column, "
                "and give the strategy 'needs_shares = True'."
            )
        usual_return = quotes.terms.share * quotes.probability.sum()
        return programme.policy.shares(self._race, quotes.value + 1, quotes.odds, float(usual_return))

    @property
    def preoff(self) -> bool:
        """Whether the race is decided without its final odds."""
        return bool(_PROGRAMMES[self._key].preoff[self._race])

    @property
    def rules(self) -> Rules:
        return _PROGRAMMES[self._key].rules

    def boards(self, pool: str = "win") -> pd.DataFrame:
        """The odds read so far: one row a reading, oldest first, and one column a number or combination."""
        return _PROGRAMMES[self._key].boards(self._race, pool).copy()

    @property
    def features(self) -> pd.DataFrame:
        """All of the model's features: one row a starter's number."""
        features, rows = _PROGRAMMES[self._key].features(), self._rows
        return pd.DataFrame({name: values[rows].copy() for name, values in features.items()}, self.numbers)

    def feature(self, name: str) -> np.ndarray:
        """One of the model's features, as `gayau features` names it."""
        features = _PROGRAMMES[self._key].features()
        if name not in features:
            raise unknown("feature", name, features)
        return _read_only(features[name][self._rows])

    def past(self, name: str, back: int = 1) -> np.ndarray:
        """A column of each starter's last run, or of so many runs back. It is blank where there is none."""
        return _read_only(_PROGRAMMES[self._key].past.column(name, self._rows, back))

    def past_runs(self, number: int) -> pd.DataFrame:
        """One starter's earlier runs, the latest first."""
        if number not in (numbers := self.numbers.tolist()):
            raise GayauError(f"This race has no starter {number}. Give one of race.numbers.")
        return _PROGRAMMES[self._key].past.frame(self._rows.start + numbers.index(number))

    def pool(self, name: str) -> Quotes:
        """The pool's combinations, with their probabilities and expected dividends."""
        return _PROGRAMMES[self._key].quoter(name)(self._race)

    def orders(self, places: int) -> np.ndarray:
        """The probability of each order of the first 1 to 4 home, as `itertools.permutations` lists them."""
        return _PROGRAMMES[self._key].orders(self._race, places)

    def column(self, name: str) -> Any:
        """A column of the races or the runners by name, unless it is known only after the off."""
        values = _PROGRAMMES[self._key].column(name)
        return values[self._race] if isinstance(values, list) else _read_only(values[self._rows])

    @property
    def _rows(self) -> slice:
        return slice(self._bytes.start // _WIDTH, self._bytes.stop // _WIDTH)


def cards(handle: ProgrammeHandle, fields: Fields, races: np.ndarray) -> Iterator[RaceCard]:
    """The only way to make one. A constructor's call would be a tenth of a simple strategy's whole replay."""
    starts, stops = ((fields.offsets[each] * _WIDTH).tolist() for each in (races, races + 1))
    key, new = id(handle), object.__new__
    for race, span in zip(races.tolist(), map(slice, starts, stops), strict=True):
        card = new(RaceCard)
        card._handle, card._key = handle, key
        card._race, card._bytes = race, span
        yield card


def _read_only(values: np.ndarray) -> np.ndarray:
    own = values.copy()
    own.flags.writeable = False
    return own


@dataclass(frozen=True, eq=False)
class RaceResult:
    card: RaceCard
    position: np.ndarray
    """For each starter; NaN if it did not finish."""
    final_odds: np.ndarray
    bets: tuple[Settled, ...]
    profit: float
    bankroll: float
    """After this race."""
    placed: np.ndarray
    """For each starter, 1 or 0, where the data says only who won and who was placed."""
