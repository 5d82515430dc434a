"""What the same bets would have made had the market been right: races rerun at the final odds."""

import math
from itertools import pairwise

import numpy as np
import pandas as pd

from gayau.backtest.statistics.dependence import Dependence, Parts, heat_odds
from gayau.backtest.statistics.money import profit_cents, refunded, run_starts

RERUNS = 4000

_DRAWN = 64
"""So many of the most volatile draws are rerun one by one, and the others as a single smooth sum."""
_BAND_STEPS = 60


def luck(ledger: pd.DataFrame) -> float:
    """How often the bets would do at least as well as they did. It is never put at less than one rerun."""
    if refunded(ledger).all():
        return math.nan
    profits = _rerun(ledger, _overlap(ledger), np.random.default_rng(0))
    as_good = np.rint(profits * 100) >= profit_cents(ledger).sum()
    return max(int(as_good.sum()), 1) / RERUNS


def luck_band(ledger: pd.DataFrame) -> pd.DataFrame:
    """The middle 95% of the running profit in the reruns, and its median, at dates through the ledger."""
    dates = ledger["date"].to_numpy()
    days = run_starts(dates)
    edges = np.append(days[:: len(days) // _BAND_STEPS + 1], len(ledger))
    random, overlap = np.random.default_rng(0), _overlap(ledger)
    steps = [_rerun(ledger.iloc[start:end], overlap, random) for start, end in pairwise(edges)]
    low, middle, high = np.quantile(
        np.reshape(steps, (-1, RERUNS)).cumsum(axis=0), [0.025, 0.5, 0.975], axis=1
    )
    return pd.DataFrame({"date": dates[edges[1:] - 1], "low": low, "middle": middle, "high": high})


def _chances(ledger: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each bet's chance by the market, and what it pays if it wins."""
    ledger = ledger.assign(odds=ledger.get("final_odds", ledger["odds"]))
    odds = heat_odds(ledger)
    chance = ledger["market"].to_numpy(float) * (ledger["odds"].to_numpy(float) / odds)
    return np.where(refunded(ledger), 0, chance), ledger["stake"].to_numpy(float) * odds


def _overlap(ledger: pd.DataFrame) -> float:
    """How much further apart races' results lay than if their draws had been independent."""
    parts = Dependence.of(ledger, Parts.whole(len(ledger)))
    chance, prize = _chances(ledger)
    surprise = np.where(refunded(ledger), 0, ledger["payout"].to_numpy(float) - chance * prize)
    by_race, by_draw = ((part.sum(surprise) ** 2).sum() for part in (parts.races, parts.draws))
    return math.sqrt(by_race / by_draw) if by_race > by_draw else 1.0


def _rerun(ledger: pd.DataFrame, overlap: float, random: np.random.Generator) -> np.ndarray:
    """The profit in each rerun. Rebates and refunds stay as they were."""
    draws = Dependence.of(ledger, Parts.whole(len(ledger))).draws
    chance, prize = _chances(ledger)
    # A winner that was paid more than its estimated price must be able to do as well again.
    prize = np.maximum(prize, ledger["payout"].to_numpy(float))
    mean = draws.sum(chance * prize)
    variance = np.maximum(draws.sum(chance * prize**2) - mean**2, 0)
    drawn = np.ones(draws.count, bool)
    if draws.count > _DRAWN:
        drawn[np.argpartition(-variance, _DRAWN)[_DRAWN:]] = False

    rest_mean, rest_variance = mean[~drawn].sum(), variance[~drawn].sum()
    winnings = np.full(RERUNS, rest_mean)
    if rest_variance:
        winnings = random.gamma(rest_mean**2 / rest_variance, rest_variance / rest_mean, RERUNS)
    rows = np.flatnonzero(drawn[draws.of])
    for draw in np.flatnonzero(drawn):
        bets = rows[draws.of[rows] == draw]
        winnings += np.append(prize[bets], 0)[chance[bets].cumsum().searchsorted(random.random(RERUNS))]

    risked = ledger["stake"].to_numpy(float)[~refunded(ledger)].sum()
    winnings = np.maximum(mean.sum() + (winnings - mean.sum()) * overlap, 0)
    return winnings + ledger["rebate"].to_numpy(float).sum() - risked
