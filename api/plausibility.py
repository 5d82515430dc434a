"""Predictors of look-ahead in what cannot be rerun: a user's forecasts, and columns of their table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gayau.backtest.statistics import Summary, Verdict
from gayau.data.checks.selection_bias import picked_by_result
from gayau.data.fields import Fields
from gayau.data.forecasts import Forecasts
from gayau.data.history import History
from gayau.model import market
from gayau.model.features.own import own_features
from gayau.model.metrics import Mean, log_probability

BELIEVABLE_FORESIGHT = 0.7
"""The correlation with late moves in the odds, beyond which a forecast must have seen them.

From early boards in Hong Kong, a model with no odds reaches 0.6, and one made from the final odds 0.9.
"""
BELIEVABLE_RETURN = 0.5
"""For the lower end of a strategy's interval."""

_MOST_RACES = 10_000
_LEAST_RACES = 20
_BEYOND_LUCK = 4
"""In standard errors."""


def suspect_forecasts(forecasts: Forecasts, races: np.ndarray) -> list[str]:
    """What is wrong with these forecasts, a sentence each."""
    history, scores = forecasts.history, log_probability(forecasts.closing_probability)
    found = [_too_good("The forecasts", history, scores, races), _forecast_by_result(history, races)]
    if knows_final_odds(forecasts, races):
        found.append(
            "The forecasts seem to know the final odds: they follow the late moves too closely. "
            "Remake them, or use --odds final."
        )
    return [sentence for sentence in found if sentence]


def knows_final_odds(forecasts: Forecasts, races: np.ndarray) -> bool:
    """Whether, in races decided without their final odds, the forecasts follow those odds all the same.

    Races with no board are judged apart, since a model is often given the final odds in just those.
    """
    races = races[forecasts.board.preoff[races]]
    priced = forecasts.history.fields.sum(forecasts.board.market)[races] > 0
    return any(_foresight(forecasts, races[part])[1] > BELIEVABLE_FORESIGHT for part in (priced, ~priced))


def suspect_features(history: History, columns: Sequence[str], file: str | None) -> list[str]:
    """The user's own features whose values, or whose gaps, say too much about the result."""
    found = []
    for name, values in own_features(history, columns, file).items():
        known = history.fields.sum(values.notna().to_numpy()) > 0
        rank = values.rank(pct=True).fillna(0.5).to_numpy() - 0.5
        scores = np.column_stack([rank, rank**2, values.isna()])
        found.append(
            _too_good(f"The values of '{name}'", history, scores, np.flatnonzero(history.sound & known))
        )
    return [sentence for sentence in found if sentence]


def suspect_result(history: History, races: np.ndarray, verdict: Verdict) -> list[str]:
    """What a run's result says of its bets and, if it is a profit, of the stored races of its period."""
    if verdict.word != "profit":
        return suspect_bets(verdict)
    period = races[0] + np.flatnonzero(history.sound[races[0] : races[-1] + 1])
    return [*filter(None, [picked_by_result(history, period)]), *suspect_bets(verdict)]


def suspect_bets(verdict: Verdict) -> list[str]:
    """Catches results that reach a strategy by a way that an audit cannot scramble."""
    if not verdict.roi_low > BELIEVABLE_RETURN:
        return []
    return [
        f"The bets are too good to be true: they return {verdict.roi_low:+.0%} or more. "
        "The strategy, the forecasts or the odds probably know the results."
    ]


def distrusted(summary: Summary, suspicions: Sequence[str]) -> Summary:
    """The summary, whose verdict is never a profit once anything is suspected."""
    return replace(summary, verdict=distrusted_verdict(summary.verdict, suspicions), suspect=bool(suspicions))


def distrusted_verdict(verdict: Verdict, suspicions: Sequence[str]) -> Verdict:
    reason = "The result shows signs of look-ahead, so do not trust it: see the warning."
    return verdict.withheld(reason) if suspicions else verdict


def _too_good(what: str, history: History, scores: np.ndarray, races: np.ndarray) -> str | None:
    if len(races) < _LEAST_RACES:
        return None
    gain = market.addition(history, history.board("final"), scores, _spread(races)).gain
    if not gain.interval[0] > history.rules.believable_gain:
        return None
    return (
        f"{what} are too good to be true: they add a gain of {gain.value:.3f} to the final odds, "
        f"where over {history.rules.believable_gain:g} is past belief. They probably know the results."
    )


def _forecast_by_result(history: History, races: np.ndarray) -> str | None:
    """Whatever picks races before the off, their winners surprise the market no more or less than others."""
    period = races[0] + np.flatnonzero(history.sound[races[0] : races[-1]])
    others = period[~np.isin(period, races)]
    if min(len(races), len(others)) < _LEAST_RACES:
        return None
    chance, fields = history.board("final").market, history.fields
    won = fields.normalise(history.starters["position"].to_numpy() == 1)
    surprise = fields.sum((chance - won) * np.log(chance))
    covered, omitted = Mean.of(surprise[races]), Mean.of(surprise[others])
    if abs(covered.value - omitted.value) < _BEYOND_LUCK * np.hypot(covered.error, omitted.error):
        return None
    upsets = "rarer" if covered.value < omitted.value else "commoner"
    return (
        f"The races seem to be picked by their results: upsets are {upsets} "
        f"in them than in the {len(others):,} that have no forecast. Forecast every race."
    )


def _foresight(forecasts: Forecasts, races: np.ndarray) -> tuple[float, float]:
    """The forecasts' correlation with the final odds, given what was known, and its lower bound."""
    history = forecasts.history
    if len(races) < _LEAST_RACES:
        return np.nan, np.nan
    races = _spread(races)
    fields, rows = history.fields.select(races), history.fields.rows(races)
    known = np.where(np.isnan(forecasts.board.market), forecasts.line, forecasts.board.market)
    own, late, board = (
        _centred(fields, log_probability(chance[rows]))
        for chance in (forecasts.probability, history.board("final").market, known)
    )
    own, late = (values - board * (board @ values) / max(board @ board, 1e-12) for values in (own, late))
    if min(own.std(), late.std()) < 1e-3:
        return np.nan, np.nan
    correlation = float(np.corrcoef(own, late)[0, 1])
    return correlation, correlation - 2 * (1 - correlation**2) / np.sqrt(len(races))


def _spread(races: np.ndarray) -> np.ndarray:
    """An even spread of a long period tells as much as all of it, at a bounded cost."""
    return races[:: -(-len(races) // _MOST_RACES)]


def _centred(fields: Fields, values: np.ndarray) -> np.ndarray:
    return values - (fields.sum(values) / fields.sizes)[fields.race]
