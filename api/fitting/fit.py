"""`fit`: walk a model forward, store its forecasts, and say what it gained."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gayau.api.fitting.forecasts import load_forecasts, with_shares
from gayau.api.fitting.stored import Fits, FitSettings
from gayau.api.fitting.walking import fit_and_keep
from gayau.api.plausibility import suspect_features
from gayau.api.races import open_races
from gayau.data.forecasts import Forecasts
from gayau.data.history import History, Odds
from gayau.data.source import Source
from gayau.model import catalogue, metrics
from gayau.model.metrics import Mean
from gayau.model.walk import Walk
from gayau.support.disk import locked
from gayau.support.errors import GayauError
from gayau.support.jobs import Workers
from gayau.support.period import Day, as_day
from gayau.support.settings import convert

_EXPLAINED_RACES = 6000


@dataclass(frozen=True, eq=False)
class Fit:
    model: str
    source: Source
    forecasts: pd.DataFrame
    """Out of sample: date, race_no, venue, number, probability and, from profit-loss, share."""
    folds: int
    trained: int
    """The folds that had to be trained. The others' checkpoints still held."""
    accuracy: float
    top3: float
    gain: Mean
    """Over the market, in nats a race."""
    groups: pd.DataFrame
    """For each group of features, the `gain` that goes when it is blanked, with its `error`."""
    explained: int
    """How many of the latest races `groups` was measured on."""
    coefficients: pd.Series | None
    staked: float | None
    """From profit-loss: the mean share of a race's stake that is bet."""
    warnings: list[str]


def fit(
    model: str = catalogue.DEFAULT,
    *,
    start: Day = None,
    odds: Odds = "preoff",
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    columns: Sequence[str] = (),
    features: str | Path | None = None,
    accelerator: str = "cpu",
    jobs: int | None = None,
    scheduler: str | None = None,
    refit: bool = False,
) -> Fit:
    """Fit a model walk-forward from `start`, the first day to forecast. Later commands use this fit.

    `columns` names pre-race columns of your own table, and `features` a file with a `features(runners)`
    function. Folds whose training data has not changed are reused, unless `refit`.
    """
    base_name, staking = catalogue.resolve(model)
    chosen = _chosen(
        model, seed, start, settings or {}, [columns] if isinstance(columns, str) else columns, features
    )
    workers, stored = Workers(jobs, scheduler), open_races()
    history, board = stored.history, stored.history.board(odds)
    base = load_forecasts(base_name, odds=odds, stored=stored, workers=workers) if staking else None
    probability = base.probability if base else None

    fits = Fits.of(stored, model, odds, base_name if staking else None)
    with locked(fits.folder):
        walk, trained = fit_and_keep(fits, stored, odds, chosen, probability, workers, accelerator, refit)

    forecasts = with_shares(base, walk.forecast) if base else Forecasts(model, history, board, walk.forecast)
    races = forecasts.races(as_day(start))
    scores = metrics.score(history, forecasts.probability, races)
    explained = races[-_EXPLAINED_RACES:]
    last = walk.stages[-1]
    return Fit(
        model=model,
        source=Source.of(history, races),
        forecasts=forecasts.frame(races),
        folds=len(walk.stages),
        trained=trained,
        accuracy=scores["accuracy"].mean(),
        top3=scores["top3"].mean(),
        gain=Mean.of(metrics.score(history, board.market, races)["log_loss"] - scores["log_loss"]),
        groups=_groups(history, walk, explained[:0] if staking else explained),
        explained=len(explained),
        coefficients=last.model.coefficients(last.checkpoint, walk.inputs),
        staked=None if forecasts.share is None else history.fields.sum(forecasts.share)[races].mean(),
        warnings=suspect_features(history, chosen.columns, chosen.features),
    )


def _chosen(
    model: str,
    seed: int,
    start: Day,
    settings: Mapping[str, Any],
    columns: Sequence[str],
    features: str | Path | None,
) -> FitSettings:
    if model in catalogue.UNFITTED:
        raise GayauError(f"{model} needs no fit. Use it as it is: gayau backtest --model {model}")
    if (columns or features) and not catalogue.FITTED[model].takes_own_features:
        takers = " or ".join(name for name, entry in catalogue.FITTED.items() if entry.takes_own_features)
        raise GayauError(f"{model} has a fixed set of features. Give your own to {takers}.")
    # As JSON gives them back, so that the stored settings compare equal.
    plain = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in convert(type(catalogue.recipe(model)), settings).items()
    }
    first = as_day(start)
    file = str(Path(features).resolve()) if features else None
    return FitSettings(seed, first.isoformat() if first else None, plain, list(columns), file)


def _groups(history: History, walk: Walk, races: np.ndarray) -> pd.DataFrame:
    losses: dict[str, list[np.ndarray]] = {}
    for stage, scored in walk.covering(races):
        inputs = walk.inputs.take(scored)
        won = inputs.outcome["position"] == 1
        whole = metrics.log_loss(inputs.fields, walk.forecast[history.fields.rows(scored)], won)
        for group, forecast in stage.forecasts_without(inputs):
            losses.setdefault(group, []).append(metrics.log_loss(inputs.fields, forecast, won) - whole)
    means = {group: Mean.of(np.concatenate(parts)) for group, parts in losses.items()}
    rows = [(group, mean.value, mean.error) for group, mean in means.items()]
    return pd.DataFrame(rows, columns=["group", "gain", "error"]).sort_values(
        "gain", ascending=False, ignore_index=True
    )
