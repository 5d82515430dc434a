"""Where a run's win probabilities come from: a fit, the odds alone, a user's file, or a blend."""

from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.model import catalogue, edge, market
from gayau.model.folds import MIN_RACES, folds
from gayau.model.inputs import Arrays, probability_on
from gayau.research.fits.loading import FitLoader, OddsInput
from gayau.research.fits.registry import FitRegistry, NamedFit
from gayau.research.stored_races import open_store
from gayau.support.messages import say

ModelName: TypeAlias = str | Path
OwnForecasts: TypeAlias = str | Path | pd.DataFrame

_CARD_COLUMNS = ["jockey", "trainer", "draw", "carried_weight"]


class ForecastSource(ABC):
    """Something that forecasts a history's starters."""

    name: str
    """The model, or the user's file."""
    fit: NamedFit | None = None
    takes_odds = False
    """Whether the probabilities are made from a board."""
    user_made = False
    """Whether the user supplied the forecasts, the model or any feature, which may then look ahead."""
    cache_name: str
    """A name for the folder that caches a staking network's shares on these forecasts."""

    @abstractmethod
    def predict(self, fits: FitLoader, odds: OddsInput) -> tuple[Arrays, dict[str, Any]]:
        """Return each starter's `probability` or the terms that give one, and the settings to report."""

    @property
    def unblended(self) -> "ForecastSource":
        return self

    def for_history(self, history: History) -> "ForecastSource":
        """Return the source for a history with other starters."""
        return self

    def lacks_line(self, history: History, period: np.ndarray | None) -> bool:
        """Return whether the forecasts need the ensemble's line, and there is too little data to learn it.

        That is so without card columns, without enough races, or if all the races of `period` (a mask)
        come before the ensemble's first forecast.
        """
        available = folds(history, history.sound)
        if not available or history.starters[_CARD_COLUMNS].isna().all(axis=None):
            return True
        return period is not None and not period[available[0].races[0] :].any()


class UnfittedModel(ForecastSource):
    """`market` or `uniform`."""

    def __init__(self, name: str) -> None:
        self.name = self.cache_name = name
        self.takes_odds = name == "market"

    def predict(self, fits: FitLoader, odds: OddsInput) -> tuple[Arrays, dict[str, Any]]:
        return {"probability": market.baseline_probability(self.name, fits.history, odds.board)}, {}


class FittedModel(ForecastSource):
    """A built-in model or the user's, walked forward."""

    fit: NamedFit

    def __init__(self, fit: NamedFit) -> None:
        self.fit = fit
        self.name, self.cache_name = fit.name, fit.folder.name
        self.takes_odds = fit.settings.entry.takes_odds
        self.user_made = bool(fit.settings.columns or fit.settings.files)

    def predict(self, fits: FitLoader, odds: OddsInput) -> tuple[Arrays, dict[str, Any]]:
        settings = self.fit.settings
        # A user's model is calibrated against the ensemble's morning line.
        given = {} if settings.built_in else {"morning": fits.load(fits.ensemble).columns["morning"]}
        output = fits.load(self.fit, odds if self.takes_odds else None, given)
        return output.columns, settings.as_keywords()

    def lacks_line(self, history: History, period: np.ndarray | None) -> bool:
        return False


class UserForecasts(ForecastSource):
    """A file or data frame of probabilities, matched to a history's starters."""

    user_made = True
    cache_name = "own"

    def __init__(self, table: OwnForecasts, history: History) -> None:
        self.table, self.history = table, history
        self.name = "your forecasts" if isinstance(table, pd.DataFrame) else Path(table).name

    def predict(self, fits: FitLoader, odds: OddsInput) -> tuple[Arrays, dict[str, Any]]:
        return self._columns, {}

    def for_history(self, history: History) -> "UserForecasts":
        return UserForecasts(self.table, history)

    def lacks_line(self, history: History, period: np.ndarray | None) -> bool:
        if period is not None:
            period = period & (history.fields.sum(self._columns["probability"]) > 0)
        return super().lacks_line(history, period)

    @cached_property
    def _columns(self) -> Arrays:
        from gayau.data.importing.readers.forecasts import read_forecasts

        probability, share = read_forecasts(self.table, self.history)
        return {"probability": probability} | ({} if share is None else {"share": share})


class Blend(ForecastSource):
    """Another source's forecasts, combined with the ensemble's."""

    def __init__(self, other: ForecastSource) -> None:
        self.other = other
        self.name = f"{other.name} blended with {catalogue.DEFAULT}"
        self.cache_name = f"{other.cache_name}-blend"
        self.fit, self.takes_odds, self.user_made = other.fit, other.takes_odds, other.user_made

    @property
    def unblended(self) -> ForecastSource:
        return self.other

    def predict(self, fits: FitLoader, odds: OddsInput) -> tuple[Arrays, dict[str, Any]]:
        columns, settings = self.other.predict(fits, odds)
        ensemble = fits.load(fits.ensemble).columns
        probability = probability_on(fits.history.fields, columns, ensemble["morning"])
        blend = edge.blend(fits.history, ensemble, probability)
        if blend.weight is None:
            say(
                f"A blend is learnt from {MIN_RACES} earlier races that both forecast, and "
                f"{self.other.name} has too few. So {catalogue.DEFAULT} stands alone."
            )
        return blend.columns, settings | {"blend": round(blend.weight or 0.0, 3)}

    def for_history(self, history: History) -> "Blend":
        return Blend(self.other.for_history(history))

    def lacks_line(self, history: History, period: np.ndarray | None) -> bool:
        return False


def find_model(model: ModelName | None, registry: FitRegistry) -> tuple[ForecastSource, NamedFit | None]:
    """Return the source that `--model` names, and any staking network that goes on top of it."""
    name = str(model or catalogue.DEFAULT)
    if name in catalogue.UNFITTED:
        return UnfittedModel(name), None
    return split_staking(registry.find(name), registry)


def split_staking(fit: NamedFit, registry: FitRegistry) -> tuple[ForecastSource, NamedFit | None]:
    """Return a fit as a source. A staking network gives no probabilities, so it takes the ensemble's."""
    if fit.settings.model == catalogue.STAKING:
        return FittedModel(registry.find(catalogue.DEFAULT)), fit
    return FittedModel(fit), None


def check_model(model: ModelName | None) -> ForecastSource:
    """Return the source that `--model` names, refusing an unknown one without reading any races."""
    return find_model(model, FitRegistry.of(open_store(simulate=False)))[0]
