"""The ledger: one row for each combination of each ticket, in race order. `COLUMNS` is its schema."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gayau.backtest.leg_bets import leg_bets, list_bets
from gayau.backtest.outcomes import OPEN, OUTCOMES
from gayau.backtest.pools.combinations import format_combination
from gayau.backtest.settlement import Book
from gayau.backtest.tote import Tote
from gayau.data.history import History
from gayau.data.tables import DATE, POOLS, REAL, TEXT, WHOLE
from gayau.support.keys import pair_keys


class Column(NamedTuple):
    dtype: str
    meaning: str


COLUMNS = {
    "race": Column(WHOLE, "The row in `History.races` of the race, or of the first leg."),
    "date": Column(DATE, "The race's date."),
    "race_no": Column(WHOLE, "The race's number."),
    "venue": Column(TEXT, "The race's venue."),
    "pool": Column(TEXT, "The pool's name."),
    "legs": Column(TEXT, "The races of a bet over several, like '4/5'. Missing for a bet on one."),
    "combination": Column(TEXT, "The numbers that were backed, joined by '-', with '/' between legs."),
    "horses": Column(TEXT, "Their horses' names, joined by ' / '. Missing where the numbers are brackets."),
    "stake": Column(REAL, "The money at risk: a lay's liability, or both halves of an each-way bet."),
    "payout": Column(
        REAL, "The money returned after commission, stake included. A refund returns the stake."
    ),
    "rebate": Column(REAL, "This combination's part of its ticket's rebate."),
    "commission": Column(REAL, "What was deducted from the payout. Present only if commission is charged."),
    "outcome": Column(TEXT, "won, lost, refunded or open, as `outcomes.py` defines them."),
    "profit": Column(REAL, "The payout plus the rebate, less the stake."),
    "dividend": Column(REAL, "The payout on a stake of 1: 0 for a lost bet, and 1 for a refunded one."),
    "odds": Column(REAL, "The dividend that was expected if the bet won, after the stake had diluted it."),
    "probability": Column(REAL, "The bet's chance of winning, by the forecast."),
    "market": Column(REAL, "The bet's chance of winning, by the Win board or else the line."),
    "preoff": Column("bool", "Whether the bet was chosen without the final odds."),
    "ticket": Column(WHOLE, "The ticket's number, which all of its combinations share."),
    "selection": Column(TEXT, "The ticket's selection, as a betting slip words it."),
    "volume_share": Column(
        REAL,
        "All our stakes in the bet's market, over everyone else's money there. Missing if that is unknown.",
    ),
    "runner": Column(WHOLE, "The first pick's row in `History.starters`, or -1 if it was withdrawn."),
    # A ledger has these only if it has bets over several races.
    "consolation": Column("bool", "Whether the bet was paid only a lesser prize."),
    "unrecorded": Column(
        REAL, "An estimate of the prize that the bet won, if its dividend is not on record."
    ),
    "unwon": Column("bool", "Whether the bet would have won a prize that nobody had, which it is not paid."),
    "together": Column(REAL, "The factor on the bet's variance, from bets that win with it and any bonus."),
}

RESULT_COLUMNS = [
    *("payout", "rebate", "commission", "outcome", "profit", "dividend", "volume_share"),
    *("consolation", "unrecorded", "unwon"),
]
"""Known only after the race, so advice lacks them. An open bet's payout, profit and dividend are NaN."""

INDEX_COLUMNS = ["race", "runner", "together"]
"""These serve only the store and the statistics, so exports leave them out."""

_RESULTS = "outcomes", "payouts", "rebates", "commissions"
_MAX_PICKS = max(shape.picks for shape in POOLS.values())
_BATCH_BETS = 2**15
"""Bets are priced and named in batches, to limit memory."""


def build_ledger(tote: Tote, book: Book) -> pd.DataFrame:
    """Return the book's entries as a table of `COLUMNS`."""
    ledger = _single_race_rows(tote, book)
    if not book.parlays:
        return ledger
    later = _multi_race_rows(tote, book)
    if len(ledger):
        later["ticket"] += ledger["ticket"].iloc[-1]
        later = pd.concat(
            [ledger.assign(consolation=False, unrecorded=0.0, unwon=False, together=1.0), later],
            ignore_index=True,
        )
        later = later.sort_values("race", kind="stable", ignore_index=True)
        later["ticket"] = later["ticket"].factorize()[0] + 1
    return later


def _single_race_rows(tote: Tote, book: Book) -> pd.DataFrame:
    history, columns = tote.history, money_columns(tote.history, book)
    race, stake, count = columns["race"], columns["stake"], len(book.stakes)
    distinct = {combination: code for code, combination in enumerate(dict.fromkeys(book.combinations))}
    codes = np.fromiter(map(distinct.__getitem__, book.combinations), np.intp, count)
    pools = np.array([each.pool.name for each in distinct], str)
    funds = np.array([each.pool.fund for each in distinct], str)
    numbers = np.array([(each.numbers * _MAX_PICKS)[:_MAX_PICKS] for each in distinct], np.int64)
    starts_ticket = np.ones(count, bool)
    starts_ticket[[entry for entry, first in book.first_of_ticket.items() if entry != first]] = False
    if not starts_ticket.all():
        # A combination may be in several boxes, and all their stakes dilute it.
        stake = pd.Series(stake).groupby([race, codes]).transform("sum").to_numpy()

    runner, horse_rows = np.empty(count, np.int64), np.full((count, _MAX_PICKS), -1, np.int32)
    volume_share = np.full(count, np.nan)
    # A refund is certain and returns its stake, so its odds and probabilities stay at 1.
    prices = np.ones((3, count))
    for name in set(pools.tolist()):
        pool = tote.pools[name]
        in_fund = np.bincount(race, columns["stake"] * (funds == pool.fund)[codes])
        for bets in batches(np.flatnonzero((pools == name)[codes])):
            picks = numbers[codes[bets], : pool.shape.picks].T
            rows = pool.locate(race[bets], picks)
            runner[bets] = rows[0]
            horse_rows[bets, : len(rows)] = pool.horse_rows(race[bets], picks, rows).T
            started = rows.min(axis=0) >= 0
            bets = bets[started]
            volume_share[bets] = pool.volume_share(race[bets], rows[:, started], stake[bets], in_fund)
            probability, market, odds = pool.prices(race[bets], rows[:, started])
            prices[:, bets] = pool.terms(race[bets]).price(odds, stake[bets]), probability, market

    names = [format_combination(each.numbers) for each in distinct]
    combination = selection = pd.array(names, TEXT).take(codes)
    if book.selections:
        first = np.maximum.accumulate(np.arange(count) * starts_ticket)
        text_codes = codes.copy()
        text_codes[list(book.selections)] = len(names) + np.arange(len(book.selections))
        selection = pd.array([*names, *book.selections.values()], TEXT).take(text_codes[first])
    columns |= {
        "pool": pd.array(pools, TEXT).take(codes),
        "legs": pd.array(pa.nulls(count, pa.large_string()), TEXT),
        "combination": combination,
        "horses": _horse_names(history, horse_rows),
        "odds": prices[0],
        "probability": prices[1],
        "market": prices[2],
        "preoff": tote.forecasts.board.preoff[race],
        "ticket": starts_ticket.cumsum(),
        "selection": selection,
        "volume_share": volume_share,
        "runner": runner,
    }
    return _as_ledger(history, columns)


def _multi_race_rows(tote: Tote, book: Book) -> pd.DataFrame:
    history, parlays, bets = tote.history, book.parlays, list_bets(tote, book.parlays)
    race, cents, parlay = (bets[name].to_numpy() for name in ("race", "cents", "parlay"))
    starts, count = parlay.searchsorted(np.arange(len(parlays))).tolist(), len(bets)

    def by_row(name: str) -> dict[int, Any]:
        own = (getattr(each, name) for each in parlays)
        return {
            start + bet: value
            for start, values in zip(starts, own, strict=True)
            for bet, value in values.items()
        }

    columns = _money(history, race, cents, book.commission, *map(by_row, _RESULTS))
    pools, _ = pd.factorize(bets["pool"])
    race_pool = pair_keys(race, pools)
    stake = columns["stake"]
    on_combination = stake
    if book.parlays_may_overlap:
        on_combination = (
            bets["cents"].groupby([race_pool, bets["legs"], bets["combination"]]).transform("sum").to_numpy()
            / 100
        )
    in_pool = pd.Series(stake).groupby(race_pool).transform("sum").to_numpy()
    prices, (volume_share, unrecorded) = np.empty((4, count)), np.zeros((2, count))
    runner, preoff = np.empty(count, np.int64), tote.forecasts.board.preoff[race]
    unpaid, horses = by_row("unrecorded"), []
    prize = np.full(count, -1)
    prize[list(unpaid)] = list(unpaid.values())
    for own in leg_bets(tote, bets):
        rows, (*figures, prizes, together) = own.rows, own.prices(on_combination[own.rows])
        prices[:, rows] = *figures, together
        for index, paid in zip(own.pool.prizes, prizes, strict=True):
            unrecorded[rows] += (prize[rows] == index) * stake[rows] * paid
        volume_share[rows] = in_pool[rows] / own.pool.terms(own.race, closing=True).size
        horse_rows = own.horse_rows(tote)
        runner[rows] = np.where(horse_rows[:, 0] < len(history.starters), horse_rows[:, 0], -1)
        horses.append(pd.Series(_horse_names(history, horse_rows), rows))
        if tote.forecasts.fixed:
            # A user's forecast of a later leg may rest on its final odds, if the run's own bets there do.
            preoff[rows] &= np.all(
                [tote.forecasts.board.preoff[leg.races][leg.choice] for leg in own.legs], axis=0
            )
    # An All Up's parlays over different legs share some, and so are taken to win together.
    kinds = pd.DataFrame(
        {
            "key": race_pool[starts],
            "kind": pd.factorize(np.fromiter(((each.legs, each.pools) for each in parlays), object))[0],
        }
    )
    for name in ("consolation", "unwon"):
        columns[name] = np.zeros(count, bool)
        columns[name][
            [start + bet for start, each in zip(starts, parlays, strict=True) for bet in getattr(each, name)]
        ] = True
    columns |= {name: bets[name].array for name in ("pool", "legs", "combination", "selection")}
    columns |= dict(zip(("probability", "market", "odds"), prices, strict=False))
    columns |= {
        "horses": pd.concat(horses).sort_index().array,
        "preoff": preoff,
        "ticket": pd.factorize(np.array([each.ticket for each in parlays]))[0][parlay] + 1,
        "volume_share": np.where(volume_share > 0, volume_share, np.nan),
        "runner": runner,
        "unrecorded": unrecorded.round(2),
        "together": prices[3] * kinds.groupby("key")["kind"].transform("nunique").to_numpy()[parlay],
    }
    return _as_ledger(history, columns)


def _as_ledger(history: History, columns: dict[str, Any]) -> pd.DataFrame:
    columns |= {name: history.races[name].array.take(columns["race"]) for name in ("race_no", "venue")}
    return pd.DataFrame({name: columns[name] for name in COLUMNS if name in columns}, copy=False)


def money_columns(history: History, book: Book) -> dict[str, Any]:
    """Return the ledger's `race`, `date`, `stake` and `RESULT_COLUMNS`, which need no prices."""
    race, stake = (np.fromiter(values, np.int64, len(book.stakes)) for values in (book.races, book.stakes))
    return _money(history, race, stake, book.commission, *(getattr(book, name) for name in _RESULTS))


def _money(
    history: History,
    race: np.ndarray,
    stake: np.ndarray,
    commission: float,
    outcomes: dict[int, str],
    payouts: dict[int, int],
    rebates: dict[int, int],
    commissions: dict[int, int],
) -> dict[str, Any]:
    def dense(values: dict[int, int]) -> np.ndarray:
        array = np.zeros(len(race))
        array[list(values)] = list(values.values())
        return array

    outcome = dense({entry: OUTCOMES.index(word) for entry, word in outcomes.items()}).astype(np.intp)
    payout, rebate = dense(payouts), dense(rebates)
    payout[outcome == OUTCOMES.index(OPEN)] = np.nan
    columns = {
        "race": race,
        "date": history.races["date"].to_numpy()[race],
        "stake": stake / 100,
        "payout": payout / 100,
        "rebate": rebate / 100,
        "outcome": pd.array(OUTCOMES, TEXT).take(outcome),
        "profit": (payout + rebate - stake) / 100,
        "dividend": payout / stake,
    }
    if commission:
        columns["commission"] = dense(commissions) / 100
    return columns


def batches(bets: np.ndarray) -> Iterator[np.ndarray]:
    for start in range(0, len(bets), _BATCH_BETS):
        yield bets[start : start + _BATCH_BETS]


def _horse_names(history: History, rows: np.ndarray) -> pd.api.extensions.ExtensionArray:
    """Join each bet's names, from `[bets, picks]` of `Pool.horse_rows`."""
    names = pd.concat([history.starters["horse"], history.withdrawn["horse"]])
    has_name = np.append(names.notna(), False)
    text, separator = pa.chunked_array(names).combine_chunks(), pa.scalar(" / ", pa.large_string())
    chunks = []
    for batch in batches(rows):
        named = has_name[batch]
        counts = named.sum(axis=1)
        offsets, nameless = np.append(0, counts.cumsum()), pa.array(counts == 0)
        lists = pa.LargeListArray.from_arrays(offsets, text.take(batch[named]), mask=nameless)
        chunks.append(pc.binary_join(lists, separator))
    return pd.array(pa.chunked_array(chunks, pa.large_string()), TEXT)
