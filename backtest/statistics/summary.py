"""All the figures of one ledger."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from gayau.backtest.statistics.drift import Drift, drift
from gayau.backtest.statistics.liquidity import Liquidity, liquidity
from gayau.backtest.statistics.luck import luck
from gayau.backtest.statistics.money import BestPayouts, Totals, best_payouts, curve, totals
from gayau.backtest.statistics.risk import Risk, risk
from gayau.backtest.statistics.stretches import Lately, WorstStretch, lately, worst_stretch
from gayau.backtest.statistics.verdict import LATE_MONEY, Verdict, judge
from gayau.data.boards import Board
from gayau.data.history import History

_OPTIONAL = ("drift", "liquidity", "lately", "worst_stretch")
_NOT_BORNE = "This made money on paper, but the volume matched at the starting price could not have borne it."


@dataclass(frozen=True, eq=False)
class Summary:
    totals: Totals
    verdict: Verdict
    luck: float
    """How often the same bets would have done this well had the market been right."""
    risk: Risk
    best_payouts: BestPayouts
    drift: Drift | None
    liquidity: Liquidity | None
    lately: Lately | None
    worst_stretch: WorstStretch | None
    curve: pd.DataFrame
    suspect: bool = False
    """Whether the run shows signs of look-ahead."""

    def figures(self) -> dict[str, Any]:
        """Everything but the curve, under the names that `--json` gives it."""
        return {
            **asdict(self.totals),
            **self.verdict.figures(),
            "suspect": self.suspect,
            "luck": self.luck,
            **asdict(self.risk),
            "best_payouts": asdict(self.best_payouts),
            **{name: asdict(part) if (part := getattr(self, name)) else None for name in _OPTIONAL},
        }


def summarise(
    ledger: pd.DataFrame,
    history: History,
    races: int,
    bankroll: float | None = None,
    late_money: float = LATE_MONEY,
    board: Board | None = None,
    last_race: int | None = None,
) -> Summary:
    """Sum up the ledger of a replay of so many races, which were decided on this board."""
    verdict, volume = judge(ledger, races, late_money), liquidity(ledger, history)
    if verdict.word == "profit" and volume and not volume.borne:
        verdict = verdict.withheld(_NOT_BORNE)
    latest = lately(ledger, history, last_race, late_money)
    if verdict.word == "profit" and latest and latest.verdict != "profit":
        how = "lost money" if latest.profit < 0 else "would not prove it"
        verdict = replace(verdict, sentence=f"{verdict.sentence} Taken alone, {latest.seasons} {how}.")
    return Summary(
        totals=totals(ledger),
        verdict=verdict,
        luck=luck(ledger),
        risk=risk(ledger, bankroll),
        best_payouts=best_payouts(ledger),
        drift=drift(ledger, history, board or history.board()),
        liquidity=volume,
        lately=latest,
        worst_stretch=worst_stretch(ledger),
        curve=curve(ledger),
    )
