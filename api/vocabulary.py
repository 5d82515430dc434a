"""The names that a user's own strategy is written with."""

from gayau.backtest.bets import Bet
from gayau.backtest.events import RaceCard, RaceResult
from gayau.backtest.strategy import Strategy
from gayau.data.errors import GayauError

__all__ = ["Bet", "GayauError", "RaceCard", "RaceResult", "Strategy"]
