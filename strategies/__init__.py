"""The built-in strategies, one a file."""

from gayau.backtest.strategy import Strategy
from gayau.strategies.ev import ExpectedValue
from gayau.strategies.kelly import Kelly
from gayau.strategies.profit_loss import ProfitLoss
from gayau.strategies.top_pick import TopPick

BUILT_IN: dict[str, type[Strategy]] = {
    "top-pick": TopPick,
    "ev": ExpectedValue,
    "profit-loss": ProfitLoss,
    "kelly": Kelly,
}
