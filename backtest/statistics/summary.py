"""All the statistics of one ledger."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from gayau.backtest.statistics.liquidity import Liquidity, liquidity
from gayau.backtest.statistics.luck import luck
from gayau.backtest.statistics.money import BestPayouts, Totals, best_payouts, curve, totals
from gayau.backtest.statistics.price_moves import PriceMoves
from gayau.backtest.statistics.risk import Risk, WorstStretch, risk, worst_stretch
from gayau.backtest.statistics.unpaid import Unpaid, unpaid
from gayau.backtest.statistics.verdict import Doubts, RecentSeasons, Verdict, reach_verdict
from gayau.backtest.statistics.workload import Workload, workload
from gayau.data.history import History

_MOST_RECENT_SEASONS = 3
_BEARABLE_RUIN = 0.05
"""The chance of ruin, in another period as long, above which a bankroll is too small."""

Obstacle = Literal["look_ahead", "hindsight", "tickets", "volume", "bankroll"]


@dataclass(frozen=True, eq=False)
class Summary:
    """What a ledger made, how sure one can be of it, and what it risked."""

    totals: Totals
    workload: Workload
    verdict: Verdict
    luck: float
    """How often the same bets would have done this well had the market been right."""
    risk: Risk
    best_payouts: BestPayouts
    drift: PriceMoves | None
    liquidity: Liquidity | None
    unpaid: Unpaid | None
    lately: RecentSeasons | None
    worst_stretch: WorstStretch | None
    curve: pd.DataFrame
    ruined: bool
    """Whether the bankroll ran out."""

    @property
    def suspect(self) -> bool:
        """Whether the run shows signs of look-ahead."""
        return self.verdict.suspect

    @property
    def obstacles(self) -> list[Obstacle]:
        """Why a person could not have made these bets, the gravest reason first."""
        found: dict[Obstacle, object] = {
            "look_ahead": self.suspect,
            "hindsight": self.totals.hindsight_bets,
            "tickets": not self.workload.placeable,
            "volume": self.liquidity and not self.liquidity.bearable,
            "bankroll": self.ruined or (self.risk.ruin or 0) > _BEARABLE_RUIN,
        }
        return [obstacle for obstacle, present in found.items() if present]

    def figures(self) -> dict[str, Any]:
        """Return everything but the curve, under the keys of `--json`."""
        parts = "best_payouts", "drift", "liquidity", "unpaid", "lately", "worst_stretch"
        return {
            **asdict(self.totals),
            **asdict(self.workload),
            "obstacles": self.obstacles,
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
    ruined: bool = False,
) -> Summary:
    """Summarise the bets on these races. What the statistics hold against them is added to the doubts."""
    doubts = replace(
        doubts,
        luck=luck(ledger),
        liquidity=liquidity(ledger, history.rules.stake_limit),
        recent=_recent_seasons(ledger, history, races, doubts.late_money),
    )
    return Summary(
        totals=totals(ledger),
        workload=workload(ledger),
        verdict=reach_verdict(ledger, len(races), doubts),
        luck=doubts.luck,
        risk=risk(ledger, bankroll),
        best_payouts=best_payouts(ledger),
        drift=drift,
        liquidity=doubts.liquidity,
        unpaid=unpaid(ledger),
        lately=doubts.recent,
        worst_stretch=worst_stretch(ledger),
        curve=curve(ledger),
        ruined=ruined,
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
