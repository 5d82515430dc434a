"""Bets that were struck, seen from the close of betting."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np
import pandas as pd

from gayau.backtest.ledger import located
from gayau.backtest.pools import combinations
from gayau.backtest.pools.tote_pool import TotePool
from gayau.backtest.tote import Tote

LIKELY = 0.8
"""How often a price closes within its likely range."""


def at_the_close(tote: Tote, ledger: pd.DataFrame) -> pd.DataFrame:
    """Each bet's `probability`, `market` and `odds` had the final odds been seen, and its `worth`.

    Worth is the return to expect on 1. It says what bets were good for far sooner than their results can.
    """
    priced, stake = np.ones((3, len(ledger))), ledger["stake"].to_numpy(float)
    for tote_pool, at, races, rows in _standing(tote, ledger):
        probability, market, odds = tote_pool.closing_prices(races, rows)
        priced[:, at] = probability, market, tote_pool.closing_terms(races).price(odds, stake[at])
    probability, market, odds = priced
    columns = {"probability": probability, "market": market, "odds": odds, "worth": probability * odds}
    return pd.DataFrame(columns, ledger.index)


def as_closed(tote: Tote, ledger: pd.DataFrame) -> pd.DataFrame:
    """The ledger with the `market` of the final odds, and each bet's `final_odds` and `worth` at them.

    A fixed probability ignores what the late money knew, so it gives no worth to a bet made before the off.
    """
    closed = at_the_close(tote, ledger) if ledger["preoff"].any() else ledger
    worth = (closed["probability"] * closed["odds"]).mask(ledger["preoff"] & tote.forecasts.fixed)
    return ledger.assign(market=closed["market"], final_odds=closed["odds"], worth=worth)


def likely_range(tote: Tote, ledger: pd.DataFrame) -> pd.DataFrame:
    """The `low` and `high` of the odds at which each bet is likely to close."""
    odds, market = (ledger[column].to_numpy(float) for column in ("odds", "market"))
    ends, z = np.ones((2, len(ledger))), NormalDist().inv_cdf(0.5 + LIKELY / 2)
    for tote_pool, at, races, _ in _standing(tote, ledger):
        record = tote_pool.record
        late, scatter = tote.forecasts.spread[races] * record.sensitivity(market[at]), record.scatter[races]
        # The odds are a mean over the scatter, but one over a mean share. Each puts the median to one side.
        middle, reach = (late**2 - scatter**2) / 2, z * np.hypot(late, scatter)
        ends[:, at] = record.moved(odds[at], middle - reach), record.moved(odds[at], middle + reach)
    return pd.DataFrame({"low": ends[0], "high": ends[1]}, ledger.index)


def _standing(
    tote: Tote, ledger: pd.DataFrame
) -> Iterator[tuple[TotePool, np.ndarray, np.ndarray, np.ndarray]]:
    """The bets that are not refunded, in batches: their pool, places in the ledger, races and starters."""
    race, (pools, names) = ledger["race"].to_numpy(np.int64), pd.factorize(ledger["pool"])
    for code, name in enumerate(names):
        tote_pool, bets = tote.pool(name), np.flatnonzero(pools == code)
        which, distinct = pd.factorize(ledger["combination"].array.take(bets))
        numbers = combinations.read(pd.Series(distinct), tote_pool.kind.picks)[:, which]
        for at, rows, stands in located(tote_pool, race, bets, numbers):
            yield tote_pool, at[stands], race[at[stands]], rows[:, stands]
