"""From a source of probabilities to the forecasts that a run bets on, with their line and their shares."""

import re
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from gayau.data.boards import Board, Odds
from gayau.data.forecasts import Forecasts, Policy
from gayau.data.history import History
from gayau.model import catalogue
from gayau.model.folds import folds
from gayau.model.inputs import Arrays, probability_on
from gayau.model.line import WeightCache, make_forecasts
from gayau.research.fits.loading import AuditLoader, CardLoader, FitLoader, OddsInput, StoredLoader
from gayau.research.fits.registry import NamedFit
from gayau.research.forecast_sources import (
    Blend,
    ForecastSource,
    ModelName,
    OwnForecasts,
    UserForecasts,
    find_model,
)
from gayau.research.look_ahead import refuse_same_day_features
from gayau.research.plausibility import suspect_forecasts
from gayau.research.stored_races import StoredRaces
from gayau.support.errors import GayauError
from gayau.support.jobs import Workers
from gayau.support.messages import say

_WITHOUT_HINDSIGHT = ("preoff", "none")


@dataclass(frozen=True, eq=False)
class Pipeline:
    """Forecasts one history, on one choice of odds. Copies share the fits and files already loaded."""

    source: ForecastSource
    fits: FitLoader
    odds: Odds
    at: str | None = None
    staking: NamedFit | None = None
    """The network that adds each runner's share of the stake, if the run needs shares."""

    @classmethod
    def of(
        cls,
        stored: StoredRaces,
        model: ModelName | None = None,
        forecasts: OwnForecasts | None = None,
        odds: Odds = "any",
        at: str | None = None,
        workers: Workers | None = None,
    ) -> "Pipeline":
        """Return the pipeline for the stored history, from a model or from a user's forecasts."""
        if model and forecasts is not None:
            raise GayauError("Give --model or --forecasts, not both.", "conflicting_arguments")
        fits = StoredLoader.of(stored, workers)
        if forecasts is not None:
            return cls(UserForecasts(forecasts, stored.history), fits, odds, at)
        source, staking = find_model(model, fits.registry)
        return cls(source, fits, odds, at, staking)

    @property
    def history(self) -> History:
        return self.fits.history

    @property
    def subject(self) -> str:
        """The forecasts as the subject of a warning."""
        source = self.source.unblended
        unnamed = isinstance(source, UserForecasts) and isinstance(source.table, pd.DataFrame)
        return "Your forecasts" if unnamed else f"The forecasts of {source.name}"

    def with_odds(self, odds: Odds) -> "Pipeline":
        if odds == self.odds:
            return self
        return replace(self, odds=odds, at=None if odds == "final" else self.at)

    def with_blend(self) -> "Pipeline":
        if self.source.name == catalogue.DEFAULT:
            message = f"--blend needs something to blend with {catalogue.DEFAULT}: --forecasts or --model."
            raise GayauError(message, "conflicting_arguments")
        return replace(self, source=Blend(self.source))

    def with_shares(self) -> "Pipeline":
        return replace(self, staking=self.staking or self.fits.registry.find(catalogue.STAKING))

    def for_card(self, history: History, races: np.ndarray, key: str) -> "Pipeline":
        """Return the pipeline for a history that ends in a card's `races`. `key` identifies that history."""
        fits = CardLoader(self.fits.registry, history, self.fits.workers, races, key)
        return replace(self, source=self.source.for_history(history), fits=fits)

    def for_audit(self, history: History, last_race: int) -> "Pipeline":
        """Return the pipeline for a history with the same starters, which recomputes every forecast."""
        return replace(self, fits=AuditLoader(self.fits.registry, history, self.fits.workers, last_race))

    def forecasts(self, board: Board | None = None) -> Forecasts:
        """Return the forecasts on a board, by default the history's. A missing or stale fit is run first."""
        board = board or self.history.board(self.odds, self.at)
        needs_line, given = self.odds in _WITHOUT_HINDSIGHT, board
        if needs_line and self.source.takes_odds and (line := self._ensemble_line()):
            market = np.where(np.isnan(board.market), line["morning"], board.market)
            given = self._with_line(board, market, np.isfinite(board.odds))
        columns, settings = self.source.predict(self.fits, self._odds_input(given))
        if needs_line and "morning" not in columns:
            columns = self._ensemble_line() | columns
        forecasts = make_forecasts(self.source.name, self.history, board, columns, self._line_weights)
        forecasts = replace(forecasts, settings=settings, card_only=self._card_only)
        if self.staking and forecasts.share is None:
            return self._add_shares(forecasts, self.staking)
        return forecasts

    def _card_only(self) -> Forecasts:
        """Return the forecasts of races that are seen from an earlier race of their meeting.

        A model that takes odds has none to go on, and may use the day's results, so it gives way to the line.
        """
        history, source, board = self.history, self.source, self.history.board("none")
        if source.fit and source.fit.settings.features and not isinstance(self.fits, AuditLoader):
            refuse_same_day_features(history, source.fit.settings.features)
        columns = {} if source.takes_odds else source.predict(self.fits, self._odds_input(board))[0]
        if "morning" not in columns and not source.lacks_line(history, None):
            columns = self._ensemble_line() | columns
        if source.takes_odds:
            columns["probability"] = columns.get("morning", board.market)
        return make_forecasts(source.name, history, board, columns)

    def suspicions(
        self, forecasts: Forecasts, start: date | None = None, end: date | None = None
    ) -> list[str]:
        """Return any signs that the forecasts know the results.

        A model is tested from its first race, since a leak there is in what it learnt. A user's forecasts
        are tested from `start`, since their earlier rows may be those of a training set.
        """
        history = self.history
        period = history.between(start if isinstance(self.source.unblended, UserForecasts) else None, end)
        races = np.flatnonzero(period & history.sound & (history.fields.sum(forecasts.probability) > 0))
        return suspect_forecasts(self.subject, forecasts, races)

    def feature_effects(self, forecasts: Forecasts) -> pd.DataFrame:
        """Return the log of the factor by which each group of features moves a card's probabilities."""
        assert isinstance(self.fits, CardLoader)
        rows, fields = self.history.fields.rows(self.fits.races), self.history.fields.select(self.fits.races)
        reasons = pd.DataFrame(index=rows)
        if self.source.fit and not self.source.takes_odds:
            line, output = forecasts.line[rows], self.fits.load(self.source.fit)
            full = probability_on(fields, {name: each[rows] for name, each in output.columns.items()}, line)
            for group, columns in output.ablations_by_group().items():
                reasons[group] = np.log(full / probability_on(fields, columns, line))
        return reasons

    @cached_property
    def _line_weights(self) -> WeightCache:
        """The cache that saves each new board on race day from fitting the line again."""
        return {}

    def _ensemble_line(self) -> Arrays:
        """Return the columns that give expected closing odds, or none if there are too few races."""
        if not folds(self.history, self.history.sound):
            return {}
        if not self.fits.ensemble.registered:
            say(f"{catalogue.DEFAULT} estimates the prices before the off. --odds any does without its fit.")
        columns = self.fits.load(self.fits.ensemble).columns
        return {name: columns[name] for name in ("morning", "edge")}

    def _add_shares(self, forecasts: Forecasts, network: NamedFit) -> Forecasts:
        has_final_odds = ~forecasts.board.preoff[self.history.fields.race]
        board = self._with_line(forecasts.board, forecasts.line, has_final_odds)
        odds = self._odds_input(board, self.source.cache_name)
        columns = self.fits.load(network, odds, {"probability": forecasts.probability}).columns
        # Until the network has enough forecasts to learn from, it stakes nothing.
        share, policy = np.nan_to_num(columns["share"]), Policy.of(self.history, columns)
        return replace(forecasts, name=f"{network.name} on {forecasts.name}", share=share, policy=policy)

    def _with_line(self, board: Board, line: np.ndarray, unchanged: np.ndarray) -> Board:
        """Return the board with the odds that the line implies, except for the `unchanged` starters."""
        fields = self.history.fields
        odds = 1 / (line * self.history.rules.usual_book(fields.sizes, self.history.days)[fields.race])
        return replace(board, odds=np.where(unchanged, board.odds, odds), market=line)

    def _odds_input(self, board: Board, suffix: str = "") -> OddsInput:
        words = [self.odds, self.at] if board.preoff[: self.fits.past_races].any() else ["final"]
        return OddsInput(board, re.sub(r"[^\w.-]", "", "-".join(filter(None, [*words, suffix]))))
