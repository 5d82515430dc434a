"""The ledger: one row for each combination of each ticket, in race order. `COLUMNS` is its schema."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gayau.backtest.pools.combinations import written
from gayau.backtest.pools.tote_pool import TotePool
from gayau.backtest.settlement import LOST, REFUNDED, WON, Combination, LedgerEntries
from gayau.backtest.tote import Tote
from gayau.data.tables import DATE, POOLS, REAL, TEXT, WHOLE


class Column(NamedTuple):
    dtype: str
    meaning: str


COLUMNS = {
    "race": Column(WHOLE, "The race's row in `History.races`."),
    "date": Column(DATE, "The race's date."),
    "race_no": Column(WHOLE, "The race's number."),
    "venue": Column(TEXT, "The race's venue."),
    "pool": Column(TEXT, "The pool's name."),
    "combination": Column(TEXT, "The numbers that were backed, joined by '-'."),
    "horses": Column(TEXT, "Their horses' names, joined by ' / '. Missing where the numbers are brackets."),
    "stake": Column(REAL, "The money at risk: a lay's liability, or both halves of an each-way bet."),
    "payout": Column(
        REAL, "The money returned after commission, stake included. A refund returns the stake."
    ),
    "rebate": Column(REAL, "This combination's part of its ticket's rebate."),
    "commission": Column(REAL, "What was deducted from the payout. Present only if commission is charged."),
    "outcome": Column(TEXT, "won, lost, refunded or open, as `settlement.OUTCOMES` defines them."),
    "profit": Column(REAL, "The payout plus the rebate, less the stake."),
    "dividend": Column(REAL, "The payout on a stake of 1: 0 for a lost bet, and 1 for a refunded one."),
    "odds": Column(REAL, "The dividend that was expected if the bet won, after the stake had diluted it."),
    "probability": Column(REAL, "The bet's chance of winning, by the forecast."),
    "market": Column(REAL, "The bet's chance of winning, by the Win board or else the line."),
    "preoff": Column("bool", "Whether the bet was chosen without the final odds."),
    "ticket": Column(WHOLE, "The ticket's number, which all of its combinations share."),
    "runner": Column(WHOLE, "The first pick's row in `History.starters`, or -1 if it was withdrawn."),
}

RESULT_COLUMNS = ["payout", "rebate", "commission", "outcome", "profit", "dividend"]
"""Known only after the race, so advice lacks them. An open bet's payout, profit and dividend are NaN."""

INDEX_COLUMNS = ["race", "runner"]
"""These mean nothing outside the store, so exports leave them out."""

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
    starters = np.full((_MOST_PICKS, count), -1)
    for name in set(pools.tolist()):
        tote_pool, bets = tote.pools[name], np.flatnonzero((pools == name)[which])
        for at, rows, stands in located(tote_pool, race, bets, numbers[which[bets]].T):
            if not tote_pool.record.repeats:
                starters[: len(rows), at] = rows
                for pick, bet in zip(*(rows < 0).nonzero(), strict=True):
                    withdrawn = history.withdrawn[["race", "number"]].to_numpy()
                    same = (withdrawn == (race[at[bet]], numbers[which[at[bet]], pick])).all(axis=1)
                    if same.any():
                        starters[pick, at[bet]] = len(history.starters) + same.argmax()
            runner[at], at = rows[0], at[stands]
            probability, market, odds = tote_pool.prices(race[at], rows[:, stands])
            priced[:, at] = tote_pool.terms(race[at]).price(odds, crowd[at]), probability, market

    starts_a_ticket = np.ones(count, np.int64)
    for box in entries.boxes.values():
        starts_a_ticket[box.start + 1 : box.stop] = 0
    names = pa.array(pd.concat([history.starters["horse"], history.withdrawn["horse"]]), pa.large_string())
    picks = [names.take(pa.array(rows, mask=rows < 0)) for rows in starters if (rows >= 0).any()]
    horses = pa.nulls(count, pa.large_string())
    for pick in picks:
        joined = pc.binary_join_element_wise(horses, pick, pa.scalar(" / ", pa.large_string()))
        horses = pc.coalesce(joined, horses, pick)
    payout, rebate = _money(entries.payouts, count), _money(entries.rebates, count)
    columns = {
        "race": race,
        "pool": pd.array(pools, dtype=TEXT).take(which),
        "combination": pd.array([written(each.numbers) for each in distinct], dtype=TEXT).take(which),
        "horses": pd.array(horses, dtype=TEXT),
        "stake": stake,
        "payout": payout,
        "rebate": rebate,
        **({"commission": _money(entries.commissions, count)} if entries.commission else {}),
        "outcome": _outcomes(entries),
        "profit": (payout + rebate - stake).round(2),
        "dividend": payout / stake,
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
