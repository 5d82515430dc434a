"""`fit`: walk a model forward, store its forecasts, and say what it gained."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gayau.data.boards import Odds, check_odds
from gayau.data.forecasts import Forecasts
from gayau.data.source import Source
from gayau.model import catalogue, metrics
from gayau.model.market import gains
from gayau.model.metrics import Mean
from gayau.research.fits.forecasts import Pipeline
from gayau.research.fits.job import Training
from gayau.research.fits.models import ModelName, Models
from gayau.research.fits.names import FitSettings, FitStore, NamedFit, checked_name, is_script
from gayau.research.races import open_races
from gayau.support.arguments import Day, as_day, as_list
from gayau.support.errors import GayauError
from gayau.support.files.disk import locked, writable
from gayau.support.jobs import Workers
from gayau.support.notebook import Displayed
from gayau.support.progress import say


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Displayed):
    name: str
    """What `--model` takes to use this fit."""
    model: str
    source: Source
    folds: int
    trained: int
    """The folds that had to be trained. The others' checkpoints still held."""
    accuracy: float
    top3: float
    gain: Mean
    """Over the market, in nats a race, as `evaluate` gives it."""
    preoff_races: int
    """The races in which that market is a pre-off board, which is easier to beat than the final odds."""
    groups: pd.DataFrame
    """For each group of features, the `gain` that goes when it is blanked, with its `error`."""
    explained: int
    """How many of the latest races `groups` was measured on."""
    coefficients: pd.Series | None
    staked: float | None
    """From profit-loss: the mean share of a race's stake that is bet."""
    warnings: list[str]
    _forecasts: Callable[[], pd.DataFrame]

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """Out of sample: date, race_no, venue, number, probability and, from profit-loss, share."""
        return self._forecasts()

    def __repr__(self) -> str:
        return (
            f"Fit {self.name} on {self.source.races:,} {self.source.label}.\n"
            f"Gain over the market: {self.gain.value:+.4f} ± {self.gain.error:.4f}."
        )


def fit(
    model: ModelName | None = None,
    *,
    name: str | None = None,
    start: Day = None,
    odds: Odds | None = None,
    at: str | None = None,
    seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    columns: Sequence[str] = (),
    features: str | Path | None = None,
    accelerator: str = "cpu",
    jobs: int | None = None,
    scheduler: str | None = None,
    refit: bool = False,
) -> Fit:
    """Fit a model walk-forward, and report on its forecasts from `start`.

    `model` is a built-in one, a `.py` file of your own, or a named fit to start from. With any but a model's
    default settings the fit is kept under `name`, or else under one made from them. `columns` names pre-race
    columns of your own table, and `features` a file with a `features(runners)` function. Folds whose training
    data has not changed are reused, unless `refit`.
    """
    training, first = Training(Workers(jobs, scheduler), accelerator, refit, asked=True), as_day(start)
    if model in catalogue.UNFITTED:
        raise GayauError(f"{model} needs no fit. Use it as it is: gayau backtest --model {model}")
    stored = open_races()
    history, fit_store = stored.history, FitStore.of(stored.store)
    changes = FitChanges(seed, settings or {}, as_list(columns), features)
    chosen = _chosen(fit_store, model, None if name is None else checked_name(name), changes)
    if first and first > history.days[-1]:
        raise GayauError(f"No race is stored from {first} on; the last is on {history.days[-1]}.")

    models = replace(Models.around(chosen, fit_store), asked=chosen)
    # An early board is easy to beat, so a model that needs none is scored on the final odds unless asked.
    on_final_odds = not (odds or at or models.takes_odds)
    odds = odds or ("preoff" if models.staked else "any")
    check_odds(odds, at)
    pipeline = Pipeline(stored, history, models, None, odds, at, training=training)
    # The report needs no recorded board unless it is scored on them, or the model is fitted on them.
    forecasts = pipeline.forecasts(history.board("final") if on_final_odds and not models.staked else None)
    done = pipeline.outcome(chosen)
    assert done.version
    _keep_name(fit_store, chosen)

    races = forecasts.races(first)
    scored = forecasts
    if on_final_odds:
        scored = Forecasts(forecasts.name, history, history.board("final"), forecasts.closing_probability)
    scores, board = metrics.score(history, scored.probability, races), scored.board
    explanation = done.version.report["explanation"]
    coefficients = explanation["coefficients"]
    return Fit(
        name=str(model) if model and is_script(model) and not name and not changes else chosen.name,
        model=Path(chosen.settings.model).name,
        source=Source.of(history, races),
        folds=len(done.version.checkpoints),
        trained=done.trained,
        accuracy=scores["accuracy"].mean(),
        top3=scores["top3"].mean(),
        gain=Mean.of(gains(scored, races)),
        preoff_races=int((board.preoff & board.priced(history.fields))[races].sum()),
        groups=pd.DataFrame(explanation["groups"], columns=["group", "gain", "error"]),
        explained=explanation["explained"],
        coefficients=None if coefficients is None else pd.Series(coefficients),
        staked=None if forecasts.share is None else history.fields.sum(forecasts.share)[races].mean(),
        warnings=[*explanation["warnings"], *pipeline.suspicions(forecasts)],
        _forecasts=partial(_frame, pipeline, races),
    )


def _frame(pipeline: Pipeline, races: np.ndarray) -> pd.DataFrame:
    return pipeline.forecasts().frame(races)


@dataclass(frozen=True)
class FitChanges:
    """What `fit` was given beside a model."""

    seed: int | None
    settings: Mapping[str, Any]
    columns: Sequence[str]
    features: str | Path | None

    def __bool__(self) -> bool:
        return bool(self.seed is not None or self.settings or self.columns or self.features)

    def applied(self, base: FitSettings, fit_store: FitStore) -> FitSettings:
        if (self.columns or self.features) and not base.entry.takes_own_features:
            takers = ", ".join(name for name, entry in catalogue.FITTED.items() if entry.takes_own_features)
            raise GayauError(
                f"{base.model} has a fixed set of features. Give your own to {takers} or a model of your own."
            )
        changed = replace(
            base,
            seed=base.seed if self.seed is None else int(self.seed),
            columns=list(dict.fromkeys([*base.columns, *self.columns])),
            features=str(Path(self.features).expanduser().resolve()) if self.features else base.features,
        )
        if not self.settings:
            return changed
        given = base.settings | dict(self.settings)
        typed = {key: repr(value) for key, value in given.items()}
        for known in fit_store.named():
            if (known.settings.model, known.settings.typed) == (base.model, typed):
                return replace(changed, settings=known.settings.settings, typed=typed)
        from gayau.research.fits.recipes import departures

        return replace(changed, settings=departures(base.model, given), typed=typed)


def _chosen(fit_store: FitStore, model: ModelName | None, name: str | None, changes: FitChanges) -> NamedFit:
    # A name alone brings that fit up to date, and does not throw its settings away.
    if name and not (model or changes) and name in (each.name for each in fit_store.named()):
        return fit_store.find(name)
    base = fit_store.find(model or catalogue.DEFAULT)
    settings = changes.applied(base.settings, fit_store)
    if name:
        return fit_store.under(name, settings)
    return base if settings == base.settings else fit_store.derived(settings)


def _keep_name(fit_store: FitStore, chosen: NamedFit) -> None:
    """Only now that the fit is made does its name leave any earlier settings."""
    before = next((each.settings for each in fit_store.named() if each.folder == chosen.folder), None)
    if (before != chosen.settings or before.typed != chosen.settings.typed) and writable(chosen.folder):
        with locked(chosen.folder):
            chosen.keep()
        if before and before != chosen.settings:
            say(f"This replaces the earlier {chosen.name}: --model {before.model} {before.options()}".strip())
