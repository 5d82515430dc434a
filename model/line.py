"""The line: how the betting is expected to close, from the card and whatever board there is.

A runner wins in proportion to its closing share c times its edge e, and then pays the payout over c. Given
a win, its dividend therefore averages E[c e payout / c] / E[c e] = payout / E[c]. So the line is the mean
closing share, which is what a softmax fitted by cross-entropy to the closing shares estimates.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gayau.data.boards import Board
from gayau.data.fields import Fields
from gayau.data.forecasts import Forecasts
from gayau.data.history import History
from gayau.model.inputs import Arrays, probability_on
from gayau.model.metrics import log_probability
from gayau.support.regression import logit_derivatives, running_fit, steps

_Weights = tuple[float, float, float]
WeightCache = dict[int, np.ndarray]
"""The fitted weights at each step of the running fit, for each age of board."""


class _BoardAge(NamedTuple):
    """The priors for boards read at about the same time before the off."""

    at: str | None
    """The value of `--at` that picks each earlier race's board of this age."""
    weights: _Weights
    """The weights of the log of the board, the log of the morning line, and the edge."""
    spread: float
    """The standard deviation of the closing market's log shares about the line."""


# In log odds, Hong Kong's boards move by 0.36 from an hour or more out, and by 0.29 from two minutes. The
# early weights were measured there. The others are judgements, nearer to the board as the move gets smaller.
_EARLY = (0.69, 0.42, 0.48)
_MINUTES = (0, 2, 5, 15, 60)
_AGES = (
    _BoardAge("0m", (0.88, 0.16, 0.26), 0.22),
    _BoardAge("2m", (0.82, 0.24, 0.35), 0.25),
    _BoardAge("5m", (0.78, 0.30, 0.40), 0.27),
    _BoardAge("15m", (0.73, 0.36, 0.44), 0.28),
    _BoardAge("60m", _EARLY, 0.30),
    _BoardAge(None, _EARLY, 0.30),
    _BoardAge("00:00", _EARLY, 0.32),
    _BoardAge(None, (0.78, 0.30, 0.40), 0.25),
    _BoardAge(None, (0, 1, 0), 0.42),
)
_ON_THE_DAY, _OVERNIGHT, _UNTIMED, _NO_BOARD = range(len(_MINUTES), len(_AGES))
_FINAL = -1

_WEIGHTS_SD = (0.08, 0.08, 0.15)
"""The prior standard deviations of the weights. Like the priors and limits below, they are judgements."""
_NO_MORNING_WEIGHTS: _Weights = (1, 0, 0.25)
_NO_MORNING_SD = (1e-6, 1e-6, 0.1)
"""With no morning line the board's weight is fixed, and only that of log(forecast / board) is fitted."""
_MAX_LOG_RATIO = 3.0
_SPREAD_PRIOR_RACES = 30
_REFERENCE_VARIANCE, _NEW_MODEL_VARIANCE = 0.145, 0.4
"""The variance of the move from a morning line: where the weights were measured, and for a new model."""
_RECENT_RACES = 1000


def make_forecasts(
    name: str, history: History, board: Board, columns: Arrays, cache: WeightCache | None = None
) -> Forecasts:
    """Turn a model's columns, or a user's, into forecasts on this board.

    The line is fitted on earlier days only. `cache` keeps its weights for another board of the same history
    and columns.
    """
    fields, closing = history.fields, history.board("final").market
    line, spread = _LineModel(history, columns, closing).line(board, {} if cache is None else cache)
    fixed = "probability" in columns
    probability = probability_on(fields, columns, line)
    # The closing market of a race not yet run is unknown, so the line is used instead.
    closing_probability = probability_on(fields, columns, np.where(np.isnan(closing), line, closing))
    return Forecasts(
        name,
        history,
        board,
        probability,
        share=columns.get("share"),
        line=np.where(np.isnan(line), probability, line) if fixed else line,
        spread=spread,
        closing_probability=closing_probability,
        place_edge=columns.get("place_edge"),
        fixed=fixed,
    )


@dataclass(frozen=True, eq=False)
class _LineModel:
    """Predicts the closing market from a board and a model's columns."""

    history: History
    columns: Arrays
    closing: np.ndarray

    def line(self, board: Board, cache: WeightCache) -> tuple[np.ndarray, np.ndarray]:
        """Return each starter's line and each race's spread. With no forecast, the line is the board."""
        fields, step = self.history.fields, steps(self.history.days)
        line, spread = board.market.copy(), np.zeros(len(fields))
        ages = _ages(self.history, board)
        for age in np.unique(ages[ages != _FINAL]).tolist():
            spread[ages == age] = _AGES[age].spread
            races = np.flatnonzero((ages == age) & self._has_forecast(age))
            if races.size:
                if len(cache.get(age, ())) <= step[races[-1]]:
                    cache[age] = self._fit(age, step[: races[-1] + 1])
                fitted = cache[age][step[races]]
                part, rows = fields.select(races), fields.rows(races)
                line[rows] = part.softmax((self._predictors(board, rows) * fitted[part.race, :-1].T).sum(0))
                spread[races] = np.sqrt(fitted[:, -1])
        return line, spread

    def _has_forecast(self, age: int) -> np.ndarray:
        """Return whether each race has a forecast to combine with a board of this age."""
        if "morning" not in self.columns and age == _NO_BOARD:
            return np.zeros(len(self.history.races), bool)
        return (
            self.history.fields.sum(self.columns["morning" if "morning" in self.columns else "probability"])
            > 0
        )

    def _predictors(self, board: Board, rows: np.ndarray) -> np.ndarray:
        """Return the `[3, rows]` predictors that the weights multiply."""
        market = np.nan_to_num(np.log(board.market[rows]))
        if "morning" in self.columns:
            morning = log_probability(self.columns["morning"][rows])
            return np.array([market, morning, self.columns["edge"][rows]])
        forecast = log_probability(self.columns["probability"][rows])
        log_ratio = np.clip(forecast - market, -_MAX_LOG_RATIO, _MAX_LOG_RATIO)
        return np.array([market, np.zeros(len(rows)), log_ratio])

    def _fit(self, age: int, step: np.ndarray) -> np.ndarray:
        """Return each step's weights and the variance of the move, fitted on earlier boards of this age.

        Those are not the run's own boards, so that a board gives the same line whatever `--at` picked it.
        """
        history, defaults = self.history, _AGES[age]
        board = history.board("none" if age == _NO_BOARD else "preoff", defaults.at)
        usable = (_ages(history, board) == age) & history.sound & self._has_forecast(age)
        races = np.flatnonzero(usable[: len(step)])
        rows, offsets = history.fields.rows(races), history.fields.select(races).offsets
        predictors, closing = self._predictors(board, rows), self.closing[rows]

        def derivatives(observed: slice, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            fields = Fields(offsets[observed.start : observed.stop + 1] - offsets[observed.start])
            part = slice(offsets[observed.start], offsets[observed.stop])
            return _derivatives(fields, predictors[:, part], closing[part], coefficients, defaults.spread)

        weights, sd = _NO_MORNING_WEIGHTS, _NO_MORNING_SD
        if "morning" in self.columns:
            first = races[0] if races.size else len(step) - 1
            weights, sd = (
                defaults.weights if age == _NO_BOARD else self._prior_weights(defaults, first),
                _WEIGHTS_SD,
            )
        prior = np.array([*weights, defaults.spread**2]), np.array([*sd, _SPREAD_PRIOR_RACES**-0.5])
        return running_fit(step, races, derivatives, *prior)

    def _prior_weights(self, defaults: _BoardAge, first: int) -> _Weights:
        """Return prior weights that allow for the morning line's accuracy before the race `first`.

        The board and the morning line are combined by inverse-variance weighting.
        """
        history = self.history
        earlier = history.sound & self._has_forecast(_NO_BOARD) & (history.days < history.days[first])
        races = np.flatnonzero(earlier)[-_RECENT_RACES:]
        rows = history.fields.rows(races)
        total_variance = _variance(self.closing[rows], self.columns["morning"][rows])
        variance_ratio = (
            (total_variance + _SPREAD_PRIOR_RACES * _NEW_MODEL_VARIANCE)
            / (len(races) + _SPREAD_PRIOR_RACES)
            / _REFERENCE_VARIANCE
        )
        board, morning, edge = defaults.weights
        scale = board * variance_ratio + 1 - board
        return board * variance_ratio / scale, morning / scale, edge / scale


def _variance(closing: np.ndarray, line: np.ndarray) -> float:
    """Return the variance of log(closing / line), summed over races, as twice their KL divergence."""
    return 2 * closing @ (np.log(closing) - log_probability(line))


def _derivatives(
    fields: Fields, predictors: np.ndarray, closing: np.ndarray, coefficients: np.ndarray, spread: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return some races' gradient and information, for the weights and then the variance of the move.

    A closing market scatters about its line by `spread`, so it tells as much as 1 / spread**2 winners would.
    """
    line = fields.softmax(coefficients[:-1] @ predictors)
    gradient, information = (
        part / spread**2 for part in logit_derivatives(fields, predictors, line, closing)
    )
    information = np.pad(information, (0, 1))
    information[-1, -1] = len(fields)
    variance_gradient = _variance(closing, line) - len(fields) * coefficients[-1]
    return np.append(gradient, variance_gradient), information


def _ages(history: History, board: Board) -> np.ndarray:
    """Return each race's index in `_AGES`, or `_FINAL`."""
    boardless = ~board.priced(history.fields)
    timed = np.searchsorted(_MINUTES[1:], np.nan_to_num(board.minutes), side="right")
    kinds = {
        _FINAL: ~board.preoff,
        _NO_BOARD: boardless,
        _UNTIMED: np.isnat(board.read_at),
        _OVERNIGHT: board.read_at < history.days,
        _ON_THE_DAY: np.isnan(board.minutes),
    }
    return np.select(list(kinds.values()), list(kinds), timed)
