"""The forecasts that a command asks for: a model's, fitted first if need be, or a user's own."""

import re
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from gayau.data.boards import Board, Odds
from gayau.data.forecasts import Forecasts, Policy
from gayau.data.history import History
from gayau.model import catalogue, market
from gayau.model.folds import folds
from gayau.model.inputs import Arrays, Inputs, probability_on
from gayau.model.line import LearntWeights, forecasts_of
from gayau.research.fits import blending
from gayau.research.fits.files import FitFiles
from gayau.research.fits.fingerprint import Fingerprint, fingerprint, kept_fingerprint, stored_fingerprint
from gayau.research.fits.fitter import fitted
from gayau.research.fits.job import FitJob, Fitted, Training
from gayau.research.fits.models import ModelName, Models
from gayau.research.fits.names import FitSettings, FitStore, NamedFit
from gayau.research.plausibility import suspect_forecasts
from gayau.research.races import Stored, open_races
from gayau.support.errors import GayauError
from gayau.support.jobs import Workers
from gayau.support.progress import say

if TYPE_CHECKING:
    from gayau.model.walk import Walk

OwnForecasts: TypeAlias = str | Path | pd.DataFrame

_WITHOUT_HINDSIGHT = ("preoff", "none")
_CARD_COLUMNS = ["jockey", "trainer", "draw", "carried_weight"]


def load_forecasts(
    model: ModelName | None = None, forecasts: OwnForecasts | None = None, odds: Odds = "any", **more: Any
) -> Forecasts:
    """A model's forecasts or a user's, for the stored history. `more` is as in `Pipeline.of`."""
    return Pipeline.of(model, forecasts, odds, **more).forecasts()


@dataclass(frozen=True, eq=False)
class Pipeline:
    """The way from a history to forecasts, for the stored history or another."""

    stored: Stored
    history: History
    models: Models
    own: OwnForecasts | None
    odds: Odds
    at: str | None = None
    shares: bool = False
    blend: bool = False
    training: Training = field(default_factory=Training)
    races: np.ndarray | None = None
    """On another history, the races that it is asked about."""
    afresh: bool = False
    key: str | None = None
    _done: dict[Path, Fitted] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        model: ModelName | None = None,
        forecasts: OwnForecasts | None = None,
        odds: Odds = "any",
        shares: bool = False,
        *,
        at: str | None = None,
        blend: bool = False,
        stored: Stored | None = None,
        workers: Workers | None = None,
    ) -> "Pipeline":
        if model and forecasts is not None:
            raise GayauError("Give --model or --forecasts, not both.")
        stored = stored or open_races()
        models = Models.named(model, FitStore.of(stored.store))
        if forecasts is not None:
            name = "your forecasts" if isinstance(forecasts, pd.DataFrame) else Path(forecasts).name
            models = replace(models, name=name, fit=None)
        if blend and models.name == catalogue.DEFAULT:
            raise GayauError(f"--blend needs something to blend with {models.name}: --forecasts or --model.")
        training = Training(workers or Workers())
        return cls(stored, stored.history, models, forecasts, odds, at, shares, blend, training)

    @property
    def name(self) -> str:
        """The model that gives the probabilities, or the user's file."""
        return self.models.name

    @property
    def fitted(self) -> bool:
        return self.models.fit is not None

    @property
    def takes_odds(self) -> bool:
        return self.models.takes_odds

    @property
    def settings(self) -> FitSettings:
        return self.models.fit.settings if self.models.fit else FitSettings()

    @property
    def subject(self) -> str:
        """The forecasts as the subject of a warning."""
        return "Your forecasts" if isinstance(self.own, pd.DataFrame) else f"The forecasts of {self.name}"

    def changed(self, **changes: Any) -> "Pipeline":
        """The pipeline with other `odds`, `blend` or `shares`. It reads no file or fit a second time."""
        if all(getattr(self, name) == value for name, value in changes.items()):
            return self
        other = replace(self, **changes, at=None if changes.get("odds") == "final" else self.at)
        if self.own is not None:
            vars(other)["_own_columns"] = self._own_columns
        return other

    def lacks_line(self, period: np.ndarray | None = None) -> bool:
        """Whether the forecasts need the ensemble's line, and there is too little to learn one from.

        That is so without card columns, without enough races, or if all that are forecast in `period`
        (a mask of the races) come before the first line.
        """
        if self.fitted or self.blend:
            return False
        history, due = self.history, folds(self.history, self.history.sound)
        if not due or history.starters[_CARD_COLUMNS].isna().all(axis=None):
            return True
        if period is not None and self.own is not None:
            period = period & (history.fields.sum(self._own_columns["probability"]) > 0)
        return period is not None and not period[due[0].races[0] :].any()

    def suspicions(
        self, forecasts: Forecasts, start: date | None = None, end: date | None = None
    ) -> list[str]:
        """Signs that the forecasts know the results. Asking again of the same ones takes milliseconds.

        A model is judged from its first race, since a leak there is in what it learnt. A user's forecasts
        are judged from `start`, since their earlier rows may be a training set's.
        """
        history = self.history
        period = history.between(None if self.own is None else start, end)
        races = np.flatnonzero(period & history.sound & (history.fields.sum(forecasts.probability) > 0))
        name = self.models.fit.folder.name if self.models.fit else self.name if self.own is None else ".own"
        cache = self.stored.store.folder / "plausibility" / ("stored" if self.races is None else "card")
        return suspect_forecasts(self.subject, forecasts, races, cache / name)

    def on(
        self, history: History, races: np.ndarray, afresh: bool = False, key: str | None = None
    ) -> "Pipeline":
        """The same for another history, as far as the last of `races`.

        With `afresh` the history has the same starters, no stored score is trusted, and nothing is kept.
        A `key` that changes whenever the history does saves reading all of it to know its forecasts again.
        """
        other = replace(self, history=history, races=races, afresh=afresh, key=key, _done={})
        if afresh and self.own is not None:
            vars(other)["_own_columns"] = self._own_columns
        return other

    def forecasts(self, board: Board | None = None) -> Forecasts:
        """The forecasts on a board, by default the history's own. A missing or stale fit is run first."""
        history, models = self.history, self.models
        board = board or history.board(self.odds, self.at)
        columns, name = self._columns(board), self.name
        settings = self.settings.given() if self.fitted else {}
        if self.blend:
            ensemble = self._fitted(models.ensemble).columns
            columns, settings["blend"] = blending.blended(name, history, columns, ensemble)
            name = f"{name} blended with {catalogue.DEFAULT}"
        elif "morning" not in columns and self.odds in _WITHOUT_HINDSIGHT:
            columns = self._line() | columns
        made = replace(forecasts_of(name, history, board, columns, self._learnt_weights), settings=settings)
        if made.share is not None or not (self.shares or models.staked):
            return made
        # Until the network has enough forecasts to learn from, it stakes nothing.
        given = {"probability": made.probability}
        staking = self._fitted(models.staking, self._priced(board, made.line), given).columns
        share, policy = np.nan_to_num(staking["share"]), Policy.of(history, staking)
        return replace(made, name=f"{models.staking.name} on {name}", share=share, policy=policy)

    def outcome(self, fit: NamedFit) -> Fitted:
        """How one of the fits came out, after `forecasts`."""
        return self._done[fit.folder]

    def inputs(self) -> Inputs | None:
        """What the model was given, after `forecasts` afresh. None if it needs no fit."""
        walk = self.outcome(self.models.fit).walk if self.models.fit else None
        return walk.inputs if walk else None

    def reasons(self, forecasts: Forecasts) -> pd.DataFrame:
        """By how much each group of features multiplies a probability, as a logarithm, by starter's row."""
        assert self.races is not None
        rows, fields = self.history.fields.rows(self.races), self.history.fields.select(self.races)
        reasons = pd.DataFrame(index=rows)
        if self.models.fit and not self.settings.entry.takes_odds:
            line, done = forecasts.line[rows], self.outcome(self.models.fit)
            whole = probability_on(
                fields, {name: values[rows] for name, values in done.columns.items()}, line
            )
            for group, columns in done.groups().items():
                reasons[group] = np.log(whole / probability_on(fields, columns, line))
        return reasons

    def _columns(self, board: Board) -> Arrays:
        fit = self.models.fit
        if self.own is not None:
            return self._own_columns
        if fit and fit.settings.model not in catalogue.FITTED:
            morning = self._fitted(self.models.ensemble).columns["morning"]
            return self._fitted(fit, given={"morning": morning}).columns
        if fit and not fit.settings.entry.takes_odds:
            return self._fitted(fit).columns
        if self.odds in _WITHOUT_HINDSIGHT and self.name != "uniform" and (line := self._line()):
            board = self._priced(
                board, np.where(np.isnan(board.market), line["morning"], board.market), raw=True
            )
        if fit:
            return self._fitted(fit, board).columns
        return {"probability": market.unfitted(self.name, self.history, board)}

    @cached_property
    def _learnt_weights(self) -> LearntWeights:
        return {}

    @cached_property
    def _own_columns(self) -> Arrays:
        from gayau.data.importing.readers.forecasts import read_forecasts

        assert self.own is not None
        probability, share = read_forecasts(self.own, self.history)
        return {"probability": probability} | ({} if share is None else {"share": share})

    def _line(self) -> Arrays:
        """What prices forecasts that bring no line of their own; nothing if there are too few races."""
        if not folds(self.history, self.history.sound):
            return {}
        if not self.models.ensemble.kept:
            say(f"{catalogue.DEFAULT} estimates the prices before the off. --odds any does without its fit.")
        columns = self._fitted(self.models.ensemble).columns
        return {name: columns[name] for name in ("morning", "edge")}

    def _priced(self, board: Board, line: np.ndarray, raw: bool = False) -> Board:
        """The board with the line's prices in place of all but final odds or, if `raw`, of missing ones."""
        fields = self.history.fields
        stands = np.isfinite(board.odds) if raw else ~board.preoff[fields.race]
        odds = 1 / (line * self.history.rules.usual_book(fields.sizes, self.history.days)[fields.race])
        return replace(board, odds=np.where(stands, board.odds, odds), market=line)

    def _fitted(self, fit: NamedFit, board: Board | None = None, given: Arrays | None = None) -> Fitted:
        done, given = self._done.get(fit.folder), given or {}
        if done and not board:
            return done
        if done and board and done.walk and self.races is not None:
            return replace(
                done, columns=_redone(done.walk, done.walk.inputs.on_board(board).adding(given), self.races)
            )
        job = FitJob(
            fit, FitFiles(fit.folder / self._kind(fit, board)), self.history, board, given, self.races
        )
        training = self.training if fit is self.models.asked else Training(self.training.workers)
        self._done[fit.folder] = fitted(job, None if self.afresh else self._fingerprint, training)
        return self._done[fit.folder]

    def _kind(self, fit: NamedFit, board: Board | None) -> str:
        """A name for the board that the fit is made on and, for the staking network, the forecasts."""
        if not board:
            return "no-odds"
        last = len(board.preoff) if self.races is None or self.afresh else self.races[0]
        words = [self.odds, self.at] if board.preoff[:last].any() else ["final"]
        if fit is self.models.staking:
            base = self.models.fit.folder.name if self.models.fit else self.name
            words += ["own" if self.own is not None else base, "blend" if self.blend else None]
        return re.sub(r"[^\w.-]", "", "-".join(filter(None, words)))

    @cached_property
    def _fingerprint(self) -> Fingerprint:
        if self.races is None:
            return stored_fingerprint(self.stored, self.models.ensemble.folder.parent)
        if self.key:
            return kept_fingerprint(self.history, self.key, self.stored.store.folder / "cards/fingerprint")
        return fingerprint(self.history)


def _redone(walk: "Walk", inputs: Inputs, races: np.ndarray) -> Arrays:
    columns = {name: values.copy() for name, values in walk.forecast.items()}
    for stage, own in walk.covering(races):
        for name, values in stage.forecast(inputs.take(own)).items():
            columns[name][inputs.fields.rows(own)] = values
    return columns
