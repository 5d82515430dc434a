"""The two things that a strategy is told: a race's card before the off, and its result afterwards."""

import datetime
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from gayau.backtest.programme import Programme
from gayau.backtest.quotes import Quotes
from gayau.data.rules import Rules
from gayau.data.tables import race_name
from gayau.support.errors import GayauError

T = TypeVar("T")


class _Column(Generic[T]):
    """A read-only attribute that gives the card's part of the column of the same name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, card: "RaceCard", owner: type) -> T:
        return self if card is None else card.column(self.name)  # type: ignore[return-value]


class RaceCard:
    """One race before the off. Arrays are read-only, with one entry a starter in order of number."""

    __slots__ = ("_programme", "_race", "_rows")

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

    horse_id = _Column[np.ndarray]()
    horse = _Column[np.ndarray]()
    jockey = _Column[np.ndarray]()
    trainer = _Column[np.ndarray]()
    draw = _Column[np.ndarray]()
    carried_weight = _Column[np.ndarray]()
    body_weight = _Column[np.ndarray]()
    gear = _Column[np.ndarray]()

    def __init__(self, programme: Programme, race: int, rows: slice) -> None:
        self._programme = programme
        self._race = race
        self._rows = rows

    def __repr__(self) -> str:
        return race_name(self.date, self.race_no, self.venue)

    @property
    def numbers(self) -> np.ndarray:
        return self._programme.numbers[self._rows]

    @property
    def odds(self) -> np.ndarray:
        """The board: Win odds as displayed."""
        return self._programme.odds[self._rows]

    @property
    def market(self) -> np.ndarray:
        """The board's win probabilities."""
        return self._programme.market[self._rows]

    @property
    def probability(self) -> np.ndarray:
        """The forecast's win probabilities."""
        return self._programme.probability[self._rows]

    @property
    def share(self) -> np.ndarray:
        """The part of the race's stake that the profit-loss network puts on each starter."""
        if self._programme.share is None:
            raise GayauError("These forecasts have no shares. Give the strategy 'needs_shares = True'.")
        return self._programme.share[self._rows]

    @property
    def preoff(self) -> bool:
        """Whether the board was read before the off. If not, it is the final odds."""
        return bool(self._programme.preoff[self._race])

    @property
    def rules(self) -> Rules:
        return self._programme.rules

    def pool(self, name: str) -> Quotes:
        """The pool's combinations, with their probabilities and expected dividends."""
        return self._programme.quoter(name)(self._race)

    def orders(self, places: int) -> np.ndarray:
        """The probability of each order of the first 1 to 4 home, as `itertools.permutations` lists them."""
        return self._programme.orders(self._race, places)

    def column(self, name: str) -> Any:
        """A column of the races or the runners by name, unless it is known only after the off."""
        values = self._programme.column(name)
        return values[self._race] if isinstance(values, list) else values[self._rows]


class Settled(NamedTuple):
    """A bet as it was accepted, and what it returned."""

    pool: str
    combination: tuple[int, ...]
    stake: float
    payout: float
    rebate: float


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
