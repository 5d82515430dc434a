"""The ledger: one row for each combination of each ticket, in race order. `COLUMNS` is its schema."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gayau.backtest.leg_bets import LegBets, leg_bets, list_bets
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
    parlays, bets = book.parlays, list_bets(tote, book.parlays)
    race, cents, parlay = (bets[name].to_numpy() for name in ("race", "cents", "parlay"))
    starts = parlay.searchsorted(np.arange(len(parlays))).tolist()

    def by_row(name: str) -> dict[int, Any]:
        """Gather one of the parlays' mappings by bet."""
        own = zip(starts, map(attrgetter(name), parlays), strict=True)
        return {start + bet: value for start, values in own for bet, value in values.items()}

    columns = _money(tote.history, race, cents, book.commission, *map(by_row, _RESULTS))
    columns |= {name: bets[name].array for name in ("pool", "legs", "combination", "selection")}
    for name in ("consolation", "unwon"):
        rows = [
            start + bet for start, each in zip(starts, parlays, strict=True) for bet in getattr(each, name)
        ]
        columns[name] = np.isin(bets.index, rows)
    columns["ticket"] = pd.factorize(np.array([each.ticket for each in parlays]))[0][parlay] + 1

    stakes, market = pd.Series(columns["stake"]), pair_keys(race, pd.factorize(bets["pool"])[0])
    bets = bets.assign(stake=stakes, in_pool=stakes.groupby(market).transform("sum"), on_combination=stakes)
    if book.parlays_may_overlap:
        bets["on_combination"] = stakes.groupby([market, bets["legs"], bets["combination"]]).transform("sum")
    bets["unpaid_prize"] = pd.Series(by_row("unrecorded"), dtype=float)
    priced = pd.concat(_priced_legs(tote, own, bets) for own in leg_bets(tote, bets)).sort_index()
    columns |= {name: priced[name].array for name in priced}

    # An All Up's parlays over different legs share some, and so are taken to win together.
    forms = pd.Series([(each.legs, each.pools) for each in parlays]).factorize()[0]
    different = pd.Series(forms).groupby(market[starts]).transform("nunique").to_numpy()
    return _as_ledger(tote.history, columns | {"together": priced["together"].to_numpy() * different[parlay]})


def _priced_legs(tote: Tote, own: LegBets, bets: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that follow from some bets' legs, indexed by their rows in `bets`."""
    stake, in_pool, on_combination, unpaid = (
        bets[name].to_numpy()[own.rows] for name in ("stake", "in_pool", "on_combination", "unpaid_prize")
    )
    prices, horse_rows, preoff = own.prices(on_combination), own.horse_rows(tote), tote.forecasts.board.preoff
    unrecorded = stake * (prices.prizes * (unpaid == np.array(own.pool.prizes)[:, None])).sum(axis=0)
    size = own.pool.terms(own.race, closing=True).size
    # A user's forecast of a later leg may rest on its final odds, if the run's own bets there do.
    later = [preoff[leg.races][leg.choice] for leg in own.legs if tote.forecasts.fixed]
    columns = {name: getattr(prices, name) for name in ("probability", "market", "odds", "together")} | {
        "horses": _horse_names(tote.history, horse_rows),
        "preoff": np.all([preoff[own.race], *later], axis=0),
        "volume_share": np.where(size < np.inf, in_pool / size, np.nan),
        "runner": np.where(horse_rows[:, 0] < len(tote.history.starters), horse_rows[:, 0], -1).astype(
            np.int64
        ),
        "unrecorded": unrecorded.round(2),
    }
    return pd.DataFrame(columns, own.rows, copy=False)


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
