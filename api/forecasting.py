"""The forecasts that a command asks for: a model's, fitted first if need be, or a user's own."""

from pathlib import Path

import pandas as pd

from gayau.api.races import open_races
from gayau.data.forecasts import Forecasts
from gayau.data.history import Odds


def load_forecasts(
    model: str | None = None,
    forecasts: str | Path | pd.DataFrame | None = None,
    odds: Odds = "preoff",
    shares: bool = False,
) -> Forecasts:
    """A model's forecasts or a user's, with the profit-loss network's `shares` if asked."""
    history = open_races().history
    board = history.board(odds)
    if model != "market":
        raise NotImplementedError
    return Forecasts(model, history, board, board.market)
