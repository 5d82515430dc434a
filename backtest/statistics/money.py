"""A ledger's totals and running profit. Sums are in whole cents, so a million bets add up exactly."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.backtest.outcomes import REFUNDED, WON

BEST_PAYOUTS = 3


@dataclass(frozen=True)
class Totals:
    """A ledger's counts and sums of money."""

    bets: int
    winners: int
    staked: float
    returned: float
    """Payouts, refunds and rebates."""
    rebates: float
    profit: float
    roi: float
    max_drawdown: float
    """The largest fall from a peak, measured after each race."""
    hindsight_bets: int
    """The bets that were chosen on final odds."""


@dataclass(frozen=True)
class BestPayouts:
    """How much of a result depends on its three best winners."""

    profit: float
    share: float
    """Their share of the whole profit, if there was one. Above 1, the other bets lost."""
    roi_without: float


def cents(ledger: pd.DataFrame, column: str) -> np.ndarray:
    return np.rint(ledger[column].to_numpy(float) * 100).astype(np.int64)


def profit_cents(ledger: pd.DataFrame) -> np.ndarray:
    return cents(ledger, "payout") + cents(ledger, "rebate") - cents(ledger, "stake")


def refunded(ledger: pd.DataFrame) -> np.ndarray:
    return (ledger["outcome"] == REFUNDED).to_numpy(bool)


def won(ledger: pd.DataFrame) -> np.ndarray:
    return (ledger["outcome"] == WON).to_numpy(bool)


def run_starts(keys: np.ndarray) -> np.ndarray:
    """Return the first row of each run of equal keys, such as each race's bets."""
    return np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])


def running_profit(ledger: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return each race's first row in the ledger, and the profit in cents once it was settled."""
    races = run_starts(ledger["race"].to_numpy())
    return races, np.add.reduceat(profit_cents(ledger), races).cumsum()


def totals(ledger: pd.DataFrame) -> Totals:
    staked, paid, rebates = (int(cents(ledger, column).sum()) for column in ("stake", "payout", "rebate"))
    profit = paid + rebates - staked
    return Totals(
        bets=len(ledger),
        winners=int(won(ledger).sum()),
        staked=staked / 100,
        returned=(paid + rebates) / 100,
        rebates=rebates / 100,
        profit=profit / 100,
        roi=profit / staked if staked else math.nan,
        max_drawdown=int(drawdown(running_profit(ledger)[1]).max(initial=0)) / 100,
        hindsight_bets=int((~ledger["preoff"].to_numpy(bool)).sum()),
    )


def curve(ledger: pd.DataFrame) -> pd.DataFrame:
    """Return each betting day's stakes and profit, the `total` profit by its end, and its worst drawdown."""
    dates = ledger["date"].to_numpy()
    days = run_starts(dates)
    races, running = running_profit(ledger)
    profit = np.add.reduceat(profit_cents(ledger), days)
    return pd.DataFrame(
        {
            "date": dates[days],
            "staked": np.add.reduceat(cents(ledger, "stake"), days) / 100,
            "profit": profit / 100,
            "total": profit.cumsum() / 100,
            "drawdown": np.maximum.reduceat(drawdown(running), run_starts(dates[races])) / 100,
        }
    )


def best_payouts(ledger: pd.DataFrame) -> BestPayouts:
    profit, stake = profit_cents(ledger), cents(ledger, "stake")
    best = np.flatnonzero(won(ledger))
    if len(best) > BEST_PAYOUTS:
        best = best[np.argpartition(-cents(ledger, "payout")[best], BEST_PAYOUTS)[:BEST_PAYOUTS]]
    best_profit, total = int(profit[best].sum()), int(profit.sum())
    other_stakes = int(np.delete(stake, best).sum())
    return BestPayouts(
        profit=best_profit / 100,
        share=best_profit / total if total > 0 else math.nan,
        roi_without=(total - best_profit) / other_stakes if other_stakes else math.nan,
    )


def drawdown(running: np.ndarray) -> np.ndarray:
    """Return how far a running profit lies below its highest point so far, which is at least zero."""
    return np.maximum.accumulate(np.maximum(running, 0)) - running
