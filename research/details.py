"""Figures that only pages show, and so that a plain backtest does not wait for."""

import pandas as pd

from gayau.api.backtesting import Backtest
from gayau.backtest import statistics
from gayau.backtest.statistics import luck_band as luck_band
from gayau.backtest.statistics.money import profit_cents
from gayau.model.calibration import calibration


def with_profit(ledger: pd.DataFrame) -> pd.DataFrame:
    return ledger.assign(profit=profit_cents(ledger) / 100)


def with_names(result: Backtest) -> pd.DataFrame:
    """The ledger, with the `horse` and `jockey` of each bet's first pick unless that was withdrawn."""
    names = result.forecasts.history.starters[["horse", "jockey"]]
    return result.ledger.join(names, on="runner").fillna({"horse": "", "jockey": ""})


def scaled_favourite(result: Backtest) -> pd.DataFrame:
    """The favourite's curve, with its stakes scaled to add up to the strategy's."""
    scale = result.summary.totals.staked / (result.favourite.totals.staked or 1)
    return (result.favourite.curve.set_index("date") * scale).reset_index()


def odds_bands(result: Backtest) -> pd.DataFrame:
    return statistics.breakdown(result.closed, result.forecasts.history, "odds")


def calibrations(result: Backtest) -> dict[str, pd.DataFrame]:
    """The calibration of the forecasts and of the final market, over every runner in the races replayed."""
    forecasts = result.forecasts
    chances = {forecasts.name: forecasts.probability, "market": forecasts.history.board("final").market}
    return {name: calibration(forecasts.history, chance, result.races) for name, chance in chances.items()}
