"""What the tables record of a pool: its dividends, its refunds and its own pre-off odds."""

from collections.abc import Callable
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd

from gayau.backtest.pools.combinations import canonical, format_combination, parse_combinations
from gayau.data import soundness
from gayau.data.history import History
from gayau.data.tables import REFUND, VOID, PoolShape

_ANY_HORSE, _ANY_ORDER = "F", "M"
_PARTIAL_RESULT = 4
"""Just after a race, a result page may list only the first four, without odds."""


class Records(NamedTuple):
    """Combinations and their prices, in race order."""

    race: np.ndarray
    rows: np.ndarray
    """The starters of each combination, as `[picks, combinations]`."""
    odds: np.ndarray
    """The return on 1."""

    @classmethod
    def of_starters(cls, history: History, returns: np.ndarray) -> "Records":
        """Make records of the starters that paid, from the return on 1 of every starter."""
        rows = np.flatnonzero(returns > 0)
        return cls(history.fields.race[rows], rows[None], returns[rows])

    def where(self, mask: np.ndarray) -> "Records":
        return Records(self.race[mask], self.rows[:, mask], self.odds[mask])


def parse_records(
    history: History,
    shape: PoolShape,
    table: pd.DataFrame,
    locate: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> Records:
    """Parse a table of `race`, `combination` and `odds`. A race with any unreadable row is left out."""
    table = table[["race", "combination", "odds"]]
    numeric = table["combination"].str.fullmatch("-".join([r"\d{1,9}"] * shape.picks))
    if not numeric.all():
        lettered = table[~numeric]
        expanded = [_expand(history, shape, row.race, row.combination) for row in lettered.itertuples()]
        table = pd.concat([table[numeric], lettered.assign(combination=expanded).explode("combination")])
        table = table.sort_values("race", kind="stable")
    unreadable = table["race"][table["combination"].isna() | table["odds"].isna()]
    table = table[~table["race"].isin(unreadable)]

    race, numbers = table["race"].to_numpy(np.int64), parse_combinations(table["combination"], shape.picks)
    rows = locate(race, numbers if shape.ordered else np.sort(numbers, axis=0))
    # Bets on a withdrawn runner are refunded, whatever the table says of them.
    return Records(race, rows, table["odds"].to_numpy(np.float64)).where(rows.min(axis=0) >= 0)


def lists_whole_field(history: History) -> np.ndarray:
    """Return whether each race's result lists every starter, so that any other number did not run."""
    state, sizes = history.races["state"].to_numpy(), history.fields.sizes
    partial = (state == soundness.INCOMPLETE) | ((state == soundness.UNPRICED) & (sizes <= _PARTIAL_RESULT))
    return history.was_run & ~partial


def refunded_races(history: History, pool: str, paid: np.ndarray, min_starters: int) -> np.ndarray:
    """Return whether a pool's stakes were all refunded in each race. `paid` marks those with a dividend.

    The pool's own rows among the dividends decide. Without any, it is refunded if the race was void or had
    too few starters. Some totes carry on with fewer starters than they open with, so any field as large as
    one that has paid is enough.
    """
    dividends, withdrawn, sizes = history.dividends, history.withdrawn, history.fields.sizes

    def has_any(table: pd.DataFrame, mask: pd.Series) -> np.ndarray:
        return np.bincount(table["race"][mask], minlength=len(sizes)) > 0

    own, refund = dividends["pool"] == pool, dividends["combination"] == REFUND
    void = has_any(dividends, refund & (dividends["pool"] == "win"))
    void |= has_any(withdrawn, withdrawn["status"] == VOID) & ~history.was_run
    whole_field = lists_whole_field(history)
    too_few = whole_field & (sizes < sizes[whole_field & paid].min(initial=min_starters))
    return np.where(has_any(dividends, own), has_any(dividends, own & refund), void | too_few)


def _expand(history: History, shape: PoolShape, race: int, combination: str) -> list[str]:
    """List the combinations that one with `F` (any horse) or `M` (any order) stands for."""
    parts = combination.split("-")
    named = [part for part in parts if part != _ANY_ORDER]
    if len(named) != shape.picks or not all(part.isdigit() or part == _ANY_HORSE for part in named):
        return []
    field = history.starters["number"].to_numpy()[history.fields.rows(np.array([race]))].tolist()
    others = [number for number in field if str(number) not in named]
    covered = set()
    for fill in map(iter, permutations(others, named.count(_ANY_HORSE))):
        numbers = [next(fill) if part == _ANY_HORSE else int(part) for part in named]
        covered |= set(permutations(numbers)) if _ANY_ORDER in parts else {tuple(numbers)}
    return list(map(format_combination, sorted({canonical(shape, numbers) for numbers in covered})))
