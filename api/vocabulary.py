"""The names that a user's own strategy, and a report, is written with."""

from gayau.backtest.bets import Bet
from gayau.backtest.race_card import RaceCard, RaceResult
from gayau.backtest.statistics.liquidity import BEARABLE
from gayau.backtest.statistics.money import Totals
from gayau.backtest.statistics.summary import Summary
from gayau.backtest.statistics.verdict import Verdict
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
