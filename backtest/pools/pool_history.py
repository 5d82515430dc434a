"""One pool through the history: where it was open, what it paid, and what that teaches of its dividends.

Dividends are on record for the winners only. The first guess at any other is the pool's payout over its
chance by the market. That is corrected for its rarity, and for the forecast's lean, log(forecast / market):
the pool's crowd knows part of what a model knows, so what the model likes pays less than the guess.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from gayau.backtest.pools import records
from gayau.backtest.pools.chances import USUAL_DISCOUNTS, Chances, Rows
from gayau.backtest.pools.combinations import Layout
from gayau.backtest.pools.expectation import Expectation, Predictors, Prior
from gayau.backtest.pools.records import Records
from gayau.backtest.pools.snapshots import PastMarkets, Snapshot
from gayau.data import soundness
from gayau.data.history import History
from gayau.data.rules import PoolRules
from gayau.data.tables import DIVIDEND_STAKE, POOLS, REFUND, VOID, Pool

_FIRST_HOME = 4
"""A result that lists no more runners than this, without odds, is taken to list only the first home."""
_LEAST_CHANCE = 1e-15
_FURTHEST_LEAN = math.exp(3)
_WEIGHTS = [(0, 0.05), (-0.06, 0.03), (-0.02, 0.01), (-0.2, 0.15)]
"""Of a constant, the rarity, its square and the lean."""
_SCATTER_A_PICK = 0.2
"""The more runners a ticket names, the fewer people hold it, and the more its dividend scatters."""
_LONGSHOT_MOVE, _STEADYING = 1.3, 1.6
"""In Hong Kong a Win price moves by 1.3 spreads for a rank outsider, and by 0.6 for a runner with 40%."""


class Prices(NamedTuple):
    probability: np.ndarray
    market: np.ndarray
    odds: np.ndarray


@dataclass(frozen=True, eq=False)
class PoolHistory:
    """A pool on the first few home that is settled by its dividends. Other pools say how they differ."""

    name: str
    past: PastMarkets

    repeats: ClassVar[bool] = False
    """Whether a bet may name one number twice."""

    @property
    def history(self) -> History:
        return self.past.history

    @property
    def rules(self) -> PoolRules:
        return self.past.rules.pools[self.name]

    @cached_property
    def kind(self) -> Pool:
        return POOLS[self.name]

    # What can be backed

    @cached_property
    def open(self) -> np.ndarray:
        return self.offered()

    def offered(self) -> np.ndarray:
        """Whether each race takes bets: it has dividends or, if unrun or refunded, a large enough field."""
        sizes, unpaid = self.history.fields.sizes, ~self.history.was_run | self.refunded
        return np.where(unpaid, sizes >= self.rules.least_starters, self.paid > 0) & (sizes >= self.places)

    @cached_property
    def places(self) -> np.ndarray:
        """How far down each race's finishing order the pool pays."""
        return np.full(len(self.history.races), self.kind.places)

    @cached_property
    def winners(self) -> np.ndarray:
        """How many combinations win in each race, dead heats aside."""
        which, layouts = self.layouts
        return np.array([layout.paid for layout in layouts])[which]

    @cached_property
    def labels(self) -> np.ndarray:
        """The number by which a bet names each starter."""
        return self.history.starters["number"].to_numpy()

    @cached_property
    def layouts(self) -> tuple[np.ndarray, list[Layout]]:
        """Each race's layout, as its place in the list."""
        which, shapes = pd.factorize(self.places << 32 | self.history.fields.sizes * self.open)
        return which, [self._layout(*divmod(shape, 1 << 32)) for shape in shapes.tolist()]

    def _layout(self, places: int, starters: int) -> Layout:
        return Layout(self.kind._replace(places=places), starters)

    def locate(self, races: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """The rows of the starters that columns of numbers name, or -1."""
        return self.history.locate(races, numbers)

    @cached_property
    def running(self) -> list[frozenset[int]]:
        """Each race's numbers. Races that are numbered from 1 without a gap share their sets."""
        numbers, fields = self.labels, self.history.fields
        unbroken = [frozenset(range(1, size + 1)) for size in range(fields.sizes.max() + 1)]
        running = [unbroken[size] for size in fields.sizes.tolist()]
        gaps = np.flatnonzero(numbers != np.arange(len(numbers)) - fields.offsets[fields.race] + 1)
        for race in set(fields.race[gaps].tolist()):
            running[race] = frozenset(numbers[fields.offsets[race] : fields.offsets[race + 1]].tolist())
        return running

    def needs(self, numbers: tuple[int, ...]) -> tuple[int, ...]:
        """What must be `running` for a bet on these numbers to stand."""
        return numbers

    def declared(self, race: int, numbers: tuple[int, ...]) -> bool:
        """Whether the race had these numbers before any withdrawal."""
        return all(number in self.running[race] or (race, number) in self._withdrawn for number in numbers)

    @cached_property
    def whole_field(self) -> np.ndarray:
        """Whether each race's result lists every starter, so that any other number did not run."""
        state, sizes = self.history.races["state"].to_numpy(), self.history.fields.sizes
        partial = (state == soundness.INCOMPLETE) | ((state == soundness.UNPRICED) & (sizes <= _FIRST_HOME))
        return self.history.was_run & ~partial

    @cached_property
    def standing(self) -> list[frozenset[int]]:
        """The numbers on which each race's bets stand: those `running`, or none if the pool is refunded."""
        standing = self.running.copy()
        for race in np.flatnonzero(self.refunded).tolist():
            standing[race] = frozenset()
        return standing

    @cached_property
    def _withdrawn(self) -> set[tuple[int, int]]:
        withdrawn = self.history.withdrawn
        return set(zip(withdrawn["race"].tolist(), withdrawn["number"].tolist(), strict=True))

    # What it paid

    @cached_property
    def dividends(self) -> Records:
        return self.official()

    @cached_property
    def dividends_of(self) -> dict[tuple[int, ...], dict[int, float]]:
        """For each combination of numbers, the races that paid it and their return on 1."""
        # A race may be declared void after it was run, and so have a winner at listed odds.
        race, rows, odds = (each[..., ~self.refunded[self.dividends.race]] for each in self.dividends)
        numbers = self.labels[rows]
        order = np.lexsort(numbers)
        numbers, races, paid = numbers[:, order], race[order].tolist(), odds[order].tolist()
        firsts = np.flatnonzero(np.diff(numbers, prepend=-1).any(axis=0))
        spans = map(slice, firsts.tolist(), [*firsts[1:].tolist(), None])
        return {
            tuple(combination): dict(zip(races[span], paid[span], strict=True))
            for combination, span in zip(numbers[:, firsts].T.tolist(), spans, strict=False)
        }

    def official(self) -> Records:
        paid = self.history.dividends[self.history.dividends["pool"] == self.name]
        return self.read(paid.assign(odds=paid["dividend"] / DIVIDEND_STAKE))

    def read(self, table: pd.DataFrame) -> Records:
        return records.read(self.history, self.kind, table, self.locate)

    @cached_property
    def paid(self) -> np.ndarray:
        """How many dividends each race has."""
        return np.bincount(self.dividends.race, minlength=len(self.history.races))

    @cached_property
    def refunded(self) -> np.ndarray:
        """Whether each race's stakes were all given back.

        The pool's own rows among the dividends say so. Without any, it is refunded if the race was void or
        had too few starters. Some totes carry on with fewer than they open with, so any field as large as
        one that has paid is enough.
        """
        dividends, withdrawn, sizes = (
            self.history.dividends,
            self.history.withdrawn,
            self.history.fields.sizes,
        )

        def has(rows: pd.DataFrame, kept: pd.Series) -> np.ndarray:
            return np.bincount(rows["race"][kept], minlength=len(sizes)) > 0

        own, refund = dividends["pool"] == self.name, dividends["combination"] == REFUND
        void = has(dividends, refund & (dividends["pool"] == "win"))
        void |= has(withdrawn, withdrawn["status"] == VOID) & ~self.history.was_run
        least = sizes[self.whole_field & (self.paid > 0)].min(initial=self.rules.least_starters)
        too_few = self.whole_field & (sizes < least)
        return np.where(has(dividends, own), has(dividends, own & refund), void | too_few)

    @cached_property
    def paid_out(self) -> np.ndarray:
        return self.rules.paid_out.on(self.history.days).astype(float)

    @cached_property
    def least_odds(self) -> float:
        return self.rules.least_dividend / DIVIDEND_STAKE

    @cached_property
    def ordinary(self) -> Records:
        """The dividends to learn from. A dead heat splits the pool, which leaves expected returns alone."""
        race, rows, odds = self.dividends
        usable = (self.history.sound & (self.paid == self.winners))[race]
        return Records(race[usable], rows[:, usable], odds[usable])

    # What it is expected to pay

    def chance(self, chances: Chances, races: np.ndarray, rows: Rows) -> np.ndarray:
        return chances.of(self.kind, rows)

    def prices(self, snapshot: Snapshot, races: np.ndarray, rows: Rows) -> Prices:
        """The prices of combinations, each a race and its starters."""
        probability, market = self._chances(snapshot, races, rows)
        return Prices(probability, market, self._odds(snapshot, races, rows, probability, market))

    def moved(self, odds: np.ndarray, move: np.ndarray) -> np.ndarray:
        """The odds after the betting has moved against the runners by so much, in logs."""
        return np.maximum(odds * np.exp(move), max(self.least_odds, 1))

    def sensitivity(self, market: np.ndarray) -> np.ndarray | float:
        """How far a price moves, in spreads. Its picks move apart from each other, each by its discount."""
        picks, places = self.kind.picks, self.kind.places
        each = np.mean([1, *USUAL_DISCOUNTS[0]][:places]) * (1 - market if picks < places else 1)
        if picks > 1:
            return math.sqrt(picks) * each
        return each * _LONGSHOT_MOVE * (1 - market / places) ** _STEADYING

    @property
    def scatter(self) -> np.ndarray:
        """For each race, the standard deviation of a log dividend once the final Win odds are known."""
        return self._expectation.scatter

    def _chances(self, snapshot: Snapshot, races: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        market = np.maximum(self.chance(snapshot.market, races, rows), _LEAST_CHANCE)
        return self.chance(snapshot.forecast, races, rows), market

    def _odds(
        self, snapshot: Snapshot, races: np.ndarray, rows: Rows, probability: np.ndarray, market: np.ndarray
    ) -> np.ndarray:
        return self._expectation.of(races, self._predictors(races, probability, market))

    def _predictors(self, races: np.ndarray, probability: np.ndarray, market: np.ndarray) -> Predictors:
        fair = 1 / market
        rarity = np.log((self._at_random[races] * fair).astype(np.float32))
        lean = np.log((probability * fair).astype(np.float32).clip(1 / _FURTHEST_LEAN, _FURTHEST_LEAN))
        return Predictors(self.paid_out[races] * fair, [1, rarity, rarity**2, lean])

    @cached_property
    def _expectation(self) -> Expectation:
        race, rows, odds = self.ordinary
        predictors = self._predictors(race, *self._chances(self.past.closing, race, rows))
        prior = Prior(_WEIGHTS, _SCATTER_A_PICK * self.kind.picks)
        return Expectation(self.past.step, race, predictors, odds, prior)

    @cached_property
    def _at_random(self) -> np.ndarray:
        """The chance in each race that a combination picked at random wins."""
        which, layouts = self.layouts
        return self.winners / np.array([max(layout.count, 1) for layout in layouts])[which]
