"""How much of a forecast's edge to believe.

The edge is the forecast's lean from the market, log(forecast / market). A conditional logit of earlier days'
winners finds how much of that lean proved real, for long and for short prices. One standard error is taken
off, since staking on too large an edge costs more than staking on too small a one, and none is ever added.
"""

from dataclasses import dataclass, replace

import numpy as np

from gayau.backtest.pools.snapshots import PastMarkets, Snapshot
from gayau.data.forecasts import Forecasts
from gayau.support.running_fit import running_fit

_TAKEN_AT_ITS_WORD, _SD = np.ones(2), np.full(2, 0.25)
_STANDARD_ERRORS = 1
_SHORT = 0.3
"""A runner with this share of the market is wholly a short price, and one with less is partly."""
_LEAST = 1e-9


@dataclass(frozen=True, eq=False)
class Trust:
    past: PastMarkets
    weights: np.ndarray
    """For each race, the part of the lean to keep at long prices and at short ones."""

    @classmethod
    def learnt(cls, past: PastMarkets) -> "Trust":
        history, closing = past.history, past.closing
        won = history.starters["position"].to_numpy() == 1
        forecast = history.fields.sum(past.forecasts.closing_probability) > 0
        races = np.flatnonzero(history.sound & forecast & (history.fields.sum(won) == 1))
        market, leans = np.log(closing.market.win), _leans(closing)

        def evidence(seen: slice, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            fields, rows = history.fields.select(races[seen]), history.fields.rows(races[seen])
            lean = leans[:, rows]
            chance = fields.softmax(market[rows] + weights.clip(0, 1.5) @ lean)
            means = np.add.reduceat(lean * chance, fields.offsets[:-1], axis=1)
            return lean @ (won[rows] - chance), (lean * chance) @ lean.T - means @ means.T

        fitted = running_fit(past.step, races, evidence, _TAKEN_AT_ITS_WORD, _SD, _STANDARD_ERRORS)
        return cls(past, fitted.clip(0, 1)[past.step])

    def shrink(self, forecasts: Forecasts, line: Snapshot) -> Forecasts:
        fields = self.past.history.fields

        def shrunk(probability: np.ndarray, snapshot: Snapshot) -> np.ndarray:
            doubted = ((1 - self.weights[fields.race].T) * _leans(snapshot)).sum(axis=0)
            return fields.normalise(probability * np.exp(-doubted))

        return replace(
            forecasts,
            probability=shrunk(forecasts.probability, line),
            closing_probability=shrunk(forecasts.closing_probability, self.past.closing),
        )


def _leans(snapshot: Snapshot) -> np.ndarray:
    """Each runner's lean, in the parts that count as at a long price and at a short one."""
    market = snapshot.market.win
    lean, short = (
        np.log(np.maximum(snapshot.forecast.win, _LEAST) / np.maximum(market, _LEAST)),
        np.minimum(market / _SHORT, 1),
    )
    return np.array([lean * (1 - short), lean * short])
