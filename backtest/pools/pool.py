"""One pool through the history: what can be backed, what it is expected to pay, and what it paid.

Dividends are on record for winning combinations only. The baseline for any other is the pool's payout over
the combination's probability by the market. A regression corrects that for the combination's rarity and for
the forecast's edge, log(forecast / market): the pool's bettors know part of what a model knows, so what the
model likes pays less than the baseline.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from gayau.backtest.pools.chances import PRIOR_DISCOUNTS, Chances, Rows
from gayau.backtest.pools.combinations import Layout, Numbers, canonical
from gayau.backtest.pools.markets import Markets, Snapshot, shared_property
from gayau.backtest.pools.pool_board import PoolBoard, persistence_prior
from gayau.backtest.pools.price_model import Predictors, PriceModel, Prior
from gayau.backtest.pools.records import Records, lists_whole_field, parse_records, refunded_races
from gayau.backtest.pools.terms import UNDILUTED, PoolSizes, Terms, pool_sizes
from gayau.data.locating import RunnerIndex
from gayau.data.tables import DIVIDEND_STAKE, POOLS
from gayau.support.errors import GayauError
from gayau.support.keys import pair_keys

MIN_CHANCE = 1e-15
_MAX_EDGE_RATIO = math.exp(3)
"""A judgement: the regression is not extrapolated past a forecast of 20 times the market."""
PRIOR_WEIGHTS = [(0, 0.05), (-0.06, 0.03), (-0.02, 0.01), (-0.2, 0.15)]
"""For a constant, the rarity, its square and the edge. They are round figures from Hong Kong."""
_SCATTER_PER_PICK = 0.2
"""A round figure from Hong Kong. The more picks, the fewer tickets win, and the more a dividend varies."""
_LONGSHOT_VOLATILITY, _VOLATILITY_POWER = 1.3, 1.6
"""In Hong Kong a Win price moves by 1.3 spreads for a rank outsider, and by 0.6 for a runner with 40%."""


class Prices(NamedTuple):
    probability: np.ndarray
    market: np.ndarray
    odds: np.ndarray


def rarity_and_edge(uniform: np.ndarray, probability: np.ndarray, fair: np.ndarray) -> list[np.ndarray]:
    """Return the logs of a random pick's chance and of the forecast's, over the market's of 1 / `fair`."""
    edge = (probability * fair).astype(np.float32).clip(1 / _MAX_EDGE_RATIO, _MAX_EDGE_RATIO)
    return [np.log((uniform * fair).astype(np.float32)), np.log(edge)]


@dataclass(frozen=True, eq=False, slots=True)
class Combination:
    """Valid numbers in a pool, with direct references to what accepting and settling a bet on them needs."""

    pool: "Pool"
    numbers: Numbers
    requires: Numbers
    """A bet stands in a race whose `standing` holds all of these, and is otherwise refunded."""
    standing: list[frozenset[int]]
    open: list[bool]
    dividends: dict[int, float]
    """The return on 1, by the races in which the combination won."""


class Pool:
    """A pool on the first few finishers that official dividends settle. Subclasses say how others differ.

    Methods take combinations as `races` and `rows`: each one's race, and its rows in `History.starters`.
    """

    variance_factor: ClassVar[float] = 1
    """A bet at odds d has the variance of a plain bet at 1 + variance_factor * (d - 1)."""
    usually_returns_stake: ClassVar[bool] = False
    """Whether nearly all of a race's bets win, so that their stakes are hardly at risk together."""
    pays_more_for_first: ClassVar[bool] = False

    def __init__(self, name: str, markets: Markets, commission: float, step: float) -> None:
        self.name = name
        self.shape = POOLS[name]
        self.markets = markets
        self.history = markets.history
        self.rules = markets.rules.pools[name]
        self.commission = commission
        self.step = step
        self.min_odds = self.rules.least_dividend / DIVIDEND_STAKE
        # First 4 and Quartet are paid from one fund, as are an exchange's Win bets and lays.
        self.fund = self.rules.shares or name
        self.shared_fits: dict[Any, Any] = markets.shared_fits.setdefault((Pool, name), {})
        self.combination = cache(self._combination)

    # What can be backed

    @shared_property
    def open(self) -> np.ndarray:
        """Whether each race takes bets."""
        return self._is_offered()

    @property
    def lacks_dividends(self) -> np.ndarray:
        """Whether each race takes no bets for want of dividends."""
        return ~self.open

    @shared_property
    def places(self) -> np.ndarray:
        """How far down the finishing order the pool pays in each race."""
        return np.full(len(self.history.races), self.shape.places)

    @shared_property
    def labels(self) -> np.ndarray:
        """The number by which a bet names each starter."""
        return self.history.starters["number"].to_numpy()

    @shared_property
    def layouts(self) -> tuple[np.ndarray, list[Layout]]:
        """Each race's index into the list of distinct layouts, and that list."""
        sizes = self.history.fields.sizes * self.open
        _, examples, index = np.unique(pair_keys(self.places, sizes), return_index=True, return_inverse=True)
        return index, [self._layout(self.places.item(race), sizes.item(race)) for race in examples]

    def locate(self, races: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Return the rows of the starters that `[picks, combinations]` numbers name, or -1."""
        return self.history.locate(races, numbers)

    def horse_rows(self, races: np.ndarray, numbers: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Extend `rows` from `locate` to withdrawn runners, whose rows are counted on from the starters'."""
        if (rows >= 0).all():
            return rows
        withdrawn = RunnerIndex(self.history.withdrawn).rows(races, numbers)
        return np.where(withdrawn >= 0, len(self.history.starters) + withdrawn, rows)

    def is_running(self, race: int, numbers: Numbers) -> bool:
        """Return whether the race's starters can still make up the combination."""
        return self.running[race].issuperset(self._requires(numbers))

    def was_declared(self, race: int, numbers: Numbers) -> bool:
        """Return whether the race had these numbers before any withdrawal."""
        return all(number in self.running[race] or (race, number) in self._withdrawn for number in numbers)

    def check_declared(self, race: int, numbers: Numbers) -> None:
        for number in numbers:
            if not self.was_declared(race, (number,)):
                message = f"This race has no runner {number}. Bet on race.numbers, not on indices."
                raise GayauError(message, "invalid_bet")

    def _combination(self, numbers: Numbers) -> Combination:
        """Validate a bet's numbers. Call the cached `combination`, so that equal ones are the same object."""
        if numbers != canonical(self.shape, numbers):
            return self.combination(canonical(self.shape, numbers))
        repeated = len(set(numbers)) < len(numbers) and not self.shape.by_bracket
        if len(numbers) != self.shape.picks or repeated:
            named = "brackets" if self.shape.by_bracket else "different runners"
            message = f"A {self.name} bet names {self.shape.picks} {named}, not {numbers}."
            raise GayauError(message, "invalid_bet")
        dividends = self._dividends_by_numbers.get(numbers, {})
        return Combination(self, numbers, self._requires(numbers), self._standing, self._open_list, dividends)

    def _is_offered(self) -> np.ndarray:
        """Return whether each race has dividends or, if it is unrun or refunded, a large enough field."""
        sizes, unpaid = self.history.fields.sizes, ~self.history.was_run | self.refunded
        offered = np.where(unpaid, sizes >= self.rules.least_starters, self.dividend_counts > 0)
        return offered & (sizes >= self.places)

    def _layout(self, places: int, starters: int) -> Layout:
        return Layout(replace(self.shape, places=places), starters)

    def _requires(self, numbers: Numbers) -> Numbers:
        return numbers

    @shared_property
    def _open_list(self) -> list[bool]:
        return self.open.tolist()

    @shared_property
    def running(self) -> list[frozenset[int]]:
        """Each race's numbers. To save time and memory, races that are numbered from 1 to n share a set."""
        numbers, fields = self.labels, self.history.fields
        consecutive = [frozenset(range(1, size + 1)) for size in range(fields.sizes.max() + 1)]
        running = [consecutive[size] for size in fields.sizes.tolist()]
        gaps = np.flatnonzero(numbers != np.arange(len(numbers)) - fields.offsets[fields.race] + 1)
        for race in set(fields.race[gaps].tolist()):
            running[race] = frozenset(numbers[fields.offsets[race] : fields.offsets[race + 1]].tolist())
        return running

    @shared_property
    def _standing(self) -> list[frozenset[int]]:
        """The numbers on which each race's bets stand: those running, or none if the pool is refunded."""
        standing = self.running.copy()
        for race in np.flatnonzero(self.refunded).tolist():
            standing[race] = frozenset()
        return standing

    @shared_property
    def _withdrawn(self) -> set[tuple[int, int]]:
        withdrawn = self.history.withdrawn
        return set(zip(withdrawn["race"].tolist(), withdrawn["number"].tolist(), strict=True))

    # What it paid

    @shared_property
    def dividends(self) -> Records:
        """The winning combinations, and the return on 1 at which bets on them are settled."""
        return self._official_dividends

    @shared_property
    def dividend_counts(self) -> np.ndarray:
        """The number of dividends in each race."""
        return np.bincount(self.dividends.race, minlength=len(self.history.races))

    @shared_property
    def refunded(self) -> np.ndarray:
        """Whether all of the pool's stakes were refunded in each race."""
        return refunded_races(self.history, self.name, self.dividend_counts > 0, self.rules.least_starters)

    def can_settle(self, race: int, numbers: Numbers) -> bool:
        """Return whether the store says what became of a bet that was really placed."""
        if self.refunded[race]:
            return True
        if self.is_running(race, numbers):
            return self.dividend_counts[race] > 0
        # A runner that a partial result lacks may have started and lost.
        return self._lists_whole_field[race] or self.was_declared(race, numbers)

    def price_paid(self, race: int, odds: float, stake: float) -> float:
        """Return what a winning stake is paid on 1, after it has diluted the official `odds`."""
        # A dead heat leaves each winner a smaller share of the pool.
        share = self._paid_out.item(race) / self.dividend_counts.item(race)
        terms = Terms(self._sizes.final.item(race), share, 0, *self._constant_terms)
        return odds if terms.dilution(odds, stake) > UNDILUTED else float(terms.price(odds, stake))

    def volume_share(
        self, races: np.ndarray, rows: Rows, stakes: np.ndarray, totals: np.ndarray
    ) -> np.ndarray:
        """Return our money over everyone else's in each combination's market, or NaN if that is unknown.

        In a pool with a size, ours is the race's entry in `totals`. Otherwise each runner is a market, in
        which ours is the entry in `stakes` and theirs is the volume matched.
        """
        sizes = self._sizes.final[races]
        with np.errstate(divide="ignore"):
            return np.where(sizes < math.inf, totals[races] / sizes, stakes / self._matched[rows[0]])

    @shared_property
    def _matched(self) -> np.ndarray:
        return self.matched_volume(self.history.starters)

    @staticmethod
    def matched_volume(starters: pd.DataFrame) -> np.ndarray:
        """Return the money matched on each starter at an exchange, in terms of this pool's stakes, or NaN."""
        return np.full(len(starters), np.nan)

    @shared_property
    def _official_dividends(self) -> Records:
        table = self.history.dividends[self.history.dividends["pool"] == self.name]
        table = table.assign(odds=table["dividend"] / DIVIDEND_STAKE)
        return parse_records(self.history, self.shape, table, self.locate)

    @shared_property
    def _dividends_by_numbers(self) -> dict[Numbers, dict[int, float]]:
        # A race may be declared void after it was run, and so have a winner at listed odds.
        race, rows, odds = self.dividends.where(~self.refunded[self.dividends.race])
        by_numbers: dict[Numbers, dict[int, float]] = defaultdict(dict)
        combinations = zip(*self.labels[rows].tolist(), strict=True)
        for numbers, paying_race, price in zip(combinations, race.tolist(), odds.tolist(), strict=True):
            by_numbers[numbers][paying_race] = price
        return by_numbers

    @shared_property
    def _lists_whole_field(self) -> np.ndarray:
        return lists_whole_field(self.history)

    # Its terms

    def terms(self, races: int | np.ndarray, closing: bool = False) -> Terms:
        """Return the terms as they were known when bets were struck or, with `closing`, at the close."""
        sizes = self._sizes.final if closing else self._sizes.known
        share = self._paid_out[races] / self._winner_counts[races]
        return Terms(sizes[races], share, self._rebate[races], *self._constant_terms)

    @cached_property
    def _constant_terms(self) -> tuple[float, float, float, float]:
        return self.markets.rules.rebate_least_loss, self.min_odds, self.markets.rules.unit, self.step

    @cached_property
    def _sizes(self) -> PoolSizes:
        return pool_sizes(self.name, self.markets.forecasts, self.markets.rules)

    @shared_property
    def _paid_out(self) -> np.ndarray:
        return self.rules.paid_out.on(self.history.days).astype(float)

    @shared_property
    def _rebate(self) -> np.ndarray:
        return self.rules.rebate.on(self.history.days).astype(float)

    @shared_property
    def _winner_counts(self) -> np.ndarray:
        """The number of combinations that win in each race, dead heats aside."""
        index, layouts = self.layouts
        return np.array([layout.winner_count for layout in layouts])[index]

    # What it is expected to pay

    def prices(self, races: np.ndarray, rows: Rows, closing: bool = False) -> Prices:
        """Price combinations as a bettor saw them or, with `closing`, had the final Win odds been seen too.

        The odds are after commission. A bettor's `market` is by the Win board, where there is one.
        """
        markets, terms = self.markets, self.terms(races, closing)
        probability, market, odds = self.estimate(markets.closing if closing else markets.line, races, rows)
        if not closing and markets.has_board[races].any():
            market = self.chance(markets.board.market, races, rows)
        if self._board and self._board.covers[races].any():
            odds = self._board_persistence.predict(races, self._board_predictors(races, rows, odds))
        # A lone ticket can win no more than the pool.
        odds = np.maximum(np.minimum(odds, terms.size * terms.share / terms.unit), max(self.min_odds, 1))
        if self.commission:
            odds = odds - (odds - 1) * self.commission
        return Prices(probability, market, odds)

    def estimate(self, snapshot: Snapshot, races: np.ndarray, rows: Rows) -> Prices:
        """Price combinations from one snapshot alone, before commission."""
        probability, market = self._chances(snapshot, races, rows)
        return Prices(probability, market, self._expected_odds(snapshot, races, rows, probability, market))

    def chance(self, chances: Chances, races: np.ndarray, rows: Rows) -> np.ndarray:
        """Return the probability that each combination wins."""
        return chances.of(self.shape, rows)

    @staticmethod
    def payout_factors(
        winners: np.ndarray, chance: np.ndarray, own: Prices, win: Prices | None
    ) -> np.ndarray | float:
        """Return the multiple of its expected odds that each of the `winners` is paid.

        `winners` is from `Layout.winners`, `chance` is the probability of each of its finishing orders, and
        `own` prices every combination. `win` prices the runners to win, if the pool `pays_more_for_first`.
        """
        return 1

    def _chances(self, snapshot: Snapshot, races: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        market = np.maximum(self.chance(snapshot.market, races, rows), MIN_CHANCE)
        return self.chance(snapshot.forecast, races, rows), market

    def _expected_odds(
        self, snapshot: Snapshot, races: np.ndarray, rows: Rows, probability: np.ndarray, market: np.ndarray
    ) -> np.ndarray:
        return self._price_model.predict(races, self._predictors(races, probability, market))

    def _predictors(self, races: np.ndarray, probability: np.ndarray, market: np.ndarray) -> Predictors:
        fair = 1 / market
        rarity, edge = rarity_and_edge(self._uniform_chance[races], probability, fair)
        return Predictors(self._paid_out[races] * fair, [1, rarity, rarity**2, edge])

    @shared_property
    def _uniform_chance(self) -> np.ndarray:
        """The probability in each race that a combination picked at random wins."""
        index, layouts = self.layouts
        return self._winner_counts / np.array([max(layout.count, 1) for layout in layouts])[index]

    @shared_property
    def _training_dividends(self) -> Records:
        """The dividends to fit on. A dead heat is left out: it splits the pool, but changes no mean."""
        usable = self.history.sound & (self.dividend_counts == self._winner_counts)
        return self.dividends.where(usable[self.dividends.race])

    @shared_property
    def _price_model(self) -> PriceModel:
        race, rows, odds = self._training_dividends
        predictors = self._predictors(race, *self._chances(self.markets.closing, race, rows))
        prior = Prior(PRIOR_WEIGHTS, _SCATTER_PER_PICK * self.shape.picks)
        return PriceModel(self.markets.fit_step, race, predictors, odds, prior)

    @cached_property
    def _board(self) -> PoolBoard | None:
        """The pool's own pre-off odds, if it has any. The Win board is already in the line."""
        if self.fund == "win" or (table := self.markets.forecasts.board.pool(self.name)).empty:
            return None
        listed = parse_records(self.history, self.shape, table, self.locate)
        if not listed.race.size:
            return None
        board = PoolBoard(self.history.fields, listed)
        board.check_selection_bias(self.name, self.dividends.rows)
        return board

    def _board_predictors(self, races: np.ndarray, rows: Rows, baseline: np.ndarray) -> Predictors:
        assert self._board
        implied = self.estimate(self.markets.board, races, rows).odds
        return Predictors(baseline, self._board.deviation(rows, implied))

    @shared_property
    def _board_persistence(self) -> PriceModel:
        """The regression of earlier dividends on the pool's own board, given the final Win odds.

        A runner that drifts in every pool pays more but also wins less often, so that part must not count.
        """
        assert self._board
        paid = self._training_dividends
        race, rows, odds = paid.where(self._board.odds(paid.rows) > 0)
        predictors = self._board_predictors(race, rows, self.estimate(self.markets.closing, race, rows).odds)
        return PriceModel(self.markets.fit_step, race, predictors, odds, persistence_prior(self.shape.picks))

    # The odds that a bettor watches

    @property
    def displayed_as(self) -> "Pool":
        """The pool whose odds a board displays for this pool's bets."""
        return self

    @property
    def scatter(self) -> np.ndarray:
        """For each race, the standard deviation of a log dividend once the final Win odds are known."""
        return self._price_model.scatter

    def volatility(self, market: np.ndarray) -> np.ndarray | float:
        """Return how far a log price moves before the close, in units of the forecasts' `spread`.

        The picks move independently, each in proportion to its place's discount.
        """
        picks, places = self.shape.picks, self.shape.places
        per_pick = np.mean([1, *PRIOR_DISCOUNTS[0]][:places]) * (1 - market if picks < places else 1)
        if picks > 1:
            return math.sqrt(picks) * per_pick
        return per_pick * _LONGSHOT_VOLATILITY * (1 - market / places) ** _VOLATILITY_POWER

    @staticmethod
    def return_at(displayed: np.ndarray) -> np.ndarray:
        """Return what a winning stake of 1 is paid at the displayed odds, or NaN if they do not decide it."""
        return displayed

    def break_even_odds(self, probability: np.ndarray) -> np.ndarray:
        """Return the displayed odds at which bets with these chances have no expected profit."""
        return 1 + (1 / probability - 1) / (1 - self.commission)
