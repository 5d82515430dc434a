"""A card with one set of scratchings, and all about it that stays the same as the odds change."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gayau.api.fitting.forecasts import Pipeline
from gayau.api.predicting import card_checks, card_tables
from gayau.api.races import Stored
from gayau.backtest.tote import Tote
from gayau.data.history import Board, History
from gayau.data.rules import Rules

ODDS_FREE = "form"


@dataclass(frozen=True, eq=False)
class Meeting:
    """Each model is prepared when it is first needed."""

    stored: Stored
    history: History
    races: np.ndarray
    """The card's races, which end the history."""
    model: str
    needs_shares: bool
    rules: Rules

    @cached_property
    def warnings(self) -> list[str]:
        return card_checks.history_warnings(self.stored.history, self.history, self.races)

    @cached_property
    def usual_overround(self) -> float:
        return card_checks.usual_overround(self.history)

    def on_odds(self, priced: np.ndarray, odds: np.ndarray) -> tuple[Tote, pd.DataFrame]:
        """The tote to bet on in these races, and their starters' figures. `odds` are for every starter."""
        rows, prices = self.history.fields.rows(priced), self._even_board.odds.copy()
        prices[rows] = odds[rows]
        return self._judge(
            self._forecaster, priced, Board.of(self.history.fields, prices, self._even_board.preoff)
        )

    @cached_property
    def without_odds(self) -> pd.DataFrame:
        """The figures of all the card's starters, by the model that needs no odds."""
        forecaster = Pipeline.of(ODDS_FREE, stored=self.stored).on(self.history, self.races)
        _, starters = self._judge(forecaster, self.races, self._even_board)
        return starters.assign(market=np.nan, expected_return=np.nan)

    def _judge(self, forecaster: Pipeline, races: np.ndarray, board: Board) -> tuple[Tote, pd.DataFrame]:
        tote = Tote(forecaster.forecasts(board), self.rules)
        return tote, card_tables.runners(tote, races, forecaster.reasons(board))

    @cached_property
    def _forecaster(self) -> Pipeline:
        return Pipeline.of(self.model, shares=self.needs_shares, stored=self.stored).on(
            self.history, self.races
        )

    @cached_property
    def _even_board(self) -> Board:
        """The backtest's board, then equal odds that stand in for the card's until it has some."""
        board, fields = self.history.board(), self.history.fields
        prices, preoff = board.odds.copy(), board.preoff.copy()
        prices[fields.rows(self.races)] = np.repeat(fields.sizes[self.races], fields.sizes[self.races])
        preoff[self.races] = True
        return Board.of(fields, prices, preoff)
