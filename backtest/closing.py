"""Bets and the close of betting: their prices at the final odds, and the odds that they may close at."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np
import pandas as pd

from gayau.backtest.ledger import batches
from gayau.backtest.leg_bets import leg_bets
from gayau.backtest.pools.combinations import parse_combinations
from gayau.backtest.pools.pool import Pool
from gayau.backtest.tote import Tote

_COVERAGE = 0.8
"""How often a price closes within its likely range."""


def as_closed(tote: Tote, ledger: pd.DataFrame) -> pd.DataFrame:
    """Return the ledger with the `market` of the final odds, and each bet's `final_odds` and `worth` at them.

    Worth is the expected return on 1, which shows what bets were good for far sooner than their results can.
    A fixed probability ignores what the late money knew, so it gives no worth to a bet made before the off.
    """
    prices = ledger[["probability", "market", "odds"]].to_numpy().T
    if ledger["preoff"].any() or ledger["legs"].notna().any():
        prices, stake = np.ones(prices.shape), ledger["stake"].to_numpy(float)
        for pool, bets, races, rows in _started_bets(tote, ledger):
            probability, market, odds = pool.prices(races, rows, closing=True)
            prices[:, bets] = probability, market, pool.terms(races, closing=True).price(odds, stake[bets])
        for own in leg_bets(tote, ledger):
            prices[:, own.rows] = own.prices(stake[own.rows], closing=True)[:3]
    probability, market, odds = prices
    worth = np.where(ledger["preoff"] & tote.forecasts.fixed, np.nan, probability * odds)
    return ledger.assign(market=market, final_odds=odds, worth=worth)


def odds_to_watch(tote: Tote, ledger: pd.DataFrame) -> pd.DataFrame:
    """Return the `low` and `high` of each bet's likely closing odds, and the odds at which to `pass_at`.

    They are as a board displays them: before commission, and from `Pool.displayed_as`. A bet breaks even at
    `pass_at` only if its probability stays fixed as the odds move.
    """
    probability, market, odds = ledger[["probability", "market", "odds"]].to_numpy(float, copy=True).T
    ends, pass_at = np.ones((2, len(ledger))), np.full(len(ledger), np.nan)
    z = NormalDist().inv_cdf(0.5 + _COVERAGE / 2)
    for pool, bets, races, rows in _started_bets(tote, ledger):
        pass_at[bets] = pool.break_even_odds(probability[bets])
        displayed = pool.displayed_as
        if displayed is not pool:
            _, market[bets], odds[bets] = displayed.prices(races, rows)
        late_move = tote.forecasts.spread[races] * displayed.volatility(market[bets])
        scatter = displayed.scatter[races]
        # The odds are a mean over the scatter, but one over a mean share. Each puts the median to one side.
        median, reach = (late_move**2 - scatter**2) / 2, z * np.hypot(late_move, scatter)
        ends[:, bets] = odds[bets] * np.exp([median - reach, median + reach])
        ends[:, bets] = np.maximum(ends[:, bets], max(displayed.min_odds, 1))
    for name in set(ledger["pool"].unique()).intersection(tote.multi_race):
        (bets,) = (ledger["pool"] == name).to_numpy().nonzero()
        scatter = tote.multi_race[name].scatter[ledger["race"].to_numpy(np.int64)[bets]]
        ends[:, bets] = odds[bets] * np.exp(np.multiply.outer([-z, z], scatter) - scatter**2 / 2)
    low, high = 1 + (ends - 1) / (1 - tote.commission)
    return pd.DataFrame({"low": low, "high": high, "pass_at": pass_at}, ledger.index)


def _started_bets(
    tote: Tote, ledger: pd.DataFrame
) -> Iterator[tuple[Pool, np.ndarray, np.ndarray, np.ndarray]]:
    """Yield batches of single-race bets whose runners all started: their pool, rows, races and starters."""
    race = ledger["race"].to_numpy(np.int64)
    codes, names = pd.factorize(ledger["pool"])
    for code, name in enumerate(names):
        if name in tote.multi_race:
            continue
        pool = tote.pool(name)
        for bets in batches(np.flatnonzero(codes == code)):
            numbers = parse_combinations(ledger["combination"].take(bets), pool.shape.picks)
            rows = pool.locate(race[bets], numbers)
            started = rows.min(axis=0) >= 0
            yield pool, bets[started], race[bets[started]], rows[:, started]
