"""What a strategy is shown: a race's card before the off, and its result afterwards."""

import datetime
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from gayau.backtest.bets import MultiRaceBet
from gayau.backtest.leg_bets import quote
from gayau.backtest.leg_tickets import parlays_of, ticket_of
from gayau.backtest.pools.combinations import finishing_orders
from gayau.backtest.quotes import Quotes
from gayau.backtest.settlement import SettledBet
from gayau.backtest.tote import Tote
from gayau.data.rules import Rules
from gayau.data.tables import PoolShape
from gayau.support.errors import GayauError, unknown

T = TypeVar("T")


class ToteKey:
    """Stands for a tote without referring to it.

    A card holds this key in place of the tote, so none of its attributes, public or private, leads to
    another race or to a result.
    """

    def __init__(self, tote: Tote) -> None:
        _TOTES[self] = tote
        self.pools_quoted: dict[str, None] = {}

    @cached_property
    def ahead(self) -> "ToteKey":
        """The key of the cards of later races."""
        return ToteKey(_TOTES[self].ahead)

    def __deepcopy__(self, memo: object) -> "ToteKey":
        return self


_TOTES: WeakKeyDictionary[ToteKey, Tote] = WeakKeyDictionary()


class _Column(Generic[T]):
    """A read-only attribute that returns the card's part of the column of the same name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, card: "RaceCard", owner: type) -> T:
        return self if card is None else card.column(self.name)  # type: ignore[return-value]


class RaceCard:
    """One race before the off. Arrays are read-only copies, with an entry for each starter by number."""

    __slots__ = ("_key", "_race", "_rows")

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

    def __init__(self, key: ToteKey, race: int, rows: slice) -> None:
        self._key = key
        self._race = race
        self._rows = rows

    def __repr__(self) -> str:
        return f"{self.date} {self.venue} race {self.race_no}".replace("  ", " ")

    @property
    def numbers(self) -> np.ndarray:
        return _read_only(_TOTES[self._key].pools["win"].labels[self._rows])

    @property
    def odds(self) -> np.ndarray:
        """The Win odds on the board or, without one, those at the line."""
        return _read_only(_TOTES[self._key].markets.board.odds[self._rows])

    @property
    def market(self) -> np.ndarray:
        """The win probabilities that `odds` imply."""
        return _read_only(_TOTES[self._key].markets.board.market.win[self._rows])

    @property
    def line(self) -> np.ndarray:
        """The share of the Win pool that each starter is expected to close with."""
        return _read_only(_TOTES[self._key].markets.line.market.win[self._rows])

    @property
    def probability(self) -> np.ndarray:
        """The forecast's win probabilities."""
        return _read_only(_TOTES[self._key].markets.line.forecast.win[self._rows])

    @property
    def share(self) -> np.ndarray:
        """The fraction of the race's stake that the profit-loss network puts on each starter."""
        if (share := _TOTES[self._key].forecasts.share) is None:
            message = "These forecasts have no shares. Give the strategy 'needs_shares = True'."
            raise GayauError(message, "no_data")
        return _read_only(share[self._rows].astype(float))

    def shares(self, pool: str) -> np.ndarray:
        """Return the fraction of the race's stake that the network puts on each of a pool's combinations."""
        tote, quotes = _TOTES[self._key], self.pool(pool)
        policy = tote.forecasts.policy
        if not quotes.odds.size:
            return quotes.odds
        # The network's own shares take no account of commission.
        if quotes.pool == "win" and not (tote.commission and policy):
            return self.share
        if policy is None:
            raise GayauError(
                f"These shares are for Win alone. For {quotes.pool}, leave out the forecasts' share column, "
                "and give the strategy 'needs_shares = True'.",
                "no_data",
            )
        usual_return = quotes.terms.share * quotes.probability.sum()
        return policy.shares(self._race, quotes.value + 1, quotes.odds, float(usual_return))

    @property
    def preoff(self) -> bool:
        """Whether the race is decided without its final odds."""
        return not _TOTES[self._key].markets.line.final[self._race]

    @property
    def rules(self) -> Rules:
        return _TOTES[self._key].card_rules

    def boards(self, pool: str = "win") -> pd.DataFrame:
        """Return the odds so far, with a row for each reading and a column for each number or combination."""
        tote = _TOTES[self._key]
        return tote.forecasts.board.so_far(self._race, tote.pool(pool).name).copy()

    @property
    def features(self) -> pd.DataFrame:
        """All of the model's features, indexed by the starters' numbers."""
        features = _TOTES[self._key].features
        return pd.DataFrame(
            {name: values[self._rows].copy() for name, values in features.items()}, self.numbers
        )

    def feature(self, name: str) -> np.ndarray:
        """Return one of the model's features, by the name that `gayau features` gives it."""
        features = _TOTES[self._key].features
        if name not in features:
            raise unknown("feature", name, features)
        return _read_only(features[name][self._rows])

    def past(self, name: str, back: int = 1) -> np.ndarray:
        """Return a column of each starter's last run, or of an earlier one. It is blank if there is none."""
        return _read_only(_TOTES[self._key].columns.past(name, self._rows, back))

    def past_runs(self, number: int) -> pd.DataFrame:
        """Return one starter's earlier runs, the latest first."""
        if number not in (numbers := self.numbers.tolist()):
            raise GayauError(f"This race has no starter {number}. Give one of race.numbers.")
        return _TOTES[self._key].columns.past_runs(self._rows.start + numbers.index(number))

    def pool(self, name: str) -> Quotes:
        """Return the pool's combinations, with their probabilities and expected dividends."""
        quotes = _TOTES[self._key].quotes(name, self._race)
        self._key.pools_quoted[quotes.pool] = None
        return quotes

    @property
    def later(self) -> list["RaceCard"]:
        """The cards of the day's later races as they stand at this one's off, which is without their odds."""
        days = _TOTES[self._key].history.days
        return self._later_cards(range(self._race + 1, days.searchsorted(days[self._race], "right")))

    def legs(self, pool: str) -> list["RaceCard"]:
        """Return the cards of a pool over several races, this one first, or none unless it opens here."""
        own = _TOTES[self._key].multi_race_pool(pool)
        self._key.pools_quoted[own.name] = None
        legs = own.openings.get(self._race)
        cards = [self, *self._later_cards(legs[1:])] if legs else []
        return cards if len(cards) == len(legs or ()) else []

    def quote(
        self, pool: str, selection: str, stake: float = 0, legs: str | Iterable[int] | None = None
    ) -> pd.DataFrame:
        """Price a ticket over several races, at this stake on each combination.

        Each has a row of `probability`, `market`, `odds` and `value`, if the pool takes the ticket here.
        """
        tote = _TOTES[self._key]
        ticket = ticket_of(
            tote.multi_race_pool(pool), self._race, MultiRaceBet.of(pool, selection, stake, legs=legs)
        )
        return quote(tote, parlays_of(ticket, 1, 0) if ticket else [], stake)

    def _later_cards(self, races: Iterable[int]) -> list["RaceCard"]:
        sizes = _TOTES[self._key.ahead].history.fields.sizes
        return [
            card
            for _, card in cards_of(
                self._key.ahead, np.array([race for race in races if sizes[race]], np.int64)
            )
        ]

    def orders(self, places: int) -> np.ndarray:
        """Return the chance of each order of the first 1 to 4, as `itertools.permutations` lists them."""
        if places not in (1, 2, 3, 4):
            raise GayauError(f"Orders are known for the first 1 to 4 places, not {places}.")
        rows = finishing_orders(places, self._rows.stop - self._rows.start) + self._rows.start
        return _TOTES[self._key].markets.line.forecast.of(PoolShape(places, places, ordered=True), rows)

    def column(self, name: str) -> Any:
        """Return a column of the races or the runners by name, unless it is known only after the off."""
        values = _TOTES[self._key].columns.current(name)
        return values[self._race] if isinstance(values, list) else _read_only(values[self._rows])


def cards_of(key: ToteKey, races: np.ndarray) -> Iterator[tuple[int, RaceCard]]:
    """Return each of the races with its card."""
    offsets = _TOTES[key].history.fields.offsets
    rows = map(slice, offsets[races].tolist(), offsets[races + 1].tolist())
    return zip(races.tolist(), map(RaceCard, repeat(key), races.tolist(), rows), strict=True)


def whereabouts(card: RaceCard) -> tuple[ToteKey, int]:
    """Return what `cards_of` made a card from. It is for the engine, and not for strategies."""
    return card._key, card._race


def tote_of(key: ToteKey) -> Tote:
    """Return the tote that a key stands for. It is for the engine, and not for strategies."""
    return _TOTES[key]


def _read_only(values: np.ndarray) -> np.ndarray:
    """Return a read-only copy. A view would lead to the other races' values."""
    values = values.copy()
    # Passing `write` by keyword would nearly double the time of this function.
    values.setflags(False)  # type: ignore[call-arg]
    return values


@dataclass(frozen=True, eq=False)
class RaceResult:
    card: RaceCard
    position: np.ndarray
    """Each starter's finishing position, or NaN if it did not finish."""
    final_odds: np.ndarray
    bets: tuple[SettledBet, ...]
    profit: float
    bankroll: float
    """The bankroll after this race."""
    placed: np.ndarray
    """Whether each starter was placed, as 1 or 0, where the data says only who won and who was placed."""
