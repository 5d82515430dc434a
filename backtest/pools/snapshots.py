"""What is believed of every race's winner at one moment, and what earlier days' closing odds teach.

All that is learnt is learnt from the final odds of earlier days, and then applied to this race's line. The
line is a runner's mean closing share, and a runner that drifts also wins less, so the dividend at the line is
the dividend to expect given a win. The late move is counted there, and nowhere else.
"""

from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np

from gayau.backtest.pools.chances import Chances, fit_discounts
from gayau.backtest.pools.expectation import Expectation, Predictors, Prior
from gayau.data.forecasts import Forecasts
from gayau.data.history import History
from gayau.data.rules import Rules
from gayau.support.running_fit import steps

LEAST_ODDS = 1.01

_USUAL_FIELD = 10
_BOOK = Prior([(0, 0.05), (0, 0.05)], scatter=0.05)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The forecast and the Win market of every race at one moment: the board, the line or the close."""

    forecast: Chances
    market: Chances
    odds: np.ndarray
    """The Win odds that would be displayed for that market."""
    final: np.ndarray
    """For each race, whether the betting has closed."""


@dataclass(frozen=True, eq=False)
class PastMarkets:
    """It reads nothing of the forecasts that depends on a board, so it serves again when new odds arrive."""

    forecasts: Forecasts
    rules: Rules

    @property
    def history(self) -> History:
        return self.forecasts.history

    @cached_property
    def step(self) -> np.ndarray:
        return steps(self.history.days)

    @cached_property
    def closing(self) -> Snapshot:
        """Hindsight. Races that have no forecast still teach how places fall and what pools pay."""
        history, place_edge = self.history, self.forecasts.place_edge
        odds, market = history.starters["win_odds"].to_numpy(), history.board("final").market
        probability = _or_else(self.forecasts.closing_probability, market)
        return Snapshot(
            Chances(
                history.fields,
                probability,
                cache(partial(fit_discounts, history, probability, place_edge)),
                place_edge,
            ),
            Chances(history.fields, market, cache(partial(fit_discounts, history, market))),
            odds,
            np.ones(len(history.races), bool),
        )

    def at_the_line(self, forecasts: Forecasts) -> Snapshot:
        """When bets are struck. A race with no forecast is only heard of afterwards, so is as it closed."""
        closing, fields = self.closing, self.history.fields
        if not forecasts.board.preoff.any():
            return closing
        probability = _or_else(forecasts.probability, closing.market.win)
        final = ~forecasts.board.preoff | np.isnan(fields.sum(forecasts.probability))
        line = np.where(final[fields.race], closing.market.win, forecasts.line)
        return self._snapshot(probability, line, final)

    def at_the_board(self, forecasts: Forecasts, line: Snapshot) -> Snapshot:
        """The crowd's opinion as the Win board showed it. The line stands in for a board that is missing."""
        if line is self.closing:
            return Snapshot(line.market, line.market, line.odds, line.final)
        market = _or_else(forecasts.board.market, line.market.win)
        chances = Chances(self.history.fields, market, self.closing.market.discounts)
        return Snapshot(chances, chances, _or_else(forecasts.board.odds, line.odds), line.final)

    def _snapshot(self, probability: np.ndarray, line: np.ndarray, final: np.ndarray) -> Snapshot:
        closing, fields = self.closing, self.history.fields
        with np.errstate(divide="ignore"):
            odds = np.maximum(1 / (line * self._book[fields.race]), LEAST_ODDS)
        return Snapshot(
            Chances(fields, probability, closing.forecast.discounts, closing.forecast.place_edge),
            Chances(fields, line, closing.market.discounts),
            np.where(final[fields.race], closing.odds, odds),
            final,
        )

    @cached_property
    def _book(self) -> np.ndarray:
        """What each race's 1/odds can be expected to sum to."""
        sizes = self.history.fields.sizes.clip(min=1)
        usual, size = self.rules.usual_book(sizes, self.history.days), np.log(sizes / _USUAL_FIELD)
        sound = np.flatnonzero(self.history.sound)
        seen = self.history.books[sound]
        expectation = Expectation(self.step, sound, Predictors(usual[sound], [1, size[sound]]), seen, _BOOK)
        return expectation.of(np.arange(len(sizes)), Predictors(usual, [1, size]))


def _or_else(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    missing = np.isnan(values)
    return np.where(missing, others, values) if missing.any() else values
