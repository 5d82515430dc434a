"""`evaluate`: forecasts' quality beside the market's, on the same races."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from gayau.data.boards import Board, check_odds
from gayau.data.forecasts import Forecasts, shared_races
from gayau.data.history import Odds
from gayau.data.rules import Rules
from gayau.data.source import Source
from gayau.model import catalogue, market, metrics
from gayau.model.calibration import calibration
from gayau.model.folds import folds
from gayau.model.metrics import Mean, log_probability
from gayau.research.checking import load_checked
from gayau.research.fits.forecasts import OwnForecasts, Pipeline, load_forecasts
from gayau.research.fits.models import check_model
from gayau.research.race_filter import RaceFilter
from gayau.research.races import Stored, open_races
from gayau.support.arguments import Day, as_day, as_list
from gayau.support.notebook import Displayed

_ADDITION = ["weight", "weight_error", "gain", "gain_error", "shown"]


@dataclass(frozen=True, eq=False)
class Evaluation(Displayed):
    """Gains are in nats a race, and each `error` is one standard error of a race-by-race difference."""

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


def evaluate(
    models: str | Sequence[str] = (),
    *,
    forecasts: OwnForecasts | None = None,
    start: Day = None,
    end: Day = None,
    odds: Odds = "any",
    at: str | None = None,
    venues: str | Iterable[str] | None = None,
    where: str | Iterable[str] | None = None,
) -> Evaluation:
    """Score models, and your own `forecasts`, on the races that all of them cover."""
    first, last = as_day(start), as_day(end)
    names = list(dict.fromkeys(as_list(models)))
    for name in names:
        check_model(name)
    if not names and forecasts is None:
        names = [catalogue.DEFAULT]
    check_odds(odds, at)
    stored, race_filter = open_races(), RaceFilter.of(venues, where)
    history, selected = stored.history, race_filter.races(stored.history)
    asked = [(name, None) for name in names]
    given = asked if forecasts is None else [(None, forecasts), *asked]
    checked = load_checked([Pipeline.of(*each, odds, at=at, stored=stored) for each in given], first, last)
    loaded, odds, at = checked.forecasts, checked.odds, checked.at
    races = shared_races(loaded, first, last)

    races, final = race_filter.among(history, races), history.board("final")
    # Only `any` gives every race a market to be scored against. Otherwise that is the final one.
    board = loaded[0].board if odds == "any" else final
    chances = {each.name: each.probability for each in loaded}
    baselines = {
        "market": board.market,
        "recalibrated market": market.recalibrated(history, board, races),
        "uniform": market.unfitted("uniform", history, board),
    }
    if early := board.preoff[races].any():
        baselines["final market"] = final.market
    scores = {name: metrics.score(history, chance, races) for name, chance in (chances | baselines).items()}
    gains = pd.DataFrame(
        {name: scores["market"]["log_loss"] - each["log_loss"] for name, each in scores.items()}
    )
    additions = {
        name: market.addition(history, board, log_probability(chance), races)
        for name, chance in chances.items()
        if name not in baselines
    }
    beyond = None if forecasts is None else _beyond_ensemble(loaded[0], board, races, stored, odds, at)
    seasons = history.races["season"].to_numpy()[races]
    return Evaluation(
        source=Source.of(history, races, first, last, selected),
        odds=odds,
        at=at,
        preoff_races=loaded[0].preoff_races(races),
        card_races=loaded[0].card_races(races),
        where=race_filter.conditions,
        against="board" if early else "final",
        seed=next((each.settings["seed"] for each in loaded if each.settings), None),
        scores=pd.DataFrame(_row(name, scores, gains) for name in scores),
        pairs=_pairs(gains[list(chances)]),
        additions=pd.DataFrame(
            [(name, *_figures(addition)) for name, addition in additions.items()],
            columns=["model", *_ADDITION],
        ),
        ensemble_addition=beyond and dict(zip(_ADDITION, _figures(beyond[0]), strict=True), races=beyond[1]),
        calibration=_stacked({name: calibration(history, chance, races) for name, chance in chances.items()}),
        seasons=_stacked(
            {
                name: _seasons(scores[name].assign(gain=gains[name]), seasons, history.rules)
                for name in chances
            }
        ),
        ranking=_ranking(gains[list(chances)], "the market's boards" if early else "the final market"),
        verdicts=[_verdict(name, addition) for name, addition in additions.items()]
        + ([_ensemble_verdict(loaded[0].name, beyond[0])] if beyond else []),
        warnings=checked.warnings,
        forecasts=_forecasts(loaded, races),
    )


def _beyond_ensemble(
    own: Forecasts, board: Board, races: np.ndarray, stored: Stored, odds: Odds, at: str | None
) -> tuple[market.Addition, int] | None:
    """What the forecasts add to the ensemble's, and on how many races. None if it forecasts too few."""
    history = stored.history
    if not any(np.isin(fold.races, races).any() for fold in folds(history, history.sound)):
        return None
    ensemble = load_forecasts(odds=odds, at=at, stored=stored)
    shared = np.intersect1d(races, ensemble.races())
    scores, beside = (log_probability(each.probability) for each in (own, ensemble))
    return market.addition(history, board, scores, shared, beside), len(shared)


def _figures(addition: market.Addition) -> tuple[float, ...]:
    return *_both(addition.weight), *_both(addition.gain), addition.shown


def _both(mean: Mean) -> tuple[float, float]:
    return mean.value, mean.error


def _row(name: str, scores: dict[str, pd.DataFrame], gains: pd.DataFrame) -> dict[str, object]:
    means, gain = scores[name].mean(), Mean.of(gains[name])
    r2 = 1 - means["log_loss"] / scores["uniform"]["log_loss"].mean()
    return {"model": name, **means, "r2": r2, "gain": gain.value, "gain_error": gain.error}


def _pairs(gains: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for better, worse in combinations(gains.mean().sort_values(ascending=False).index, 2):
        lead = Mean.of(gains[better] - gains[worse])
        rows.append((better, worse, lead.value, *lead.interval))
    return pd.DataFrame(rows, columns=["better", "worse", "gain", "low", "high"])


def _ranking(gains: pd.DataFrame, rival: str) -> list[str]:
    """The best model against each of the others, and then against the market."""
    best, *others = gains.mean().sort_values(ascending=False, kind="stable").index
    leads = {other: gains[best] - gains[other] for other in others}
    if best != "market" and "market" not in leads:
        leads[rival] = gains[best]
    return [_better(best, other, Mean.of(lead)) for other, lead in leads.items()]


def _better(name: str, other: str, lead: Mean) -> str:
    low, high = lead.interval
    if not (low > 0 or high < 0):
        return f"Neither {name} nor {other} is shown to forecast better: the gap could be luck."
    how, size = ("better", "more") if low > 0 else ("worse", "less")
    return (
        f"{name} forecasts {how} than {other}, beyond luck: "
        f"it gives winners {abs(np.expm1(lead.value)):.1%} {size} chance."
    )


def _seasons(scores: pd.DataFrame, seasons: np.ndarray, rules: Rules) -> pd.DataFrame:
    rows = [
        (rules.season_name(season), len(part), part["accuracy"].mean(), *_both(Mean.of(part["gain"])))
        for season, part in scores.groupby(seasons)
    ]
    return pd.DataFrame(rows, columns=["season", "races", "accuracy", "gain", "gain_error"])


def _stacked(frames: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, names=["model"]).reset_index("model").reset_index(drop=True)


def _forecasts(loaded: list[Forecasts], races: np.ndarray) -> pd.DataFrame:
    if len(loaded) == 1:
        return loaded[0].frame(races)
    return _stacked({each.name: each.frame(races) for each in loaded})


def _verdict(name: str, addition: market.Addition) -> str:
    if not addition.shown:
        return f"{name}: not shown to add anything to the market. A blend of the two does no better."
    return (
        f"{name}: adds to the market. Blended with it at a weight of {addition.weight.value:.2f}, it gains "
        f"{addition.gain.value:+.4f} ± {addition.gain.error:.4f} on the market at its best."
    )


def _ensemble_verdict(name: str, addition: market.Addition) -> str:
    if not addition.shown:
        return f"{name}: not shown to add anything to {catalogue.DEFAULT}."
    return (
        f"{name}: adds to {catalogue.DEFAULT}, by {addition.gain.value:+.4f} ± {addition.gain.error:.4f}. "
        "To bet on the two together, add --blend to a backtest."
    )
