"""Drawdowns: the worst that happened, and those to expect in another period as long."""

import math
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from gayau.backtest.statistics.evidence import LEAST_DAYS
from gayau.backtest.statistics.money import below_peak, run_starts, running_profit, won

_FUTURES = 1000
_STRETCHES = 200
"""A longer period is resampled in this many stretches of whole days."""
_REMNANT = 0.1
"""Stakes that shrink with the bankroll never empty it, so there ruin is falling to this part of it."""


@dataclass(frozen=True)
class Risk:
    ruin: float | None
    """The chance of losing the bankroll; None where it has no limit, or on too few days to tell."""
    likely_drawdown: float
    bad_drawdown: float
    """Exceeded one time in twenty."""
    bankroll_needed: float
    """The deepest fall below the start, but for one time in twenty."""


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


def risk(ledger: pd.DataFrame, bankroll: float | None = None) -> Risk:
    races, running = running_profit(ledger)
    path = np.append(0, running / 100)
    days = run_starts(ledger["date"].to_numpy()[races])
    if len(days) < LEAST_DAYS:
        return Risk(None, math.nan, math.nan, math.nan)
    stakes = np.add.reduceat(ledger["stake"].to_numpy(float), races)

    if bankroll and _compounds(stakes, bankroll + path):
        growth = np.log1p(path / bankroll)
        end, low, high = (bankroll * _gain(part, growth.max()) for part in _futures(growth, days))
        ruinous = bankroll * (1 - _REMNANT)
    else:
        end, low, high = _futures(path, days)
        # A replay stops with small change in hand, once that no longer covers a bet.
        ruinous = bankroll - ledger["stake"].min() + 0.005 if bankroll else math.inf

    peak = np.maximum.accumulate(high, axis=1)
    earlier_peak = np.pad(peak[:, :-1], ((0, 0), (1, 0)))
    drawdown = np.maximum(earlier_peak - low, peak - end).max(axis=1)
    deepest = 0 - low.min(axis=1)
    if bankroll:
        broke = low <= -bankroll
        stopped = np.where(broke.cumsum(axis=1) > broke, 0, peak).max(axis=1) + bankroll
        drawdown = np.where(broke.any(axis=1), np.minimum(drawdown, stopped), drawdown)
    likely, bad = np.quantile(drawdown, [0.5, 0.95]).round().tolist()
    return Risk(
        ruin=float((deepest >= ruinous).mean()) if bankroll else None,
        likely_drawdown=likely,
        bad_drawdown=bad,
        bankroll_needed=float(np.quantile(deepest, 0.95).round()),
    )


def _compounds(stakes: np.ndarray, balance: np.ndarray) -> bool:
    """Whether stakes were steadier as parts of the bankroll than as sums of money."""
    return bool(balance.min() > 0 and np.log(stakes / balance[:-1]).std() < np.log(stakes).std())


def _gain(growth: np.ndarray, most: float) -> np.ndarray:
    """Stakes stop growing at the largest bankroll on record, since the pools may bear no more."""
    return np.expm1(np.minimum(growth, most)) + np.exp(most) * np.maximum(growth - most, 0)


def _futures(path: np.ndarray, days: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each stretch of each future ends, and its lowest and highest points."""
    starts = days[:: math.ceil(len(days) / _STRETCHES)]
    before = path[starts]
    net = np.append(before[1:], path[-1]) - before
    dip = np.minimum(np.minimum.reduceat(path[1:], starts) - before, 0)
    rise = np.maximum(np.maximum.reduceat(path[1:], starts) - before, 0)

    # Drawing twice gives each future a true return of its own, as unsure as this period leaves it.
    truths, outcomes = np.random.default_rng(0).integers(len(starts), size=(2, _FUTURES, len(starts)))
    drawn = np.take_along_axis(truths, outcomes, axis=1)
    steps = net[drawn]
    end = steps.cumsum(axis=1)
    start = end - steps
    return end, start + dip[drawn], start + rise[drawn]
