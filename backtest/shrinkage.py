"""Shrinking a forecast towards the market, to the part of its edge that earlier races bear out.

The edge is log(forecast / market). A conditional logit on earlier days' winners estimates its coefficient, at
long and at short prices. That is lowered by one standard error and capped at 1, since staking on too large
an edge costs more than staking on too small a one.
"""

from dataclasses import replace

import numpy as np

from gayau.backtest.pools.markets import Markets, Snapshot
from gayau.data.forecasts import Forecasts
from gayau.support.regression import Derivatives, logit_derivatives, running_fit

_PRIOR_MEAN, _PRIOR_SD = np.ones(2), np.full(2, 0.25)
"""A judgement: an untested forecast is believed, though half of its edge may well be noise."""
_SHORT_PRICE = 0.3
"""A runner with this share of the market counts wholly as a short price, and one with less counts partly.

It is a judgement, made on Hong Kong's later seasons, where the forecast strayed too far at short prices.
"""
_MIN_CHANCE = 1e-9


def fit_shrinkage(markets: Markets) -> np.ndarray:
    """Return the fraction of the edge to keep in each race, at long prices and at short ones."""
    history, closing = markets.history, markets.closing
    won = history.starters["position"].to_numpy() == 1
    has_forecast = history.fields.sum(markets.forecasts.closing_probability) > 0
    races = np.flatnonzero(history.sound & has_forecast & (history.fields.sum(won) == 1))
    log_market, edges = np.log(closing.market.win), _edges(closing)

    def derivatives(batch: slice, weights: np.ndarray) -> Derivatives:
        fields, rows = history.fields.select(races[batch]), history.fields.rows(races[batch])
        probability = fields.softmax(log_market[rows] + weights.clip(0, 1.5) @ edges[:, rows])
        return logit_derivatives(fields, edges[:, rows], probability, won[rows])

    fitted = running_fit(markets.fit_step, races, derivatives, _PRIOR_MEAN, _PRIOR_SD, lower_by=1)
    return fitted.clip(0, 1)[markets.fit_step]


def shrink_forecasts(markets: Markets, weights: np.ndarray) -> Forecasts:
    """Return the markets' forecasts with only the `weights` from `fit_shrinkage` of their edge."""
    forecasts, fields = markets.forecasts, markets.history.fields

    def shrink(probability: np.ndarray, snapshot: Snapshot) -> np.ndarray:
        removed = ((1 - weights[fields.race].T) * _edges(snapshot)).sum(axis=0)
        return fields.normalise(probability * np.exp(-removed))

    return replace(
        forecasts,
        probability=shrink(forecasts.probability, markets.line),
        closing_probability=shrink(forecasts.closing_probability, markets.closing),
    )


def _edges(snapshot: Snapshot) -> np.ndarray:
    """Split each runner's edge into the parts that count as at a long price and at a short one."""
    market = snapshot.market.win
    edge = np.log(np.maximum(snapshot.forecast.win, _MIN_CHANCE) / np.maximum(market, _MIN_CHANCE))
    short = np.minimum(market / _SHORT_PRICE, 1)
    return np.array([edge * (1 - short), edge * short])
