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
LearntWeights = dict[int, np.ndarray]
"""For each age of board, the weights at each step of the running fit."""


class _Age(NamedTuple):
    """Boards of about one age, and what to expect of them until earlier races say otherwise."""

    at: str | None
    """Picks each earlier race's board of this age."""
    weights: _Weights
    """Of the log of the board, the log of the morning line, and the edge."""
    spread: float


# Hong Kong's boards move by 0.36 from an hour or more out, and by 0.29 from two minutes. The weights for the
# first are measured. Those nearer the off are drawn towards the board in step with the smaller move.
_EARLY = (0.69, 0.42, 0.48)
_MINUTES = (0, 2, 5, 15, 60)
_AGES = (
    _Age("0m", (0.88, 0.16, 0.26), 0.22),
    _Age("2m", (0.82, 0.24, 0.35), 0.25),
    _Age("5m", (0.78, 0.30, 0.40), 0.27),
    _Age("15m", (0.73, 0.36, 0.44), 0.28),
    _Age("60m", _EARLY, 0.30),
    _Age(None, _EARLY, 0.30),
    _Age("00:00", _EARLY, 0.32),
    _Age(None, (0.78, 0.30, 0.40), 0.25),
    _Age(None, (0, 1, 0), 0.42),
)
_ON_THE_DAY, _OVERNIGHT, _UNTIMED, _NO_BOARD = range(len(_MINUTES), len(_AGES))
_FINAL = -1

_WEIGHTS_SD = (0.08, 0.08, 0.15)
_LEAN: _Weights = (1, 0, 0.25)
_LEAN_SD = (1e-6, 1e-6, 0.1)
"""With no morning line the board stands, but for the late money that follows a forecast's lean from it."""
_FURTHEST_LEAN = 3.0
_SPREAD_PRIOR_RACES = 30
_USUAL_MISS, _FIRST_MISS = 0.145, 0.4
"""The variance of the move from a morning line: where the weights were measured, and for a new model."""
_RECENT_RACES = 1000


def forecasts_of(
    name: str, history: History, board: Board, columns: Arrays, cache: LearntWeights | None = None
) -> Forecasts:
    """A model's columns, or a user's, as forecasts on this board. Only earlier days teach the line.

    `cache` keeps what they taught, for another board of the same history and columns.
    """
    fields, closing = history.fields, history.board("final").market
    line, spread = _Opinion(history, columns, closing).line(board, {} if cache is None else cache)
    fixed = "probability" in columns
    probability = probability_on(fields, columns, line)
    # The closing market of a race not yet run is unknown, and the line stands in for it.
    at_the_close = probability_on(fields, columns, np.where(np.isnan(closing), line, closing))
    return Forecasts(
        name,
        history,
        board,
        probability,
        share=columns.get("share"),
        line=np.where(np.isnan(line), probability, line) if fixed else line,
        spread=spread,
        closing_probability=at_the_close,
        place_edge=columns.get("place_edge"),
        fixed=fixed,
    )


@dataclass(frozen=True, eq=False)
class _Opinion:
    """What is known of the runners apart from any board."""

    history: History
    columns: Arrays
    closing: np.ndarray

    def line(self, board: Board, cache: LearntWeights) -> tuple[np.ndarray, np.ndarray]:
        """Each starter's line and each race's spread. Where there is no opinion, the line is the board."""
        fields, step = self.history.fields, steps(self.history.days)
        line, spread = board.market.copy(), np.zeros(len(fields))
        ages = _ages(self.history, board)
        for age in np.unique(ages[ages != _FINAL]).tolist():
            spread[ages == age] = _AGES[age].spread
            races = np.flatnonzero((ages == age) & self._held(age))
            if races.size:
                if len(cache.get(age, ())) <= step[races[-1]]:
                    cache[age] = self._learnt(age, step[: races[-1] + 1])
                learnt = cache[age][step[races]]
                own, rows = fields.select(races), fields.rows(races)
                line[rows] = own.softmax((self._logs(board, rows) * learnt[own.race, :-1].T).sum(0))
                spread[races] = np.sqrt(learnt[:, -1])
        return line, spread

    def _held(self, age: int) -> np.ndarray:
        """Whether there is an opinion of each race, to set beside a board of this age."""
        if "morning" not in self.columns and age == _NO_BOARD:
            return np.zeros(len(self.history.races), bool)
        return (
            self.history.fields.sum(self.columns["morning" if "morning" in self.columns else "probability"])
            > 0
        )

    def _logs(self, board: Board, rows: np.ndarray) -> np.ndarray:
        """What the weights multiply, as `[3, rows]`."""
        market = np.nan_to_num(np.log(board.market[rows]))
        if "morning" in self.columns:
            morning = log_probability(self.columns["morning"][rows])
            return np.array([market, morning, self.columns["edge"][rows]])
        opinion = log_probability(self.columns["probability"][rows])
        lean = np.clip(opinion - market, -_FURTHEST_LEAN, _FURTHEST_LEAN)
        return np.array([market, np.zeros(len(rows)), lean])

    def _learnt(self, age: int, step: np.ndarray) -> np.ndarray:
        """For each step, the weights and then the variance of the move, from earlier boards of this age.

        Those are not the run's own boards, so that a board gives the same line whatever `--at` picked it.
        """
        history, usual = self.history, _AGES[age]
        board = history.board("none" if age == _NO_BOARD else "preoff", usual.at)
        taught = (_ages(history, board) == age) & history.sound & self._held(age)
        races = np.flatnonzero(taught[: len(step)])
        rows, offsets = history.fields.rows(races), history.fields.select(races).offsets
        logs, closing = self._logs(board, rows), self.closing[rows]

        def evidence(seen: slice, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            fields = Fields(offsets[seen.start : seen.stop + 1] - offsets[seen.start])
            own = slice(offsets[seen.start], offsets[seen.stop])
            return _evidence(fields, logs[:, own], closing[own], known, usual.spread)

        weights, sd = _LEAN, _LEAN_SD
        if "morning" in self.columns:
            first = races[0] if races.size else len(step) - 1
            weights, sd = usual.weights if age == _NO_BOARD else self._trust(usual, first), _WEIGHTS_SD
        prior = np.array([*weights, usual.spread**2]), np.array([*sd, _SPREAD_PRIOR_RACES**-0.5])
        return running_fit(step, races, evidence, *prior)

    def _trust(self, usual: _Age, first: int) -> _Weights:
        """The weights for a morning line as good as this one was before the day of the first such board.

        Of two estimates, each deserves weight in proportion to the other's variance.
        """
        history = self.history
        earlier = history.sound & self._held(_NO_BOARD) & (history.days < history.days[first])
        races = np.flatnonzero(earlier)[-_RECENT_RACES:]
        rows = history.fields.rows(races)
        misses = _variance(self.closing[rows], self.columns["morning"][rows])
        worse = (
            (misses + _SPREAD_PRIOR_RACES * _FIRST_MISS) / (len(races) + _SPREAD_PRIOR_RACES) / _USUAL_MISS
        )
        board, morning, edge = usual.weights
        scale = board * worse + 1 - board
        return board * worse / scale, morning / scale, edge / scale


def _variance(closing: np.ndarray, line: np.ndarray) -> float:
    """Of the log of their ratio, summed over races. To second order that is twice their divergence."""
    return 2 * closing @ (np.log(closing) - log_probability(line))


def _evidence(
    fields: Fields, logs: np.ndarray, closing: np.ndarray, known: np.ndarray, spread: float
) -> tuple[np.ndarray, np.ndarray]:
    """Some races' slope and information, for the weights and for the variance of the move.

    A closing market scatters about its line by `spread`, so it tells as much as 1 / spread**2 winners would.
    """
    line = fields.softmax(known[:-1] @ logs)
    gradient, information = (part / spread**2 for part in logit_derivatives(fields, logs, line, closing))
    information = np.pad(information, (0, 1))
    information[-1, -1] = len(fields)
    surprise = _variance(closing, line) - len(fields) * known[-1]
    return np.append(gradient, surprise), information


def _ages(history: History, board: Board) -> np.ndarray:
    """Each race's place in `_AGES`, or `_FINAL`."""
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
