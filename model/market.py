"""Forecasts made from the board alone, and what another forecast adds to them."""

from dataclasses import dataclass

import numpy as np

from gayau.data.forecasts import Forecasts
from gayau.data.history import Board, History
from gayau.model.folds import folds
from gayau.model.metrics import Mean, log_loss
from gayau.support.regression import fit_logit

_RECENT_RACES = 8000
_POWER_SD = 0.1
_NO_PRIOR = 100.0


def unfitted(name: str, history: History, board: Board) -> np.ndarray:
    """The probabilities of `market` or `uniform`."""
    return board.market if name == "market" else history.fields.normalise(np.ones(len(history.starters)))


def gains(forecasts: Forecasts, races: np.ndarray) -> np.ndarray:
    """How much lower each race's log loss is than its board's or, with no board, than the final odds'."""
    history, market = forecasts.history, forecasts.board.market
    market = np.where(np.isnan(market), history.board("final").market, market)
    fields, rows = history.fields.select(races), history.fields.rows(races)
    won = history.starters["position"].to_numpy()[rows] == 1
    return log_loss(fields, market[rows], won) - log_loss(fields, forecasts.probability[rows], won)


def recalibrated(history: History, board: Board, races: np.ndarray) -> np.ndarray:
    """The market raised to the power that best suited earlier races, in the folds that hold these races."""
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
class Addition:
    """The best blend of some scores with the market, against the market's own best power."""

    weight: Mean
    """The weight of the first score in the blend."""
    gain: Mean
    """In nats a race, less what fitting the weights on these same races flatters it by."""

    @property
    def shown(self) -> bool:
        return self.weight.interval[0] > 0 and self.gain.value > self.gain.error


def addition(
    history: History, board: Board, scores: np.ndarray, races: np.ndarray, beside: np.ndarray | None = None
) -> Addition:
    """Test whether the scores, a row a starter, know more than the board and any score `beside` it."""
    fields, rows = history.fields.select(races), history.fields.rows(races)
    won = history.starters["position"].to_numpy()[rows] == 1
    known = [np.log(board.market[rows]), *([] if beside is None else [beside[rows]])]
    both, old = np.column_stack([*known, scores[rows]]), len(known)
    prior = np.eye(both.shape[1])[0]
    power, _ = fit_logit(fields, both[:, :old], won, prior[:old], _NO_PRIOR)
    weights, errors = fit_logit(fields, both, won, prior, _NO_PRIOR)
    alone, blended = (log_loss(fields, fields.softmax(both[:, : len(w)] @ w), won) for w in (power, weights))
    # Akaike's correction: each weight fitted here is worth one nat of false gain.
    flattery = (len(weights) - old) / len(races)
    return Addition(Mean(weights[old], errors[old]), Mean.of(alone - blended - flattery))
