"""How bets' prices moved by the close. Late money is well informed, so this shows skill before profit can."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from gayau.backtest.statistics.money import refunded

_LEAST_RACES = 5
"""With fewer, the spread between races is too uncertain for an interval. It is a judgement."""


@dataclass(frozen=True)
class PriceMoves:
    """How prices changed between the choice of the bets and the close."""

    bets: int
    shortened: float
    """The share of the bets whose price fell."""
    change: float
    """The average change in price, weighted by stake. Below 0, the bets paid less."""
    low: float
    high: float
    against_expected: float
    """The closing price over the one that was expected, less 1."""
    word: Literal["for", "against", "neither"]


def price_moves(closed: pd.DataFrame, support: pd.Series) -> PriceMoves | None:
    """Measure the moves of the bets in a ledger `as_closed`, or return None if none is known.

    `support` is each bet's share of the money at the close over its share when it was chosen, or NaN.
    Shares are averaged because prices are biased: one that doubles or halves with even chances has risen
    by a quarter on average.
    """
    known = np.isfinite(support) & ~refunded(closed)
    if not known.any():
        return None
    support, stake = support[known], closed["stake"][known]
    mean = float(np.average(support, weights=stake))

    # A race's bets move together, so the standard error is clustered by race.
    residuals = (stake * (support - mean)).groupby(closed["race"][known]).sum()
    low = high = math.nan
    if (races := len(residuals)) >= _LEAST_RACES:
        margin = 2 * math.sqrt((residuals**2).sum() * races / (races - 1)) / stake.sum()
        low, high = 1 / (mean + margin) - 1, 1 / max(mean - margin, 1e-3) - 1

    surprise = (closed["odds"] / closed["final_odds"])[known].dropna()
    against_expected = math.nan
    if len(surprise):
        against_expected = 1 / np.average(surprise, weights=stake[surprise.index]) - 1
    return PriceMoves(
        bets=len(support),
        shortened=float((support > 1).mean()),
        change=1 / mean - 1,
        low=low,
        high=high,
        against_expected=against_expected,
        word="against" if high < 0 else "for" if low > 0 else "neither",
    )
