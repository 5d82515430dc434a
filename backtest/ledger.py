"""The ledger: one row for each combination of each ticket, in race order."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gayau.backtest.pools.combinations import written
from gayau.backtest.pools.tote_pool import TotePool
from gayau.backtest.settlement import LOST, REFUNDED, WON, Combination, LedgerEntries
from gayau.backtest.tote import Tote
from gayau.data.tables import POOLS, TEXT

_MOST_PICKS = max(pool.picks for pool in POOLS.values())
_PRICED_AT_ONCE = 1 << 15


def ledger(tote: Tote, entries: LedgerEntries) -> pd.DataFrame:
    history, count = tote.forecasts.history, len(entries.races)
    race = np.fromiter(entries.races, np.int64, count)
    distinct: dict[Combination, int] = {each: at for at, each in enumerate(dict.fromkeys(entries.backed))}
    which = np.fromiter(map(distinct.__getitem__, entries.backed), np.intp, count)
    pools = np.array([each.tote_pool.name for each in distinct], dtype=str)
    numbers = np.array([(each.numbers * _MOST_PICKS)[:_MOST_PICKS] for each in distinct], dtype=np.int64)
    stake = np.fromiter(entries.stakes, np.int64, count) / 100
    # One combination may stand on several tickets, and is diluted by them all.
    crowd = pd.Series(stake).groupby([race, which]).transform("sum").to_numpy() if entries.boxes else stake

    runner = np.empty(count, dtype=np.int64)
    # A refund is certain and returns its stake, so its odds and probabilities stay at 1.
    priced = np.ones((3, count))
    for name in set(pools.tolist()):
        tote_pool, bets = tote.pools[name], np.flatnonzero((pools == name)[which])
        for at, rows, stands in located(tote_pool, race, bets, numbers[which[bets]].T):
            runner[at], at = rows[0], at[stands]
            probability, market, odds = tote_pool.prices(race[at], rows[:, stands])
            priced[:, at] = tote_pool.terms(race[at]).price(odds, crowd[at]), probability, market

    starts_a_ticket = np.ones(count, np.int64)
    for box in entries.boxes.values():
        starts_a_ticket[box.start + 1 : box.stop] = 0
    columns = {
        "race": race,
        "pool": pd.array(pools, dtype=TEXT).take(which),
        "combination": pd.array([written(each.numbers) for each in distinct], dtype=TEXT).take(which),
        "stake": stake,
        "payout": _money(entries.payouts, count),
        "rebate": _money(entries.rebates, count),
        **({"commission": _money(entries.commissions, count)} if entries.commission else {}),
        "outcome": _outcomes(entries),
        **dict(zip(("odds", "probability", "market"), priced, strict=True)),
        "preoff": tote.forecasts.board.preoff[race],
        "ticket": starts_a_ticket.cumsum(),
        "runner": runner,
    }
    frame = history.keyed(pd.DataFrame(columns, copy=False))
    frame.insert(0, "race", race)
    return frame


def located(
    tote_pool: TotePool, race: np.ndarray, bets: np.ndarray, numbers: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """A pool's bets in batches, with their starters' rows and whether all of those started."""
    for first in range(0, len(bets), _PRICED_AT_ONCE):
        batch = slice(first, first + _PRICED_AT_ONCE)
        rows = tote_pool.record.locate(race[bets[batch]], numbers[: tote_pool.kind.picks, batch])
        yield bets[batch], rows, rows.min(axis=0) >= 0


def _outcomes(entries: LedgerEntries) -> pd.api.extensions.ExtensionArray:
    codes = np.zeros(len(entries.races), np.intp)
    codes[list(entries.payouts)] = 1
    codes[list(entries.refunds)] = 2
    return pd.array([LOST, WON, REFUNDED], dtype=TEXT).take(codes)


def _money(cents: dict[int, int], entries: int) -> np.ndarray:
    amounts = np.zeros(entries)
    amounts[list(cents)] = list(cents.values())
    return amounts / 100
