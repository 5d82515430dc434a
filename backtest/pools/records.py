"""What the tables record of a pool: its dividends, and any pre-off odds."""

from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gayau.backtest.pools.combinations import canonical, written
from gayau.data.history import History
from gayau.data.tables import DIVIDEND_STAKE, POOLS, Pool

_ANY_HORSE, _ANY_ORDER = "F", "M"


class Records(NamedTuple):
    """One entry a combination, in race order."""

    race: np.ndarray
    rows: np.ndarray
    """One column of starters an entry."""
    odds: np.ndarray
    """The return on $1."""


def dividends(history: History, pool: str) -> Records:
    """The combinations that were paid. A race whose dividends cannot all be read has none."""
    if pool == "win":
        rows = np.flatnonzero(history.win_dividends > 0)
        return Records(history.fields.race[rows], rows[None], history.win_dividends[rows] / DIVIDEND_STAKE)
    paid = history.dividends[history.dividends["pool"] == pool]
    return _read(history, POOLS[pool], paid.assign(odds=paid["dividend"] / DIVIDEND_STAKE))


def preoff_odds(history: History, pool: str) -> Records:
    return _read(history, POOLS[pool], history.odds[history.odds["pool"] == pool])


def _read(history: History, pool: Pool, table: pd.DataFrame) -> Records:
    table = table[["race", "combination", "odds"]]
    plain = table["combination"].str.fullmatch("-".join([r"\d{1,9}"] * pool.picks))
    if not plain.all():
        spelt = table[~plain].assign(
            combination=lambda odd: [_spell_out(history, pool, *row) for row in odd.iloc[:, :2].to_numpy()]
        )
        table = pd.concat([table[plain], spelt.explode("combination")]).sort_values("race", kind="stable")
    unread = table["race"][table["combination"].isna() | table["odds"].isna()]
    table = table[~table["race"].isin(unread)]

    race = table["race"].to_numpy(np.int64)
    picks = pc.list_flatten(pc.split_pattern(pa.array(table["combination"], pa.large_string()), "-"))
    numbers = picks.cast(pa.int64()).to_numpy().reshape(-1, pool.picks).T
    rows = history.locate(race, numbers if pool.ordered else np.sort(numbers, axis=0))
    # Bets on a withdrawn runner are refunded, whatever the table says of them.
    started = (rows >= 0).all(axis=0)
    return Records(race[started], rows[:, started], table["odds"].to_numpy(np.float64)[started])


def _spell_out(history: History, pool: Pool, race: int, combination: str) -> list[str]:
    """The combinations meant by one with a letter in it."""
    parts = combination.split("-")
    named = [part for part in parts if part != _ANY_ORDER]
    if len(named) != pool.picks or not all(part.isdigit() or part == _ANY_HORSE for part in named):
        return []
    field = history.starters["number"].to_numpy()[history.fields.rows(np.array([race]))].tolist()
    others = [number for number in field if str(number) not in named]
    meant = set()
    for fill in map(iter, permutations(others, named.count(_ANY_HORSE))):
        numbers = [next(fill) if part == _ANY_HORSE else int(part) for part in named]
        meant |= set(permutations(numbers)) if _ANY_ORDER in parts else {tuple(numbers)}
    return [written(numbers) for numbers in sorted({canonical(pool, numbers) for numbers in meant})]
