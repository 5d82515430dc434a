"""The forecasts that a command asks for: a model's, fitted first if need be, or a user's own."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd

from gayau.api.fitting.stored import Fits, FitSettings
from gayau.api.races import Stored, open_races
from gayau.data.forecasts import Forecasts
from gayau.data.history import Board, History, Odds
from gayau.model import catalogue, market
from gayau.model.inputs import Inputs
from gayau.support.disk import locked
from gayau.support.errors import GayauError
from gayau.support.jobs import Workers
from gayau.support.period import Day, as_day
from gayau.support.progress import say

if TYPE_CHECKING:
    from gayau.model.walk import Walk

OwnForecasts: TypeAlias = str | Path | pd.DataFrame


def load_forecasts(
    model: str | None = None,
    forecasts: OwnForecasts | None = None,
    odds: Odds = "preoff",
    shares: bool = False,
    *,
    start: Day = None,
    stored: Stored | None = None,
    workers: Workers | None = None,
) -> Forecasts:
    """A model's forecasts or a user's, with the profit-loss network's `shares` if asked."""
    return Pipeline.of(
        model, forecasts, odds, shares, start=start, stored=stored, workers=workers
    ).forecasts()


@dataclass(frozen=True, eq=False)
class Pipeline:
    """The way from a history to forecasts, for the stored history or another."""

    name: str
    stored: Stored
    history: History
    odds: Odds
    workers: Workers
    start: Day
    own: tuple[np.ndarray, np.ndarray | None] | None
    fits: Fits | None
    staking: Fits | None
    races: np.ndarray | None = None
    """On another history, the races that it is asked about."""
    _walks: dict[Fits, "Walk"] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        model: str | None = None,
        forecasts: OwnForecasts | None = None,
        odds: Odds = "preoff",
        shares: bool = False,
        *,
        start: Day = None,
        stored: Stored | None = None,
        workers: Workers | None = None,
    ) -> "Pipeline":
        if model and forecasts is not None:
            raise GayauError("Give --model or --forecasts, not both.")
        name, staked = catalogue.resolve(model)
        stored, own = stored or open_races(), None
        fits = Fits.of(stored, name, odds) if forecasts is None and name in catalogue.FITTED else None
        staking = Fits.of(stored, catalogue.STAKING, odds, name if forecasts is None else "own")
        if forecasts is not None:
            from gayau.data.readers.forecasts import read_forecasts

            name = "your forecasts" if isinstance(forecasts, pd.DataFrame) else Path(forecasts).name
            own = read_forecasts(forecasts, stored.history)
        staked = (shares or staked) and (own is None or own[1] is None)
        workers = workers or Workers()
        return cls(name, stored, stored.history, odds, workers, start, own, fits, staking if staked else None)

    @property
    def settings(self) -> FitSettings:
        return self.fits.settings() if self.fits else FitSettings()

    def on(self, history: History, races: np.ndarray, afresh: bool = False) -> "Pipeline":
        """The same for another history, as far as the last of `races`. `afresh` trusts no stored score."""
        return replace(self, history=history, races=races, _walks={})

    def forecasts(self, board: Board | None = None) -> Forecasts:
        """The forecasts on a board, by default the history's own. A missing or stale fit is run first."""
        board = board or self.history.board(self.odds)
        if self.own:
            made = Forecasts(self.name, self.history, board, *self.own)
        elif self.fits:
            probability = self._forecast(self.fits, board)
            made = Forecasts(self.name, self.history, board, probability, settings=self.settings.given())
        else:
            made = Forecasts(self.name, self.history, board, market.unfitted(self.name, self.history, board))
        return (
            with_shares(made, self._forecast(self.staking, board, made.probability)) if self.staking else made
        )

    def inputs(self) -> Inputs | None:
        """What the model was given, after `on` and `forecasts`. None if nothing was fitted."""
        return self._walks[self.fits].inputs if self.fits else None

    def reasons(self, board: Board) -> pd.DataFrame:
        """By how much each group of features multiplies a probability, as a logarithm, by starter's row."""
        assert self.races is not None
        reasons = pd.DataFrame(index=self.history.fields.rows(self.races))
        if self.fits:
            self.forecasts(board)
            walk = self._walks[self.fits]
            for stage, races in walk.covering(self.races):
                inputs = walk.inputs.on_board(board).take(races)
                whole = stage.forecast(inputs)
                for group, forecast in stage.forecasts_without(inputs):
                    reasons.loc[self.history.fields.rows(races), group] = np.log(whole / forecast)
        return reasons

    def _forecast(self, fits: Fits, board: Board, base: np.ndarray | None = None) -> np.ndarray:
        if self.races is None:
            return _current(fits, self.stored, self.odds, self.start, self.workers, base)
        from gayau.api.fitting.walking import walk_until

        if fits not in self._walks:
            self._walks[fits] = walk_until(fits, self.history, board, int(self.races[-1]), base)
            return self._walks[fits].forecast
        walk = self._walks[fits]
        inputs = walk.inputs.on_board(board).adding(None if base is None else {"probability": base})
        forecast = walk.forecast.copy()
        for stage, races in walk.covering(self.races):
            forecast[inputs.fields.rows(races)] = stage.forecast(inputs.take(races))
        return forecast


def with_shares(base: Forecasts, share: np.ndarray) -> Forecasts:
    """Until the profit-loss network has enough forecasts to learn from, it stakes nothing."""
    return replace(base, name=f"{catalogue.STAKING} on {base.name}", share=np.nan_to_num(share))


def _current(
    fits: Fits, stored: Stored, odds: Odds, start: Day, workers: Workers, base: np.ndarray | None = None
) -> np.ndarray:
    settings, first = fits.settings(), as_day(start)
    if first and settings.start and first.isoformat() < settings.start:
        settings = replace(settings, start=first.isoformat())
    stamp = fits.stamp(stored.generation, settings, base)
    if (forecast := fits.forecast(stamp)) is not None:
        return forecast
    with locked(fits.folder):
        # The command that held the lock may have been making this very fit.
        if (forecast := fits.forecast(stamp)) is not None:
            return forecast
        say(f"The fit of {fits.model} is {'stale' if fits.exist() else 'missing'}, so it is being run first.")
        from gayau.api.fitting.walking import fit_and_keep

        return fit_and_keep(fits, stored, odds, settings, base, workers)[0].forecast
