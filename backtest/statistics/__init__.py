"""What a ledger made, and how sure one can be of it. Everything here is deterministic, and needs no scipy."""

from gayau.backtest.statistics.breakdowns import breakdown, breakdown_names
from gayau.backtest.statistics.drift import Drift
from gayau.backtest.statistics.liquidity import Liquidity, liquidity
from gayau.backtest.statistics.luck import luck_band
from gayau.backtest.statistics.money import BestPayouts, Totals, curve, totals
from gayau.backtest.statistics.risk import Risk
from gayau.backtest.statistics.summary import Summary, summarise
from gayau.backtest.statistics.verdict import LATE_MONEY, Verdict, check_late_money, judge

__all__ = [
    "LATE_MONEY",
    "BestPayouts",
    "Drift",
    "Liquidity",
    "Risk",
    "Summary",
    "Totals",
    "Verdict",
    "breakdown",
    "breakdown_names",
    "check_late_money",
    "curve",
    "judge",
    "liquidity",
    "luck_band",
    "summarise",
    "totals",
]
