"""The forecast and the Win market of every race at three moments: the board, the line and the close.

Everything is fitted on the final odds of earlier days, and then applied to this race's line. The line is a
runner's mean closing share, and a runner that drifts also wins less often, so the dividend at the line is
the expected dividend given a win. Late money is counted there and nowhere else.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, partial, wraps
from typing import Any, TypeVar

import numpy as np

from gayau.backtest.pools.chances import Chances, fit_discounts
from gayau.backtest.pools.price_model import Predictors, PriceModel, Prior
from gayau.data.forecasts import Forecasts
from gayau.data.legs import Meetings
from gayau.data.rules import Rules
from gayau.support.regression import steps

T = TypeVar("T")

MIN_ODDS = 1.01
"""The shortest price on a betting exchange."""

_TYPICAL_FIELD = 10
"""Centres the predictor for field size."""
_BOOK_PRIOR = Prior([(0, 0.05), (0, 0.05)], scatter=0.05)
"""For a constant and the log of the field size. A judgement: the rules give the book to about 5%."""


def shared_property(compute: Callable[[Any], T]) -> cached_property[T]:
    """Make a cached property that is also stored in its object's `shared_fits` dictionary.

    On race day every new board makes new markets and pools. They inherit that dictionary, so whatever depends
    only on past races is computed once. A shared property must not depend on the current board or the stakes.
    """

    @wraps(compute)
    def get(self: Any) -> T:
        if compute not in self.shared_fits:
            self.shared_fits[compute] = compute(self)
        return self.shared_fits[compute]

    return cached_property(get)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The forecast and the Win market of every race at one moment."""

    forecast: Chances
    market: Chances
    odds: np.ndarray
    """The Win odds that would be displayed for that market."""
    final: np.ndarray
    """Whether betting has closed, for each race."""


class Markets:
    """The snapshots of one set of forecasts, each computed on first use."""

    def __init__(self, forecasts: Forecasts, rules: Rules, shared_fits: dict[Any, Any]) -> None:
        self.forecasts = forecasts
        self.history = forecasts.history
        self.rules = rules
        self.shared_fits = shared_fits

    @shared_property
    def fit_step(self) -> np.ndarray:
        """Each race's step of the running fits."""
        return steps(self.history.days)

    @shared_property
    def meetings(self) -> Meetings:
        return Meetings(self.history)

    @shared_property
    def closing(self) -> Snapshot:
        """The snapshot at the final odds. The market stands in for a missing forecast."""
        history, place_edge = self.history, self.forecasts.place_edge
        market = history.board("final").market
        probability = _fill_missing(self.forecasts.closing_probability, market)
        forecast_discounts = cache(partial(fit_discounts, history, probability, place_edge))
        market_discounts = cache(partial(fit_discounts, history, market))
        return Snapshot(
            Chances(history.fields, probability, forecast_discounts, place_edge),
            Chances(history.fields, market, market_discounts),
            history.starters["win_odds"].to_numpy(),
            np.ones(len(history.races), bool),
        )

    @cached_property
    def line(self) -> Snapshot:
        """The snapshot on which bets are chosen. A race with no forecast is shown as it closed."""
        forecasts, closing, fields = self.forecasts, self.closing, self.history.fields
        if not forecasts.board.preoff.any():
            return closing
        probability = _fill_missing(forecasts.probability, closing.market.win)
        final = ~forecasts.board.preoff | np.isnan(fields.sum(forecasts.probability))
        line = np.where(final[fields.race], closing.market.win, forecasts.line)
        with np.errstate(divide="ignore"):
            odds = np.maximum(1 / (line * self._expected_book[fields.race]), MIN_ODDS)
        return Snapshot(
            Chances(fields, probability, closing.forecast.discounts, closing.forecast.place_edge),
            Chances(fields, line, closing.market.discounts),
            np.where(final[fields.race], closing.odds, odds),
            final,
        )

    @cached_property
    def board(self) -> Snapshot:
        """The Win board, as both forecast and market. The line stands in for a missing board."""
        line, board = self.line, self.forecasts.board
        if line is self.closing:
            return Snapshot(line.market, line.market, line.odds, line.final)
        market = _fill_missing(board.market, line.market.win)
        chances = Chances(self.history.fields, market, self.closing.market.discounts)
        return Snapshot(chances, chances, _fill_missing(board.odds, line.odds), line.final)

    @cached_property
    def has_board(self) -> np.ndarray:
        """Whether each race has a pre-off Win board, which differs from its line."""
        board = self.forecasts.board
        return board.preoff & board.priced(self.history.fields)

    @shared_property
    def _expected_book(self) -> np.ndarray:
        """The expected sum of 1/odds in each race."""
        history = self.history
        sizes = history.fields.sizes.clip(min=1)
        usual, log_size = self.rules.usual_book(sizes, history.days), np.log(sizes / _TYPICAL_FIELD)
        sound = np.flatnonzero(history.sound)
        observed = Predictors(usual[sound], [1, log_size[sound]])
        model = PriceModel(self.fit_step, sound, observed, history.books[sound], _BOOK_PRIOR)
        return model.predict(np.arange(len(sizes)), Predictors(usual, [1, log_size]))


def _fill_missing(values: np.ndarray, defaults: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), defaults, values)
