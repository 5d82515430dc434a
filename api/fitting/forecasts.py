"""The forecasts that a command asks for: a model's, fitted first if need be, or a user's own."""

from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from gayau.api.fitting.stored import Fits
from gayau.api.races import Stored, open_races
from gayau.data.forecasts import Forecasts
from gayau.data.history import Odds
from gayau.model import catalogue, market
from gayau.support.disk import locked
from gayau.support.errors import GayauError
from gayau.support.jobs import Workers
from gayau.support.period import Day, as_day
from gayau.support.progress import say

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
    """A model's forecasts or a user's, with the profit-loss network's `shares` if asked.

    A fit that is missing, is stale or begins after `start` is run first.
    """
    if model and forecasts is not None:
        raise GayauError("Give --model or --forecasts, not both.")
    base, staking = catalogue.resolve(model)
    stored, workers = stored or open_races(), workers or Workers()
    history = stored.history
    board = history.board(odds)
    if forecasts is not None:
        from gayau.data.readers.forecasts import read_forecasts

        base = "your forecasts" if isinstance(forecasts, pd.DataFrame) else Path(forecasts).name
        probability, share = read_forecasts(forecasts, history)
        loaded = Forecasts(base, history, board, probability, share)
    elif base in catalogue.UNFITTED:
        loaded = Forecasts(base, history, board, market.unfitted(base, history, board))
    else:
        fits = Fits.of(stored, base, odds)
        probability = _current(fits, stored, odds, start, workers)
        loaded = Forecasts(base, history, board, probability, settings=fits.settings().given())
    if (shares or staking) and loaded.share is None:
        fits = Fits.of(stored, catalogue.STAKING, odds, base if forecasts is None else "own")
        return with_shares(loaded, _current(fits, stored, odds, start, workers, loaded.probability))
    return loaded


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
