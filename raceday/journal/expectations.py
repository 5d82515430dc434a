"""The journal's two questions: is it going as the backtest did, and which way did the prices move?"""

import json
import math
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Literal

import numpy as np
import pandas as pd

from gayau.backtest.engine import replay
from gayau.research.spec import RunSpec
from gayau.support.errors import GayauError

_RERUNS = 4000
_LEAST_BACKTEST = 30
"""Races with a bet."""


@dataclass(frozen=True)
class Expected:
    """One strategy's settled bets, beside as many races drawn from its backtest before the first of them."""

    strategy: str | None
    """None for tickets that were added by hand on a day without advice."""
    bets: int
    races: int
    roi: float
    word: Literal["within", "below", "above", "unknown"]
    backtest_roi: float = math.nan
    low: float = math.nan
    high: float = math.nan
    """19 such draws in 20 have an ROI from `low` to `high`."""
    why_unknown: str | None = None


def expectations(ledger: pd.DataFrame) -> list[Expected]:
    """A ticket that was added by hand counts with that day's advice, which it most likely stands in for."""
    advice = ledger[["strategy", "choices"]].fillna(
        ledger.groupby("date")[["strategy", "choices"]].transform("first")
    )
    runs = advice["choices"].fillna("{}").map(lambda text: json.dumps(json.loads(text) | {"bankroll": None}))
    return [
        _expected(ledger.loc[rows.index], rows["strategy"].iloc[-1], rows["choices"].iloc[-1])
        for _, rows in advice.groupby(runs, sort=False)
    ]


def _expected(bets: pd.DataFrame, strategy: Any, choices: Any) -> Expected:
    staked, profit = _by_race(bets)
    roi = profit.sum() / staked.sum()
    known = strategy if isinstance(strategy, str) else None, len(bets), len(staked), roi
    try:
        if not isinstance(choices, str):
            raise GayauError("They were added by hand, on days without advice.")
        past_staked, past_profit = _by_race(_backtest(json.loads(choices), bets["date"].min()))
        if len(past_staked) < _LEAST_BACKTEST:
            raise GayauError(f"The backtest bets in only {len(past_staked)} earlier races.")
    except GayauError as error:
        return Expected(*known, "unknown", why_unknown=error.brief)
    # Each race keeps its own stake and draws a past race's return. Drawing by stake keeps the backtest's ROI.
    random, rates = np.random.default_rng(0), past_profit / past_staked
    running = past_staked.cumsum() / past_staked.sum()
    draws = (
        sum(stake * rates[running.searchsorted(random.random(_RERUNS))] for stake in staked) / staked.sum()
    )
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    word: Any = "below" if roi < low - 1e-9 else "above" if roi > high + 1e-9 else "within"
    return Expected(*known, word, past_profit.sum() / past_staked.sum(), low, high)


def _backtest(choices: dict[str, Any], first_day: pd.Timestamp) -> pd.DataFrame:
    strategy = choices.pop("strategy")
    if strategy is None:
        raise GayauError("The strategy or its forecasts were given from Python, and cannot be run again.")
    spec = RunSpec.of(strategy, end=first_day.date() - timedelta(days=1), **choices)
    tote = spec.load(spec.open())
    races = spec.races(tote.forecasts)
    done = replay(tote, spec.strategy, races, spec.staking)
    if done.ruined and choices["bankroll"]:
        # One night's purse says nothing of how the strategy does over the years.
        done = replay(tote, spec.strategy, races, replace(spec.staking, bankroll=None))
    return done.ledger


def _by_race(ledger: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    sums = ledger.groupby("race")[["stake", "payout", "rebate"]].sum()
    return sums["stake"].to_numpy(), (sums["payout"] + sums["rebate"] - sums["stake"]).to_numpy()
