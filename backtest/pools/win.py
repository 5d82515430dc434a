"""The Win pool, and the pools that are priced and settled from it, such as lays."""

from functools import cached_property

import numpy as np
import pandas as pd

from gayau.backtest.pools.chances import Chances, Rows
from gayau.backtest.pools.combinations import Layout, finishing_orders
from gayau.backtest.pools.markets import MIN_ODDS, Snapshot, shared_property
from gayau.backtest.pools.pool import Pool
from gayau.backtest.pools.price_model import Predictors, PriceModel, Prior
from gayau.backtest.pools.records import Records
from gayau.data.tables import DIVIDEND_STAKE

_WHOLE_ODDS_FROM = 10
"""Hong Kong truncates odds to a tenth below this, and to a whole number from it."""
_TRUNCATION_PRIOR = Prior([(0.025, 0.05), (0.45, 0.5)], scatter=0.15)
"""Dividends move in steps of 0.05, so truncation loses a mean of 0.025 to a tenth, and 0.45 to a unit."""


class WinPool(Pool):
    @shared_property
    def returns(self) -> np.ndarray:
        """The return on 1 of each starter. A dead heat at listed odds pays at least the minimum dividend."""
        history = self.history
        returns = history.win_dividends / DIVIDEND_STAKE
        short = np.flatnonzero((returns > 0) & (returns < self.min_odds))
        if short.size:
            official = history.dividends["race"][history.dividends["pool"] == "win"]
            returns[short[~np.isin(history.fields.race[short], official)]] = self.min_odds
        return returns

    @shared_property
    def dividends(self) -> Records:
        return Records.of_starters(self.history, self.returns)

    @property
    def scatter(self) -> np.ndarray:
        return np.zeros(len(self.history.races))

    @staticmethod
    def matched_volume(starters: pd.DataFrame) -> np.ndarray:
        return starters["win_volume"].to_numpy()

    def _expected_odds(
        self, snapshot: Snapshot, races: np.ndarray, rows: Rows, probability: np.ndarray, market: np.ndarray
    ) -> np.ndarray:
        odds = snapshot.odds[rows[0]]
        if not self.markets.rules.odds_cut_off:
            return odds
        return self._price_model.predict(races, _truncation_predictors(odds))

    @shared_property
    def _price_model(self) -> PriceModel:
        race, rows, odds = self._training_dividends
        predictors = _truncation_predictors(self.markets.closing.odds[rows[0]])
        return PriceModel(self.markets.fit_step, race, predictors, odds, _TRUNCATION_PRIOR)


def _truncation_predictors(odds: np.ndarray) -> Predictors:
    whole = odds >= _WHOLE_ODDS_FROM
    return Predictors(odds, [~whole / odds, whole / odds])


class AtWinOdds(Pool):
    """The base of the pools that have no dividends of their own, and are paid from the Win odds."""

    @cached_property
    def win(self) -> WinPool:
        return WinPool("win", self.markets, self.commission, self.step)

    @property
    def displayed_as(self) -> Pool:
        return self.win


class _LayLayout(Layout):
    @property
    def winner_count(self) -> int:
        return max(self.starters - 1, 1)

    def winners(self, depth: int) -> np.ndarray:
        first = finishing_orders(depth, self.starters)[0]
        return (first + np.arange(1, self.starters)[:, None]) % self.starters


class LayPool(AtWinOdds):
    """To lay at odds of d is to back the runner's defeat at d / (d - 1), with the liability as the stake."""

    usually_returns_stake = True

    @shared_property
    def dividends(self) -> Records:
        # A liability of 1 takes on a backer's 1 / (d - 1). The layer gets both, less the backer's payout.
        history, odds = self.history, self.markets.closing.odds
        returns = (odds - self.win.returns) / (np.maximum(odds, MIN_ODDS) - 1)
        # A winner's dividend and its odds can differ in their last digits.
        lost = np.isclose(odds, self.win.returns) | (self.win.dividend_counts == 0)[history.fields.race]
        return Records.of_starters(history, np.where(lost, 0, returns))

    @staticmethod
    def matched_volume(starters: pd.DataFrame) -> np.ndarray:
        return (starters["win_volume"] * (starters["win_odds"] - 1)).to_numpy()

    def chance(self, chances: Chances, races: np.ndarray, rows: Rows) -> np.ndarray:
        return 1 - chances.win[rows[0]]

    @staticmethod
    def return_at(displayed: np.ndarray) -> np.ndarray:
        return _opposite_odds(displayed)

    def break_even_odds(self, probability: np.ndarray) -> np.ndarray:
        return _opposite_odds(super().break_even_odds(probability))

    def _layout(self, places: int, starters: int) -> Layout:
        return _LayLayout(self.shape, starters)

    def _expected_odds(
        self, snapshot: Snapshot, races: np.ndarray, rows: Rows, probability: np.ndarray, market: np.ndarray
    ) -> np.ndarray:
        return _opposite_odds(np.maximum(self.win.estimate(snapshot, races, rows).odds, MIN_ODDS))


def _opposite_odds(odds: np.ndarray) -> np.ndarray:
    return 1 + 1 / np.maximum(odds - 1, np.finfo(float).eps)
