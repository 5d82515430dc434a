"""What the tables record of a pool: its dividends, and any pre-off odds."""

from collections.abc import Callable
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd

from gayau.backtest.pools import combinations
from gayau.backtest.pools.combinations import canonical, written
from gayau.data.history import History
from gayau.data.tables import Pool

_ANY_HORSE, _ANY_ORDER = "F", "M"


class Records(NamedTuple):
    """One entry a combination, in race order."""

    race: np.ndarray
    rows: np.ndarray
    """One column of starters an entry."""
    odds: np.ndarray
    """The return on 1."""

    @classmethod
    def of_starters(cls, history: History, returns: np.ndarray) -> "Records":
        """From what a bet of 1 on each starter returned."""
        rows = np.flatnonzero(returns > 0)
        return cls(history.fields.race[rows], rows[None], returns[rows])


def read(
    history: History, pool: Pool, table: pd.DataFrame, locate: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> Records:
    """A table of `race`, `combination` and `odds`. A race whose rows cannot all be read has none."""
    table = table[["race", "combination", "odds"]]
    plain = table["combination"].str.fullmatch("-".join([r"\d{1,9}"] * pool.picks))
    if not plain.all():
        spelt = table[~plain].assign(
            combination=lambda odd: [_spell_out(history, pool, *row) for row in odd.iloc[:, :2].to_numpy()]
        )
        table = pd.concat([table[plain], spelt.explode("combination")]).sort_values("race", kind="stable")
    unread = table["race"][table["combination"].isna() | table["odds"].isna()]
    table = table[~table["race"].isin(unread)]

    race, numbers = table["race"].to_numpy(np.int64), combinations.read(table["combination"], pool.picks)
    rows = locate(race, numbers if pool.ordered else np.sort(numbers, axis=0))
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
