"""All the statistics of one ledger."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gayau.backtest.statistics.liquidity import Liquidity, liquidity
from gayau.backtest.statistics.luck import luck
from gayau.backtest.statistics.money import BestPayouts, Totals, best_payouts, curve, totals
from gayau.backtest.statistics.price_moves import PriceMoves
from gayau.backtest.statistics.risk import Risk, WorstStretch, risk, worst_stretch
from gayau.backtest.statistics.verdict import Doubts, RecentSeasons, Verdict, reach_verdict
from gayau.data.history import History

_MOST_RECENT_SEASONS = 3


@dataclass(frozen=True, eq=False)
class Summary:
    """What a ledger made, how sure one can be of it, and what it risked."""

    totals: Totals
    verdict: Verdict
    luck: float
    """How often the same bets would have done this well had the market been right."""
    risk: Risk
    best_payouts: BestPayouts
    drift: PriceMoves | None
    liquidity: Liquidity | None
    lately: RecentSeasons | None
    worst_stretch: WorstStretch | None
    curve: pd.DataFrame

    @property
    def suspect(self) -> bool:
        """Whether the run shows signs of look-ahead."""
        return self.verdict.suspect

    def figures(self) -> dict[str, Any]:
        """Return everything but the curve, under the keys of `--json`."""
        parts = "best_payouts", "drift", "liquidity", "lately", "worst_stretch"
        return {
            **asdict(self.totals),
            **self.verdict.figures(),
            "suspect": self.suspect,
            "luck": self.luck,
            **asdict(self.risk),
            **{name: asdict(part) if (part := getattr(self, name)) else None for name in parts},
        }


def summarise(
    ledger: pd.DataFrame,
    history: History,
    races: np.ndarray,
    doubts: Doubts,
    bankroll: float | None = None,
    drift: PriceMoves | None = None,
) -> Summary:
    """Summarise the bets on these races. What the statistics hold against them is added to the doubts."""
    doubts = replace(
        doubts,
        luck=luck(ledger),
        liquidity=liquidity(ledger, history),
        recent=_recent_seasons(ledger, history, races, doubts.late_money),
    )
    return Summary(
        totals=totals(ledger),
        verdict=reach_verdict(ledger, len(races), doubts),
        luck=doubts.luck,
        risk=risk(ledger, bankroll),
        best_payouts=best_payouts(ledger),
        drift=drift,
        liquidity=doubts.liquidity,
        lately=doubts.recent,
        worst_stretch=worst_stretch(ledger),
        curve=curve(ledger),
    )


def _recent_seasons(
    ledger: pd.DataFrame, history: History, races: np.ndarray, late_money: float
) -> RecentSeasons | None:
    """Judge the latest third of the seasons, from one to three of them. Return None within one season.

    Seasons count back from the last race and not the last bet, so a strategy that has stopped betting shows.
    """
    if ledger.empty:
        return None
    bet_races, season = ledger["race"].to_numpy(np.int64), history.races["season"].to_numpy()
    seasons = np.unique(season[bet_races[0] : races[-1] + 1])
    if len(seasons) < 2:
        return None
    recent = seasons[-min(max(len(seasons) // 3, 1), _MOST_RECENT_SEASONS) :].tolist()
    split = season[bet_races].searchsorted(recent[0])
    # The number of races bears only on `races_needed`, which is not used here.
    sums, verdict = totals(ledger[split:]), reach_verdict(ledger[split:], 0, Doubts(late_money=late_money))
    return RecentSeasons(
        seasons=" to ".join(dict.fromkeys(map(history.rules.season_name, (recent[0], recent[-1])))),
        bets=sums.bets,
        profit=sums.profit,
        roi=sums.roi,
        roi_low=verdict.roi_low,
        roi_high=verdict.roi_high,
        verdict=verdict.word,
        earlier_roi=totals(ledger[:split]).roi,
    )
