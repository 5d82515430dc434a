"""The ledger: one row for each combination backed, in race order."""

import numpy as np
import pandas as pd

from gayau.backtest.account import LedgerDraft, Selection
from gayau.backtest.pools.combinations import written
from gayau.backtest.pools.tote_pool import TotePool
from gayau.backtest.tote import Tote
from gayau.data.tables import POOLS, TEXT

_MOST_PICKS = max(pool.picks for pool in POOLS.values())
_PRICED_AT_ONCE = 1 << 16


def ledger(tote: Tote, entries: LedgerDraft) -> pd.DataFrame:
    history = tote.forecasts.history
    race = np.array(entries.races, dtype=np.int64)
    distinct: dict[Selection, int] = {each: at for at, each in enumerate(dict.fromkeys(entries.selections))}
    which = np.fromiter(map(distinct.__getitem__, entries.selections), np.intp, len(race))
    pools = np.array([each.tote_pool.name for each in distinct], dtype=str)
    numbers = np.array([(each.numbers * _MOST_PICKS)[:_MOST_PICKS] for each in distinct], dtype=np.int64)
    stake = np.array(entries.stakes, dtype=np.int64) / 100

    runner = np.empty(len(race), dtype=np.int64)
    priced = np.ones((3, len(race)))
    for name in set(pools.tolist()):
        tote_pool, bets = tote.pools[name], np.flatnonzero((pools == name)[which])
        for at in np.split(bets, range(_PRICED_AT_ONCE, len(bets), _PRICED_AT_ONCE)):
            rows = history.locate(race[at], numbers[which[at], : tote_pool.kind.picks].T)
            runner[at] = rows[0]
            # A refund is certain and returns its stake, so its odds and probabilities stay at 1.
            started = (rows >= 0).all(axis=0)
            at = at[started]
            priced[:, at] = _priced(tote_pool, race[at], rows[:, started], stake[at])

    columns = {
        "race": race,
        "pool": pd.array(pools, dtype=TEXT).take(which),
        "combination": pd.array([written(each.numbers) for each in distinct], dtype=TEXT).take(which),
        "stake": stake,
        "payout": _dollars(entries.payouts, len(race)),
        "rebate": _dollars(entries.rebates, len(race)),
        **dict(zip(("odds", "probability", "market"), priced, strict=True)),
        "preoff": tote.forecasts.board.preoff[race],
        "runner": runner,
    }
    frame = history.keyed(pd.DataFrame(columns, copy=False))
    frame.insert(0, "race", race)
    return frame


def _priced(tote_pool: TotePool, races: np.ndarray, rows: np.ndarray, stakes: np.ndarray) -> list[np.ndarray]:
    probability, market, odds = tote_pool.prices(races, rows)
    return [tote_pool.terms(races).price(odds, stakes), probability, market]


def _dollars(cents: dict[int, int], entries: int) -> np.ndarray:
    dollars = np.zeros(entries)
    dollars[list(cents)] = list(cents.values())
    return dollars / 100
