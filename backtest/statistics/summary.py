"""All the figures of one ledger."""

from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from gayau.backtest.statistics.drift import Drift, drift
from gayau.backtest.statistics.luck import luck
from gayau.backtest.statistics.money import BestPayouts, Totals, best_payouts, curve, totals
from gayau.backtest.statistics.risk import Risk, risk
from gayau.backtest.statistics.verdict import LATE_MONEY, Verdict, judge
from gayau.data.boards import Board
from gayau.data.history import History


@dataclass(frozen=True, eq=False)
class Summary:
    totals: Totals
    verdict: Verdict
    luck: float
    """How often the same bets would have done this well had the market been right."""
    risk: Risk
    best_payouts: BestPayouts
    drift: Drift | None
    curve: pd.DataFrame

    def figures(self) -> dict[str, Any]:
        """Everything but the curve, under the names that `--json` gives it."""
        return {
            **asdict(self.totals),
            **self.verdict.figures(),
            "luck": self.luck,
            **asdict(self.risk),
            "best_payouts": asdict(self.best_payouts),
            "drift": asdict(self.drift) if self.drift else None,
        }


def summarise(
    ledger: pd.DataFrame,
    history: History,
    races: int,
    bankroll: float | None = None,
    late_money: float = LATE_MONEY,
    board: Board | None = None,
) -> Summary:
    """Sum up the ledger of a replay of so many races, which were decided on this board."""
    return Summary(
        totals=totals(ledger),
        verdict=judge(ledger, races, late_money),
        luck=luck(ledger),
        risk=risk(ledger, bankroll),
        best_payouts=best_payouts(ledger),
        drift=drift(ledger, history, board or history.board()),
        curve=curve(ledger),
    )
