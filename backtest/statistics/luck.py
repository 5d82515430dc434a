"""A Monte Carlo test of the market: what the same bets would have made had the final odds been right."""

import math
from itertools import pairwise

import numpy as np
import pandas as pd

from gayau.backtest.statistics.clusters import Clusters, variance_odds
from gayau.backtest.statistics.money import profit_cents, refunded, run_starts

_SIMULATIONS = 4000
"""Enough for a standard error of under 0.01 in any probability."""
_SIMULATED_SETS = 64
"""So many of the most volatile exclusive sets are simulated one by one, and the rest as one gamma variable.

It is a judgement, which bounds the time on any ledger and still captures a few huge winners.
"""
_BAND_POINTS = 60


def luck(ledger: pd.DataFrame) -> float:
    """Return the p-value: how often the bets would do at least this well. It is at least one simulation's."""
    if refunded(ledger).all():
        return math.nan
    profits = _simulate(ledger, _deviation_factor(ledger), np.random.default_rng(0))
    as_good = np.rint(profits * 100) >= profit_cents(ledger).sum()
    return max(int(as_good.sum()), 1) / _SIMULATIONS


def luck_band(ledger: pd.DataFrame) -> pd.DataFrame:
    """Return the median and middle 95% of the simulated running profit, at dates through the ledger."""
    dates = ledger["date"].to_numpy()
    days = run_starts(dates)
    edges = np.append(days[:: len(days) // _BAND_POINTS + 1], len(ledger))
    random, factor = np.random.default_rng(0), _deviation_factor(ledger)
    steps = [_simulate(ledger.iloc[start:end], factor, random) for start, end in pairwise(edges)]
    running = np.reshape(steps, (-1, _SIMULATIONS)).cumsum(axis=0)
    low, middle, high = np.quantile(running, [0.025, 0.5, 0.975], axis=1)
    return pd.DataFrame({"date": dates[edges[1:] - 1], "low": low, "middle": middle, "high": high})


def _chances_and_prizes(ledger: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return each bet's probability by the final market, and what it pays if it wins."""
    ledger = ledger.assign(odds=ledger.get("final_odds", ledger["odds"]))
    odds = variance_odds(ledger)
    chance = ledger["market"].to_numpy(float) * (ledger["odds"].to_numpy(float) / odds)
    return np.where(refunded(ledger), 0, chance), ledger["stake"].to_numpy(float) * odds


def _deviation_factor(ledger: pd.DataFrame) -> float:
    """Return how much the correlation within races widens the standard deviation of the winnings."""
    clusters = Clusters.of(ledger)
    chance, prize = _chances_and_prizes(ledger)
    residual = np.where(refunded(ledger), 0, ledger["payout"].to_numpy(float) - chance * prize)
    # Bets over several races link all of a day's.
    linked = clusters.days if "together" in ledger else clusters.races
    by_race, by_set = ((each.sum(residual) ** 2).sum() for each in (linked, clusters.exclusive))
    return math.sqrt(by_race / by_set) if by_race > by_set else 1.0


def _simulate(ledger: pd.DataFrame, deviation_factor: float, random: np.random.Generator) -> np.ndarray:
    """Return the profit in each simulation. Rebates and refunds stay as they were."""
    sets = Clusters.of(ledger).exclusive
    chance, prize = _chances_and_prizes(ledger)
    # A winner that was paid more than its estimated price must be able to do as well again.
    prize = np.maximum(prize, ledger["payout"].to_numpy(float))
    mean = sets.sum(chance * prize)
    variance = np.maximum(sets.sum(chance * prize**2) - mean**2, 0)
    simulated = np.ones(sets.count, bool)
    if sets.count > _SIMULATED_SETS:
        simulated[np.argpartition(-variance, _SIMULATED_SETS)[_SIMULATED_SETS:]] = False

    rest_mean, rest_variance = mean[~simulated].sum(), variance[~simulated].sum()
    winnings = np.full(_SIMULATIONS, rest_mean)
    if rest_variance:
        winnings = random.gamma(rest_mean**2 / rest_variance, rest_variance / rest_mean, _SIMULATIONS)
    rows = np.flatnonzero(simulated[sets.labels])
    for label in np.flatnonzero(simulated):
        bets = rows[sets.labels[rows] == label]
        winner = chance[bets].cumsum().searchsorted(random.random(_SIMULATIONS))
        winnings += np.append(prize[bets], 0)[winner]

    risked = ledger["stake"].to_numpy(float)[~refunded(ledger)].sum()
    winnings = np.maximum(mean.sum() + (winnings - mean.sum()) * deviation_factor, 0)
    return winnings + ledger["rebate"].to_numpy(float).sum() - risked
