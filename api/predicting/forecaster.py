"""Forecasts for races not yet run, from the same walk as the backtest's."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gayau.api.fitting.forecasts import with_shares
from gayau.api.fitting.stored import Fits
from gayau.api.fitting.walking import walk_until
from gayau.api.races import Stored
from gayau.data.forecasts import Forecasts
from gayau.data.history import Board, History
from gayau.data.tables import Tables
from gayau.model import catalogue, market
from gayau.model.inputs import Inputs
from gayau.model.walk import Walk
from gayau.support.disk import locked


def with_card(history: History, card: Tables) -> tuple[History, np.ndarray]:
    """The history up to the card's first race, then the card; and the card's races in it."""
    day, race_no = card.races[["date", "race_no"]].sort_values(["date", "race_no"]).iloc[0]

    def joined(past: pd.DataFrame, coming: pd.DataFrame) -> pd.DataFrame:
        earlier = (past["date"] < day) | ((past["date"] == day) & (past["race_no"] < race_no))
        return pd.concat([past[earlier], coming])

    tables = {name: joined(past, getattr(card, name)) for name, past in history.tables()}
    whole = History.of(Tables.of(**tables), history.planted_edge)
    return whole, np.arange(len(whole.races) - len(card.races), len(whole.races))


@dataclass(frozen=True, eq=False)
class Forecaster:
    """Slow to prepare, and then quick to answer for each new board."""

    name: str
    history: History
    races: np.ndarray
    """The card's races."""
    probabilities: Walk | None
    """None for a model that needs no fit."""
    shares: Walk | None = None

    @classmethod
    def prepare(
        cls,
        stored: Stored,
        history: History,
        races: np.ndarray,
        model: str | None = None,
        shares: bool = False,
    ) -> "Forecaster":
        """`history` and `races` come from `with_card`. Folds with no stored checkpoint are trained."""
        name, staking = catalogue.resolve(model)
        board = history.board()

        def walk(fits: Fits, base: np.ndarray | None = None) -> Walk:
            with locked(fits.folder):
                return walk_until(fits, history, board, races[-1], base)

        unfitted = name in catalogue.UNFITTED
        forecaster = cls(name, history, races, None if unfitted else walk(Fits.of(stored, name, "preoff")))
        if shares or staking:
            fits = Fits.of(stored, catalogue.STAKING, "preoff", name)
            return replace(forecaster, shares=walk(fits, forecaster.forecast(board).probability))
        return forecaster

    def forecast(self, board: Board) -> Forecasts:
        """The whole history's forecasts, with the card's made on this board."""
        if self.probabilities:
            probability = self._redone(self.probabilities, self.probabilities.inputs.on_board(board))
        else:
            probability = market.unfitted(self.name, self.history, board)
        forecasts = Forecasts(self.name, self.history, board, probability)
        if not self.shares:
            return forecasts
        inputs = self.shares.inputs.on_board(board).adding({"probability": probability})
        return with_shares(forecasts, self._redone(self.shares, inputs))

    def reasons(self, board: Board) -> pd.DataFrame:
        """By how much each group of features multiplies each card runner's probability, as a logarithm.

        The index is the runner's row in `history.starters`. Some models have no groups to give.
        """
        reasons = pd.DataFrame(index=self.history.fields.rows(self.races))
        if self.probabilities:
            for stage, races in self.probabilities.covering(self.races):
                inputs = self.probabilities.inputs.on_board(board).take(races)
                whole = stage.forecast(inputs)
                for group, forecast in stage.forecasts_without(inputs):
                    reasons.loc[self.history.fields.rows(races), group] = np.log(whole / forecast)
        return reasons

    def _redone(self, walk: Walk, inputs: Inputs) -> np.ndarray:
        forecast = walk.forecast.copy()
        for stage, races in walk.covering(self.races):
            forecast[inputs.fields.rows(races)] = stage.forecast(inputs.take(races))
        return forecast
