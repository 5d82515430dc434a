"""Two stretches that a total hides: the latest seasons, and the worst fall."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from gayau.backtest.statistics.money import below_peak, running_profit, totals, won
from gayau.backtest.statistics.verdict import Word, judge
from gayau.data.history import History

_MOST_SEASONS = 3


@dataclass(frozen=True)
class Lately:
    """The latest third of the seasons, or the latest three if that is fewer, judged by themselves."""

    seasons: str
    bets: int
    profit: float
    roi: float
    roi_low: float
    roi_high: float
    verdict: Word
    earlier_roi: float


@dataclass(frozen=True)
class WorstStretch:
    """The largest fall from a peak."""

    fall: float
    peak: date
    """The day of the peak, or of the first bet if the fall began there."""
    trough: date
    regained: date | None
    """The day that the peak was reached again."""
    losing_run: int
    """The most races in a row that had bets and no winner, whenever that was."""


def lately(ledger: pd.DataFrame, history: History, last_race: int | None, late_money: float) -> Lately | None:
    """None within one season. Seasons count back from the last race, so that ceasing to bet shows."""
    if ledger.empty:
        return None
    races, season = ledger["race"].to_numpy(np.int64), history.races["season"].to_numpy()
    seasons = np.unique(season[races[0] : (races[-1] if last_race is None else last_race) + 1])
    if len(seasons) < 2:
        return None
    latest = seasons[-min(max(len(seasons) // 3, 1), _MOST_SEASONS) :].tolist()
    split = season[races].searchsorted(latest[0])
    # How many races there were bears only on the races needed, which are not asked for here.
    sums, judged = totals(ledger[split:]), judge(ledger[split:], 0, late_money)
    names = " to ".join(dict.fromkeys(map(history.rules.season_name, (latest[0], latest[-1]))))
    figures = sums.bets, sums.profit, sums.roi, judged.roi_low, judged.roi_high
    return Lately(names, *figures, judged.word, totals(ledger[:split]).roi)


def worst_stretch(ledger: pd.DataFrame) -> WorstStretch | None:
    """None if the profit never fell."""
    races, running = running_profit(ledger)
    below = below_peak(running)
    if not below.any():
        return None
    days, trough = ledger["date"].to_numpy()[races].astype("datetime64[D]"), below.argmax()
    peaks = np.flatnonzero(below == 0)
    before, after = np.split(peaks, [peaks.searchsorted(trough)])
    winning = np.flatnonzero(np.logical_or.reduceat(won(ledger), races))
    return WorstStretch(
        fall=int(below[trough]) / 100,
        peak=days[before.max(initial=0)].item(),
        trough=days[trough].item(),
        regained=days[after[0]].item() if after.size else None,
        losing_run=int(np.diff(winning, prepend=-1, append=len(races)).max()) - 1,
    )
