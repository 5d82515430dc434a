"""Drawdowns: the worst that happened, and those to expect in another period as long."""

import math
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from gayau.backtest.statistics.interval import LEAST_DAYS
from gayau.backtest.statistics.money import drawdown, run_starts, running_profit, won

_RESAMPLES = 1000
"""Enough for a standard error of under 0.02 in the chance of ruin."""
_MOST_BLOCKS = 200
"""A period with more race days is resampled in this many blocks of days. It is a bound on time."""
_RUINED_AT = 0.1
"""Stakes that shrink with the bankroll never empty it, so ruin is defined as falling to this share."""


@dataclass(frozen=True)
class Risk:
    """What another period as long could bring."""

    ruin: float | None
    """The chance of losing the bankroll; None where it has no limit, or on too few days to tell."""
    likely_drawdown: float
    bad_drawdown: float
    """The drawdown that is exceeded one time in twenty."""
    bankroll_needed: float
    """The fall below the start that is exceeded one time in twenty."""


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
    """Return the largest drawdown, or None if the profit never fell."""
    races, running = running_profit(ledger)
    fall = drawdown(running)
    if not fall.any():
        return None
    days, trough = ledger["date"].to_numpy()[races].astype("datetime64[D]"), fall.argmax()
    peaks = np.flatnonzero(fall == 0)
    before, after = np.split(peaks, [peaks.searchsorted(trough)])
    winning = np.flatnonzero(np.logical_or.reduceat(won(ledger), races))
    return WorstStretch(
        fall=int(fall[trough]) / 100,
        peak=days[before.max(initial=0)].item(),
        trough=days[trough].item(),
        regained=days[after[0]].item() if after.size else None,
        losing_run=int(np.diff(winning, prepend=-1, append=len(races)).max()) - 1,
    )


def risk(ledger: pd.DataFrame, bankroll: float | None = None) -> Risk:
    """Estimate the drawdowns and the chance of ruin in another period as long, by a block bootstrap."""
    races, running = running_profit(ledger)
    path = np.append(0, running / 100)
    days = run_starts(ledger["date"].to_numpy()[races])
    if len(days) < LEAST_DAYS:
        return Risk(None, math.nan, math.nan, math.nan)
    stakes = np.add.reduceat(ledger["stake"].to_numpy(float), races)

    if bankroll and _stakes_follow_bankroll(stakes, bankroll + path):
        growth = np.log1p(path / bankroll)
        end, low, high = (
            bankroll * _profit_from_growth(part, growth.max()) for part in _bootstrap(growth, days)
        )
        ruinous_loss = bankroll * (1 - _RUINED_AT)
    else:
        end, low, high = _bootstrap(path, days)
        # A replay stops with small change in hand, once that no longer covers a bet.
        ruinous_loss = bankroll - ledger["stake"].min() + 0.005 if bankroll else math.inf

    peak = np.maximum.accumulate(high, axis=1)
    earlier_peak = np.pad(peak[:, :-1], ((0, 0), (1, 0)))
    falls = np.maximum(earlier_peak - low, peak - end).max(axis=1)
    deepest = 0 - low.min(axis=1)
    if bankroll:
        broke = low <= -bankroll
        stopped = np.where(broke.cumsum(axis=1) > broke, 0, peak).max(axis=1) + bankroll
        falls = np.where(broke.any(axis=1), np.minimum(falls, stopped), falls)
    likely, bad = np.quantile(falls, [0.5, 0.95]).round().tolist()
    return Risk(
        ruin=float((deepest >= ruinous_loss).mean()) if bankroll else None,
        likely_drawdown=likely,
        bad_drawdown=bad,
        bankroll_needed=float(np.quantile(deepest, 0.95).round()),
    )


def _stakes_follow_bankroll(stakes: np.ndarray, balance: np.ndarray) -> bool:
    """Return whether stakes were steadier as fractions of the bankroll than as sums of money."""
    return bool(balance.min() > 0 and np.log(stakes / balance[:-1]).std() < np.log(stakes).std())


def _profit_from_growth(growth: np.ndarray, most: float) -> np.ndarray:
    """Turn log growth into profit on 1. Stakes stop growing at `most`, since pools may bear no more."""
    return np.expm1(np.minimum(growth, most)) + np.exp(most) * np.maximum(growth - most, 0)


def _bootstrap(path: np.ndarray, days: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the profit at the end of each block of each resample, and at its lowest and highest points."""
    starts = days[:: math.ceil(len(days) / _MOST_BLOCKS)]
    before = path[starts]
    net = np.append(before[1:], path[-1]) - before
    dip = np.minimum(np.minimum.reduceat(path[1:], starts) - before, 0)
    rise = np.maximum(np.maximum.reduceat(path[1:], starts) - before, 0)

    # A double bootstrap gives each resample its own true return, so that doubt about the edge is included.
    outer, inner = np.random.default_rng(0).integers(len(starts), size=(2, _RESAMPLES, len(starts)))
    drawn = np.take_along_axis(outer, inner, axis=1)
    steps = net[drawn]
    end = steps.cumsum(axis=1)
    start = end - steps
    return end, start + dip[drawn], start + rise[drawn]
