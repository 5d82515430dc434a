"""One pool over a whole history: where it is open, what it is expected to pay, and what it paid."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gayau.backtest.pools import expectation, records
from gayau.backtest.pools.chances import Chances
from gayau.backtest.pools.expectation import Expectation, Predictors
from gayau.backtest.pools.records import Records
from gayau.backtest.pools.terms import UNDILUTED, Terms
from gayau.data.history import Board, History
from gayau.data.rules import Rules
from gayau.data.soundness import UNRUN
from gayau.data.tables import DIVIDEND_STAKE, POOLS, Pool
from gayau.support.errors import GayauError
from gayau.support.running_fit import steps

_LEAST_CHANCE = 1e-15
_TOO_MANY_WINNERS = 1.5


class Prices(NamedTuple):
    probability: np.ndarray
    market: np.ndarray
    odds: np.ndarray


@dataclass(frozen=True, eq=False)
class TotePool:
    name: str
    history: History
    board: Board
    forecast: Chances
    market: Chances
    rules: Rules

    @cached_property
    def kind(self) -> Pool:
        return POOLS[self.name]

    @cached_property
    def open(self) -> np.ndarray:
        """Whether each race takes bets: it has dividends to settle by or, if yet to be run, the field."""
        sizes, unrun = self.history.fields.sizes, (self.history.races["state"] == UNRUN).to_numpy()
        offered = np.where(unrun, sizes >= self.rules.pools[self.name].least_starters, self._paid > 0)
        return offered & (sizes >= self.places)

    @cached_property
    def places(self) -> np.ndarray:
        """How far down each race's finishing order the pool pays."""
        history, least = self.history, self.rules.three_places_from
        if self.name != "place":
            return np.full(len(history.races), self.kind.places)
        # The number is fixed when the pool opens, so a late withdrawal can leave three in a small field.
        # Only the dividends record that, and a third one that is owed to a dead heat must not count.
        starters = history.fields.sizes
        declared = starters + np.bincount(history.withdrawn["race"], minlength=len(starters))
        first_two = history.fields.sum(history.starters["position"].to_numpy() <= 2)
        kept_three = (declared >= least) & (self._paid > np.maximum(first_two, 2))
        return np.where((starters >= least) | kept_three, 3, 2)

    @cached_property
    def winners(self) -> np.ndarray:
        """How many combinations win in each race, dead heats aside."""
        return _choose(self.places, self.kind.picks)

    @cached_property
    def dividends(self) -> dict[tuple[int, ...], dict[int, float]]:
        """For each combination of numbers, the races that paid it and their return on $1."""
        race, rows, odds = self._dividends
        numbers = self.history.starters["number"].to_numpy()[rows]
        order = np.lexsort(numbers)
        numbers, races, paid = numbers[:, order], race[order].tolist(), odds[order].tolist()
        firsts = np.flatnonzero(np.diff(numbers, prepend=-1).any(axis=0))
        spans = map(slice, firsts.tolist(), [*firsts[1:].tolist(), None])
        return {
            tuple(combination): dict(zip(races[span], paid[span], strict=True))
            for combination, span in zip(numbers[:, firsts].T.tolist(), spans, strict=True)
        }

    def terms(self, races: int | np.ndarray) -> Terms:
        size, paid_out, rebate = self._dated
        return Terms(size[races], paid_out[races] / self.winners[races], rebate[races], *self._fixed)

    def payout(self, race: int, odds: float, cents: int) -> int:
        """The cents that a winning stake returns, where the official dividend returned `odds` on $1."""
        size, paid_out, _ = self._dated
        # A dead heat leaves each winner a smaller share of the pool.
        terms = Terms(size.item(race), paid_out.item(race) / self._paid.item(race), 0, *self._fixed)
        stake = cents / 100
        if terms.kept(odds, stake) > UNDILUTED:
            return round(cents * odds)
        return round(cents * float(terms.price(odds, stake)))

    def prices(self, races: np.ndarray, rows: np.ndarray) -> Prices:
        """The prices of combinations, each a race and a column of its starters."""
        probability, market = self._chances(races, rows)
        odds = self._expectation.odds(races, self._predictors(races, rows, probability, market))
        if self.name != "win":
            # A lone ticket can take no more than the pool.
            terms = self.terms(races)
            odds = np.maximum(np.minimum(odds, terms.size * terms.share / terms.unit), terms.least_odds)
        if self._quoted is not None:
            keys, quoted = self._quoted
            wanted = self._keys(rows)
            at = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
            odds = np.where(keys[at] == wanted, quoted[at], odds)
        return Prices(probability, market, odds)

    def _chances(self, races: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        def under(chances: Chances) -> np.ndarray:
            chance = chances.of(self.kind, rows)
            if self.name != "place":
                return chance
            return np.where(self.places[races] == 2, chances.of(self.kind._replace(places=2), rows), chance)

        return under(self.forecast), np.maximum(under(self.market), _LEAST_CHANCE)

    def _predictors(
        self, races: np.ndarray, rows: np.ndarray, probability: np.ndarray, market: np.ndarray
    ) -> Predictors:
        preoff = self.board.preoff[races]
        if self.name == "win":
            return expectation.win_predictors(self.board.odds[rows[0]], probability, market, preoff)
        paid_out = self._dated[1][races]
        return expectation.pool_predictors(paid_out, self._at_random[races], probability, market, preoff)

    @cached_property
    def _expectation(self) -> Expectation:
        race, rows, odds = self._dividends
        # A dead heat splits the pool among more winners, which leaves a bet's expected return as it was.
        usable = (self.history.sound & (self._paid == self.winners))[race]
        race, rows = race[usable], rows[:, usable]
        predictors = self._predictors(race, rows, *self._chances(race, rows))
        prior = expectation.WIN_PRIOR if self.name == "win" else expectation.pool_prior(self.kind.picks)
        return Expectation.fit(steps(self.history.days), race, predictors, odds[usable], prior)

    @cached_property
    def _dated(self) -> list[np.ndarray]:
        """Each race's pool size, share paid out and rebate."""
        own = self.rules.pools[self.name]
        return [rule.on(self.history.days).astype(float) for rule in (own.size, own.paid_out, own.rebate)]

    @cached_property
    def _fixed(self) -> tuple[float, float, float]:
        least_odds = self.rules.pools[self.name].least_dividend / DIVIDEND_STAKE
        return self.rules.rebate_least_loss, least_odds, self.rules.unit

    @cached_property
    def _at_random(self) -> np.ndarray:
        """The chance in each race that a combination picked at random wins."""
        combinations = _choose(self.history.fields.sizes, self.kind.picks).clip(min=1)
        return self.winners / combinations / (math.factorial(self.kind.picks) if self.kind.ordered else 1)

    @cached_property
    def _dividends(self) -> Records:
        return records.dividends(self.history, self.name)

    @cached_property
    def _paid(self) -> np.ndarray:
        """How many dividends each race has."""
        return np.bincount(self._dividends.race, minlength=len(self.history.races))

    @cached_property
    def _quoted(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The user's own pre-off odds, sorted by their `_keys`."""
        if not (self.history.odds["pool"] == self.name).any():
            return None
        _, rows, odds = records.preoff_odds(self.history, self.name)
        keys = self._keys(rows)
        self._refuse_hindsight(keys, odds)
        order = np.argsort(keys)
        return (keys[order], odds[order]) if len(keys) else None

    def _refuse_hindsight(self, keys: np.ndarray, odds: np.ndarray) -> None:
        """Odds that are listed mostly for the combinations that won would give the results away."""
        won, expected = np.isin(keys, self._keys(self._dividends.rows)).sum(), (1 / odds).sum()
        if won > _TOO_MANY_WINNERS * expected + 4 * math.sqrt(expected + 1):
            raise GayauError(
                f"The odds table gives {self.name} results away: {won:,} of its {len(keys):,} combinations "
                f"won, where their odds imply at most {expected:,.0f}.\n"
                "Import the losers' odds too, or use a store without this table."
            )

    def _keys(self, rows: np.ndarray) -> np.ndarray:
        """A whole number for each column of starters: the first one's row, then the others' offsets."""
        keys, span = rows[0], 2 * self.history.fields.sizes.max()
        for row in rows[1:]:
            keys = keys * span + row - rows[0]
        return keys


def _choose(n: np.ndarray, k: int) -> np.ndarray:
    return np.array([math.comb(each, k) for each in range(n.max(initial=0) + 1)])[n]
