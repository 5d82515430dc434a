"""Whether later money agreed with the picks. It is well informed, so this shows skill sooner than profit."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.backtest.statistics.dependence import Parts
from gayau.backtest.statistics.evidence import critical_value, few_days
from gayau.backtest.statistics.verdict import LEAST_DAYS
from gayau.data.boards import Board
from gayau.data.history import History


@dataclass(frozen=True)
class Drift:
    """How the Win odds of runners picked on a pre-off board moved by the off."""

    picks: int
    shortened: float
    """The share of the picks."""
    change: float
    """The geometric mean of final over pre-off odds, less 1. Below zero, the picks shortened."""
    change_low: float
    change_high: float


def drift(ledger: pd.DataFrame, history: History, board: Board) -> Drift | None:
    runners = ledger["runner"].to_numpy(np.int64)
    runners = pd.unique(runners[ledger["preoff"].to_numpy(bool) & (runners >= 0)])
    runners = runners[board.odds[runners] > 0]
    if not runners.size:
        return None
    moves = np.log(history.starters["win_odds"].to_numpy()[runners] / board.odds[runners])
    days = Parts.by(history.days[history.fields.race[runners]])
    mean, margin = moves.mean(), math.nan
    if days.count >= LEAST_DAYS:
        error = math.sqrt((days.sum(moves - mean) ** 2).sum() * few_days(days.count)) / len(moves)
        margin = critical_value() * error
    return Drift(
        len(moves), float((moves < 0).mean()), *np.expm1([mean, mean - margin, mean + margin]).tolist()
    )
