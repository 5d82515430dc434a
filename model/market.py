"""Baseline forecasts from the board alone, and tests of what another forecast adds to them."""

from dataclasses import dataclass

import numpy as np

from gayau.data.forecasts import Forecasts
from gayau.data.history import Board, History
from gayau.model.folds import folds
from gayau.model.metrics import Mean, log_loss
from gayau.support.regression import fit_logit

_RECENT_RACES = 8000
"""The window for recalibrating the market. A judgement: enough races for one parameter, yet recent."""
_POWER_SD = 0.1
"""The prior standard deviation of the market's power about 1.

A judgement, loose beside the 1.03 of `edge.py`.
"""
_FLAT_PRIOR_SD = 100.0


def baseline_probability(name: str, history: History, board: Board) -> np.ndarray:
    """Return the probabilities of the model `market` or `uniform`."""
    return board.market if name == "market" else history.fields.normalise(np.ones(len(history.starters)))


def gains(forecasts: Forecasts, races: np.ndarray) -> np.ndarray:
    """Return how much lower each race's log loss is than its board's or, with no board, the final odds'."""
    history, market = forecasts.history, forecasts.board.market
    market = np.where(np.isnan(market), history.board("final").market, market)
    fields, rows = history.fields.select(races), history.fields.rows(races)
    won = history.starters["position"].to_numpy()[rows] == 1
    return log_loss(fields, market[rows], won) - log_loss(fields, forecasts.probability[rows], won)


def recalibrated(history: History, board: Board, races: np.ndarray) -> np.ndarray:
    """Return the market raised to the power fitted on earlier races, in the folds that hold `races`."""
    fields, won = history.fields, history.starters["position"].to_numpy() == 1
    scores = np.log(board.market)[:, None]
    power = np.ones(len(won))
    for fold in folds(history, history.sound):
        if fold.races[-1] >= races[0] and fold.races[0] <= races[-1]:
            recent = fold.train[-_RECENT_RACES:]
            rows = fields.rows(recent)
            weights, _ = fit_logit(fields.select(recent), scores[rows], won[rows], np.ones(1), _POWER_SD)
            power[fields.rows(fold.races)] = weights[0]
    return fields.normalise(board.market**power)


@dataclass(frozen=True)
class IncrementalValue:
    """What some scores add to a recalibrated market, when a conditional logit combines the two."""

    weight: Mean
    """The coefficient of the first score."""
    gain: Mean
    """The fall in log loss, in nats a race, corrected for fitting the weights on the same races."""

    @property
    def significant(self) -> bool:
        return self.weight.interval[0] > 0 and self.gain.value > self.gain.error


def incremental_value(
    history: History, board: Board, scores: np.ndarray, races: np.ndarray, control: np.ndarray | None = None
) -> IncrementalValue:
    """Test whether scores, one row a starter, add to the board and to any `control` score.

    This is a test of forecast encompassing, in the form of Benter's (1994) combined model.
    """
    fields, rows = history.fields.select(races), history.fields.rows(races)
    won = history.starters["position"].to_numpy()[rows] == 1
    known = [np.log(board.market[rows]), *([] if control is None else [control[rows]])]
    predictors, controls = np.column_stack([*known, scores[rows]]), len(known)
    prior = np.eye(predictors.shape[1])[0]
    power, _ = fit_logit(fields, predictors[:, :controls], won, prior[:controls], _FLAT_PRIOR_SD)
    weights, errors = fit_logit(fields, predictors, won, prior, _FLAT_PRIOR_SD)
    market_loss, blend_loss = (
        log_loss(fields, fields.softmax(predictors[:, : len(w)] @ w), won) for w in (power, weights)
    )
    # Akaike's correction: each weight fitted here is worth one nat of false gain.
    optimism = (len(weights) - controls) / len(races)
    gain = Mean.of(market_loss - blend_loss - optimism)
    return IncrementalValue(Mean(weights[controls], errors[controls]), gain)
