"""Making a fit on request and reporting what it gained, and listing the stored fits."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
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
from gayau.research.fits.cache import Fingerprint, FitCache, FitRequest, source_stamp
from gayau.research.fits.loading import StoredLoader
from gayau.research.fits.registry import (
    SETTINGS_FILE,
    FitRegistry,
    FitSettings,
    NamedFit,
    validate_name,
)
from gayau.research.forecast_sources import ModelName, split_staking
from gayau.research.paired import Difference, mean_by_day
from gayau.research.pipeline import Pipeline
from gayau.research.stored_races import StoredRaces
from gayau.support.errors import GayauError
from gayau.support.files.disk import is_writable, locked
from gayau.support.jobs import Workers
from gayau.support.messages import say
from gayau.support.notebook import Displayed

_LISTED = ["name", "model", "options", "state", "races", "last", "gain", "error", "bytes", "made"]


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Displayed):
    """The result of `fit`."""

    name: str
    """What `--model` takes to use this fit."""
    model: str
    source: Source
    folds: int
    trained: int
    """The number of folds that were trained. The others' checkpoints were still valid."""
    accuracy: float
    top3: float
    gain: Difference
    """The gain over the market in nats a race, as `evaluate` gives it."""
    preoff_races: int
    """The races in which that market is a pre-off board, which is easier to beat than the final odds."""
    groups: pd.DataFrame
    """For each group of features, the `gain` that is lost when it is blanked, with its `error`."""
    explained: int
    """The number of latest races on which `groups` was measured."""
    coefficients: pd.Series | None
    staked: float | None
    """The mean share of a race's stake that a profit-loss network bets."""
    warnings: list[str]
    _forecasts: Callable[[], pd.DataFrame]

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """The out-of-sample forecasts: date, race_no, venue, number, probability and any share."""
        return self._forecasts()

    def __repr__(self) -> str:
        return (
            f"Fit {self.name} on {self.source.races:,} {self.source.label}.\n"
            f"Gain over the market: {self.gain.value:+.4f} ± {self.gain.error:.4f}."
        )


@dataclass(frozen=True)
class FitChanges:
    """The arguments of `fit` that change the settings of the model or fit that it starts from."""

    seed: int | None
    settings: Mapping[str, Any]
    columns: Sequence[str]
    features: str | Path | None

    def __bool__(self) -> bool:
        return bool(self.seed is not None or self.settings or self.columns or self.features)

    def apply(self, base: FitSettings, registry: FitRegistry) -> FitSettings:
        if (self.columns or self.features) and not base.entry.takes_own_features:
            others = ", ".join(name for name, entry in catalogue.FITTED.items() if entry.takes_own_features)
            raise GayauError(
                f"{base.model} has a fixed set of features. "
                f"Give your own to {others} or a model of your own.",
                "conflicting_arguments",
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
        for known in registry.readable().values():
            if (known.settings.model, known.settings.typed) == (base.model, typed):
                return replace(changed, settings=known.settings.settings, typed=typed)
        from gayau.research.fits.training import non_default_settings

        return replace(changed, settings=non_default_settings(base.model, given), typed=typed)


def choose_fit(
    registry: FitRegistry, model: ModelName | None, name: str | None, changes: FitChanges
) -> NamedFit:
    """Return the fit that the arguments of `fit` describe."""
    if model in catalogue.UNFITTED:
        raise GayauError(f"{model} needs no fit. Use it as it is: gayau backtest --model {model}")
    name = None if name is None else validate_name(name)
    # A name alone brings that fit up to date, and does not discard its settings.
    if name and not (model or changes) and name in registry.readable():
        return registry.find(name)
    base = registry.find(model or catalogue.DEFAULT)
    settings = changes.apply(base.settings, registry)
    if name:
        return registry.named(name, settings)
    return base if settings == base.settings else registry.auto_named(settings)


def run_fit(
    stored: StoredRaces,
    request: FitRequest,
    workers: Workers,
    start: date | None,
    odds: Odds | None,
    at: str | None,
) -> Fit:
    """Bring a fit up to date, and score its forecasts from `start`."""
    history, fit, fits = stored.history, request.fit, StoredLoader.of(stored, workers, request)
    if start and start > history.days[-1]:
        raise GayauError(f"No race is stored from {start} on; the last is on {history.days[-1]}.", "no_data")
    source, staking = split_staking(fit, fits.registry)
    pipeline = Pipeline(source, fits, odds or ("preoff" if staking else "any"), at, staking)
    check_odds(pipeline.odds, at)

    # An early board is easy to beat, so a model that needs none is scored on the final odds unless asked.
    on_final_odds = not (odds or at or source.takes_odds)
    # Recorded boards are then read only if the user wants the forecasts themselves.
    skips_boards = on_final_odds and not staking
    forecasts = pipeline.forecasts(history.board("final") if skips_boards else None)
    scored = forecasts
    if on_final_odds:
        scored = Forecasts(forecasts.name, history, history.board("final"), forecasts.closing_probability)
    output = fits.load(fit)
    assert output.version
    _register(fits.registry, fit)

    races, board = forecasts.races(start), scored.board
    scores = metrics.score(history, scored.probability, races)
    explanation = output.version.report["explanation"]
    coefficients = explanation["coefficients"]
    return Fit(
        name=fit.name,
        model=Path(fit.settings.model).name,
        source=Source.of(history, races),
        folds=len(output.version.checkpoints),
        trained=output.trained,
        accuracy=scores["accuracy"].mean(),
        top3=scores["top3"].mean(),
        gain=mean_by_day(gains(scored, races), history.days[races]),
        preoff_races=int((board.preoff & board.priced(history.fields))[races].sum()),
        groups=pd.DataFrame(explanation["groups"], columns=["group", "gain", "error"]),
        explained=explanation["explained"],
        coefficients=None if coefficients is None else pd.Series(coefficients),
        staked=None if forecasts.share is None else history.fields.sum(forecasts.share)[races].mean(),
        warnings=[*explanation["warnings"], *pipeline.suspicions(forecasts)],
        _forecasts=partial(_frame, pipeline if skips_boards else forecasts, races),
    )


def _frame(made: Pipeline | Forecasts, races: np.ndarray) -> pd.DataFrame:
    forecasts = made.forecasts() if isinstance(made, Pipeline) else made
    return forecasts.frame(races)


def _register(registry: FitRegistry, fit: NamedFit) -> None:
    """Record the fit's settings. This waits until it is made, so a failed fit leaves its name as it was."""
    earlier = registry.readable().get(fit.folder.name)
    before = earlier.settings if earlier else None
    if (before != fit.settings or before.typed != fit.settings.typed) and is_writable(fit.folder):
        with locked(fit.folder):
            fit.register()
        if before and before != fit.settings:
            say(f"This replaces the earlier {fit.name}: --model {before.model} {before.as_options()}".strip())


def list_fits(stored: StoredRaces) -> pd.DataFrame:
    """Return a row for each fit that has any files."""
    fits = StoredLoader.of(stored)
    readable, rows = fits.registry.readable(), []
    for name in fits.registry.names():
        folder = fits.registry.folder / name
        size = sum(path.stat().st_size for path in folder.rglob("[!.]*") if path.is_file())
        row = {"name": name, "bytes": size}
        if size and name in readable:
            rows.append(row | _describe(readable[name], fits.fingerprint))
        elif size:
            rows.append(row | {"state": "damaged" if (folder / SETTINGS_FILE).exists() else "unfinished"})
    frame = pd.DataFrame(rows, columns=_LISTED)
    return frame.fillna({"model": "", "options": ""}).astype({"races": "Int64", "gain": np.float64})


def _describe(fit: NamedFit, fingerprint: Fingerprint) -> dict[str, Any]:
    """Return the fit's settings and state, with the figures of its latest version, a current one first."""
    row = {"model": fit.settings.model, "options": fit.settings.as_options(), "state": "stale"}
    versions = [each for folder in fit.folder.glob("*/") for each in FitCache(folder).versions()]
    versions = sorted((each for each in versions if not each.card), key=lambda each: each.made)
    with suppress(GayauError):
        stamp = source_stamp(fit, fingerprint)
        matching = [each for each in versions if each.stamp.startswith(stamp)]
        if current := [each for each in matching if not each.outdated(fit.settings)]:
            versions, row["state"] = current, "current"
    return row | (versions[-1].report | {"made": versions[-1].made[:19]} if versions else {})
