"""The names that a user's own strategy, and a report, is written with."""

from gayau.backtest.bets import Bet
from gayau.backtest.card.events import RaceCard, RaceResult
from gayau.backtest.statistics import Summary, Totals, Verdict
from gayau.backtest.statistics.liquidity import BEARABLE
from gayau.backtest.strategy import Strategy
from gayau.data.rules import Rules
from gayau.data.source import Source
from gayau.data.tables import RACE_KEY
from gayau.support.errors import GayauError

__all__ = [
    "BEARABLE",
    "RACE_KEY",
    "Bet",
    "GayauError",
    "RaceCard",
    "RaceResult",
    "Rules",
    "Source",
    "Strategy",
    "Summary",
    "Totals",
    "Verdict",
]
