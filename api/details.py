"""Figures of a backtest that only its page shows, and so that a plain backtest does not wait for."""

from dataclasses import dataclass

import pandas as pd

from gayau.api.backtesting import Backtest
from gayau.backtest import statistics
from gayau.backtest.statistics.money import profit_cents
from gayau.model.calibration import calibration


@dataclass(frozen=True, eq=False)
class Details:
    luck_band: pd.DataFrame
    """date, low, middle, high: the running profit of the same bets, had the market been right."""
    favourite: pd.DataFrame
    """The favourite's curve, with its stakes scaled to add up to the strategy's."""
    odds_bands: pd.DataFrame
    bets: pd.DataFrame
    """The ledger, with each bet's `profit` and the `horse` and `jockey` of its first pick."""


def details(result: Backtest) -> Details:
    """The details of a backtest that made bets."""
    ledger, history, favourite = result.ledger, result.forecasts.history, result.favourite
    scale = result.summary.totals.staked / (favourite.totals.staked or 1)
    picks = history.starters[["horse", "jockey"]].reindex(ledger["runner"]).fillna("")
    return Details(
        luck_band=statistics.luck_band(ledger),
        favourite=(favourite.curve.set_index("date") * scale).reset_index(),
        odds_bands=statistics.breakdown(ledger, history, "odds"),
        bets=result.export().join(picks.set_index(ledger.index)).assign(profit=profit_cents(ledger) / 100),
    )


def calibrations(result: Backtest) -> dict[str, pd.DataFrame]:
    """The calibration of the forecasts and of the market, over every runner in the races replayed."""
    forecasts = result.forecasts
    chances = {forecasts.name: forecasts.probability, "market": forecasts.board.market}
    return {name: calibration(forecasts.history, chance, result.races) for name, chance in chances.items()}
