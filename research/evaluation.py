"""Scoring forecasts beside the market, on the same races."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from gayau.data.boards import Board, Odds, check_odds
from gayau.data.forecasts import Forecasts, shared_races
from gayau.data.history import History
from gayau.data.source import Source
from gayau.model import catalogue, market, metrics
from gayau.model.folds import folds
from gayau.model.metrics import calibration_table, log_probability
from gayau.research.checking import load_checked
from gayau.research.forecast_sources import FittedModel, OwnForecasts
from gayau.research.paired import Difference, mean_by_day
from gayau.research.pipeline import Pipeline
from gayau.research.race_filter import RaceFilter
from gayau.research.stored_races import open_races
from gayau.support.notebook import Displayed

_ADDITION = ["weight", "weight_error", "gain", "gain_error", "shown"]


@dataclass(frozen=True, eq=False)
class Evaluation(Displayed):
    """The result of `evaluate`. Gains are in nats a race, and each `error` is one standard error."""

    source: Source
    odds: Odds
    at: str | None
    preoff_races: int
    """The races that were forecast without their final odds."""
    card_races: int
    where: tuple[str, ...]
    against: Literal["board", "final"]
    """The market that gains are over: each race's own board where any is pre-off, or the final odds."""
    seed: int | None
    scores: pd.DataFrame
    """model, accuracy, top3, log_loss, r2, gain, gain_error: the models, then the baselines."""
    pairs: pd.DataFrame
    """better, worse, gain, low, high: each two models, with the 95% interval of their difference."""
    additions: pd.DataFrame
    """model, weight, weight_error, gain, gain_error, shown: each model's best blend with the market."""
    ensemble_addition: dict[str, float] | None
    """The same figures, and its `races`, for your own forecasts' best blend with the market and ensemble."""
    calibration: pd.DataFrame
    """model, band, runners, predicted, actual, error."""
    seasons: pd.DataFrame
    """model, season, races, accuracy, gain, gain_error."""
    ranking: list[str]
    """Which model is the better, and whether it beats the market, in words."""
    verdicts: list[str]
    """For each model, whether it adds anything to the market, in words."""
    warnings: list[str]
    forecasts: pd.DataFrame
    """The scored forecasts, with a `model` column if there are several."""


def evaluate_forecasts(
    models: Sequence[str],
    own: OwnForecasts | None,
    start: date | None,
    end: date | None,
    odds: Odds,
    at: str | None,
    race_filter: RaceFilter,
) -> Evaluation:
    """Score the user's own forecasts, if any, and the models, on the races that all of them cover."""
    check_odds(odds, at)
    stored = open_races()
    history, selected = stored.history, race_filter.races(stored.history)
    pipelines = [Pipeline.of(stored, model, odds=odds, at=at) for model in dict.fromkeys(models)]
    if own is not None or not pipelines:
        pipelines.insert(0, Pipeline.of(stored, forecasts=own, odds=odds, at=at))
    checked = load_checked(pipelines, start, end)
    loaded, first = checked.forecasts, checked.forecasts[0]
    races = race_filter.among(history, shared_races(loaded, start, end))
    days = history.days[races]

    # Only `any` gives every race a market to be scored against. Otherwise that is the final one.
    board = first.board if checked.odds == "any" else history.board("final")
    early = board.preoff[races].any()
    chances, baselines = {each.name: each.probability for each in loaded}, _baselines(history, board, races)
    scores = {name: metrics.score(history, chance, races) for name, chance in (chances | baselines).items()}
    for each in scores.values():
        each["gain"] = scores["market"]["log_loss"] - each["log_loss"]
    gains = pd.DataFrame({name: scores[name]["gain"] for name in chances})

    additions = {
        name: market.incremental_value(history, board, log_probability(chance), races)
        for name, chance in chances.items()
        if name not in baselines
    }
    verdicts = [_verdict(name, addition) for name, addition in additions.items()]
    ensemble_addition = None
    if own is not None and (result := _addition_to_ensemble(checked.pipelines[0], first, board, races)):
        ensemble_addition = _figures(result[0]) | {"races": result[1]}
        verdicts.append(_ensemble_verdict(first.name, result[0]))

    frames = {each.name: each.frame(races) for each in loaded}
    return Evaluation(
        source=Source.of(history, races, start, end, selected),
        odds=checked.odds,
        at=checked.at,
        preoff_races=first.preoff_races(races),
        card_races=first.card_races(races),
        where=race_filter.conditions,
        against="board" if early else "final",
        seed=next((each.settings["seed"] for each in loaded if each.settings), None),
        scores=pd.DataFrame(_score_row(name, scores, days) for name in scores),
        pairs=_pairs(gains, days),
        additions=pd.DataFrame(
            [{"model": name, **_figures(addition)} for name, addition in additions.items()],
            columns=["model", *_ADDITION],
        ),
        ensemble_addition=ensemble_addition,
        calibration=_stacked(
            {name: calibration_table(history, chance, races) for name, chance in chances.items()}
        ),
        seasons=_stacked({name: _seasons(history, scores[name]) for name in chances}),
        ranking=_ranking(gains, days, "the market's boards" if early else "the final market"),
        verdicts=verdicts,
        warnings=checked.warnings,
        forecasts=_stacked(frames) if len(loaded) > 1 else frames[first.name],
    )


def _baselines(history: History, board: Board, races: np.ndarray) -> dict[str, np.ndarray]:
    baselines = {
        "market": board.market,
        "recalibrated market": market.recalibrated(history, board, races),
        "uniform": market.baseline_probability("uniform", history, board),
    }
    if board.preoff[races].any():
        baselines["final market"] = history.board("final").market
    return baselines


def _addition_to_ensemble(
    pipeline: Pipeline, own: Forecasts, board: Board, races: np.ndarray
) -> tuple[market.IncrementalValue, int] | None:
    """Return what the forecasts add to the ensemble's, and on how many races, if it forecasts any of them."""
    history = own.history
    if not any(np.isin(fold.races, races).any() for fold in folds(history, history.sound)):
        return None
    ensemble = replace(pipeline, source=FittedModel(pipeline.fits.ensemble)).forecasts()
    shared = np.intersect1d(races, ensemble.races())
    scores, beside = (log_probability(each.probability) for each in (own, ensemble))
    return market.incremental_value(history, board, scores, shared, beside), len(shared)


def _figures(addition: market.IncrementalValue) -> dict[str, float]:
    weight, gain = addition.weight, addition.gain
    figures = weight.value, weight.error, gain.value, gain.error, addition.significant
    return dict(zip(_ADDITION, figures, strict=True))


def _score_row(name: str, scores: dict[str, pd.DataFrame], days: np.ndarray) -> dict[str, object]:
    means, gain = scores[name].drop(columns="gain").mean(), mean_by_day(scores[name]["gain"], days)
    r2 = 1 - means["log_loss"] / scores["uniform"]["log_loss"].mean()
    return {"model": name, **means, "r2": r2, "gain": gain.value, "gain_error": gain.error}


def _pairs(gains: pd.DataFrame, days: np.ndarray) -> pd.DataFrame:
    rows = []
    for better, worse in combinations(gains.mean().sort_values(ascending=False).index, 2):
        lead = mean_by_day(gains[better] - gains[worse], days)
        rows.append((better, worse, lead.value, *lead.interval))
    return pd.DataFrame(rows, columns=["better", "worse", "gain", "low", "high"])


def _ranking(gains: pd.DataFrame, days: np.ndarray, market_name: str) -> list[str]:
    """Compare the best model with each of the others, and then with the market."""
    best, *others = gains.mean().sort_values(ascending=False, kind="stable").index
    leads = {other: gains[best] - gains[other] for other in others}
    if "market" not in gains:
        leads[market_name] = gains[best]
    return [_ranking_sentence(best, other, mean_by_day(lead, days)) for other, lead in leads.items()]


def _ranking_sentence(name: str, other: str, lead: Difference) -> str:
    if not lead.significant:
        reason = lead.too_few or "the gap could be luck"
        return f"Neither {name} nor {other} is shown to forecast better: {reason}."
    how, size = ("better", "more") if lead.value > 0 else ("worse", "less")
    return (
        f"{name} forecasts {how} than {other}, beyond luck: "
        f"it gives winners {abs(np.expm1(lead.value)):.1%} {size} chance."
    )


def _seasons(history: History, scores: pd.DataFrame) -> pd.DataFrame:
    """Summarise by season the scores of races, which are indexed by their rows in the history."""
    rows = []
    for season, part in scores.groupby(history.races["season"].to_numpy()[scores.index]):
        gain = mean_by_day(part["gain"], history.days[part.index])
        name = history.rules.season_name(season)
        rows.append((name, len(part), part["accuracy"].mean(), gain.value, gain.error))
    return pd.DataFrame(rows, columns=["season", "races", "accuracy", "gain", "gain_error"])


def _stacked(frames: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, names=["model"]).reset_index("model").reset_index(drop=True)


def _verdict(name: str, addition: market.IncrementalValue) -> str:
    if not addition.significant:
        return f"{name}: not shown to add anything to the market. A blend of the two does no better."
    return (
        f"{name}: adds to the market. Blended with it at a weight of {addition.weight.value:.2f}, it gains "
        f"{addition.gain.value:+.4f} ± {addition.gain.error:.4f} on the market at its best."
    )


def _ensemble_verdict(name: str, addition: market.IncrementalValue) -> str:
    if not addition.significant:
        return f"{name}: not shown to add anything to {catalogue.DEFAULT}."
    return (
        f"{name}: adds to {catalogue.DEFAULT}, by {addition.gain.value:+.4f} ± {addition.gain.error:.4f}. "
        "To bet on the two together, add --blend to a backtest."
    )
