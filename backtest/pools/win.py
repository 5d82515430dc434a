"""Win, and laying to win: the pools whose prices are the Win odds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gayau.backtest.pools.chances import Chances, Rows
from gayau.backtest.pools.combinations import Layout, listed
from gayau.backtest.pools.expectation import Expectation, Predictors, Prior
from gayau.backtest.pools.pool_history import PoolHistory
from gayau.backtest.pools.records import Records
from gayau.backtest.pools.snapshots import LEAST_ODDS, Snapshot
from gayau.data.tables import DIVIDEND_STAKE, Pool

_WHOLE_ODDS_FROM = 10
_CUT_OFF = Prior([(0.025, 0.05), (0.45, 0.5)], scatter=0.15)
"""What is lost when odds are cut off to a tenth, and to a whole number."""


class WinPool(PoolHistory):
    @cached_property
    def returns(self) -> np.ndarray:
        """What a bet of 1 on each starter returned. A dead heat at listed odds pays the least dividend."""
        history = self.history
        returns = history.win_dividends / DIVIDEND_STAKE
        (short,) = ((returns > 0) & (returns < self.least_odds)).nonzero()
        if short.size:
            official = history.dividends["race"][history.dividends["pool"] == "win"]
            returns[short[~np.isin(history.fields.race[short], official)]] = self.least_odds
        return returns

    @cached_property
    def dividends(self) -> Records:
        return Records.of_starters(self.history, self.returns)

    @property
    def scatter(self) -> np.ndarray:
        return np.zeros(len(self.history.races))

    def _odds(
        self, snapshot: Snapshot, races: np.ndarray, rows: Rows, probability: np.ndarray, market: np.ndarray
    ) -> np.ndarray:
        odds = snapshot.odds[rows[0]]
        return self._expectation.of(races, _cut_off(odds)) if self.past.rules.odds_cut_off else odds

    @cached_property
    def _expectation(self) -> Expectation:
        race, rows, odds = self.ordinary
        return Expectation(self.past.step, race, _cut_off(self.past.closing.odds[rows[0]]), odds, _CUT_OFF)


def _cut_off(odds: np.ndarray) -> Predictors:
    whole = odds >= _WHOLE_ODDS_FROM
    return Predictors(odds, [~whole / odds, whole / odds])


class _LayLayout(Layout):
    @property
    def paid(self) -> int:
        return max(self.starters - 1, 1)

    def winners(self, depth: int) -> np.ndarray:
        first = listed(Pool(depth, depth, True), self.starters)[0]
        return (first + np.arange(1, self.starters)[:, None]) % self.starters


@dataclass(frozen=True, eq=False)
class LayPool(PoolHistory):
    """To lay at odds of d is to back the runner's defeat at d / (d - 1), with the liability as the stake."""

    win: WinPool

    @cached_property
    def dividends(self) -> Records:
        # A liability of 1 takes on a backer's 1 / (d - 1). The layer gets both, less the backer's payout.
        history, odds = self.history, self.past.closing.odds
        returns = (odds - self.win.returns) / (np.maximum(odds, LEAST_ODDS) - 1)
        # A winner's dividend and its odds can differ in their last digits.
        lost = np.isclose(odds, self.win.returns) | (self.win.paid == 0)[history.fields.race]
        return Records.of_starters(history, np.where(lost, 0, returns))

    @property
    def scatter(self) -> np.ndarray:
        return self.win.scatter

    def chance(self, chances: Chances, races: np.ndarray, rows: Rows) -> np.ndarray:
        return 1 - chances.win[rows[0]]

    def sensitivity(self, market: np.ndarray) -> np.ndarray | float:
        return self.win.sensitivity(1 - market)

    def moved(self, odds: np.ndarray, move: np.ndarray) -> np.ndarray:
        return _opposite(_opposite(odds) * np.exp(-move))

    def _layout(self, places: int, starters: int) -> Layout:
        return _LayLayout(self.kind, starters)

    def _odds(
        self, snapshot: Snapshot, races: np.ndarray, rows: Rows, probability: np.ndarray, market: np.ndarray
    ) -> np.ndarray:
        return _opposite(np.maximum(self.win.prices(snapshot, races, rows).odds, LEAST_ODDS))


def _opposite(odds: np.ndarray) -> np.ndarray:
    return 1 + 1 / np.maximum(odds - 1, np.finfo(float).eps)
