"""A pool's own odds from before the off.

They are no more final than the Win board is. What they add is how far they depart from what the Win board of
the same time implies for them, and a part of that departure lasts until the close.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.backtest.pools.chances import Rows
from gayau.backtest.pools.expectation import Prior
from gayau.backtest.pools.pool_history import PoolHistory
from gayau.data.checks.selection_bias import too_many_won
from gayau.support.errors import GayauError

_FURTHEST_DEPARTURE = 1.5


def lasting(picks: int) -> Prior:
    """Until earlier races say otherwise, a third of the departure lasts."""
    return Prior([(0, 0.03), (1 / 3, 0.25)], scatter=0.3 * math.sqrt(picks))


@dataclass(frozen=True, eq=False)
class PoolBoard:
    pool: PoolHistory
    covers: np.ndarray
    """For each race, whether it has any."""
    keys: np.ndarray
    odds: np.ndarray

    @classmethod
    def of(cls, pool: PoolHistory, table: pd.DataFrame) -> "PoolBoard | None":
        """From a table of `race`, `combination` and `odds`, if it lists any."""
        if table.empty:
            return None
        race, rows, odds = pool.read(table)
        if not len(race):
            return None
        keys = _keys(pool, rows)
        order = np.argsort(keys)
        board = cls(pool, np.bincount(race, minlength=len(pool.history.races)) > 0, keys[order], odds[order])
        board._refuse_hindsight()
        return board

    def quoted(self, rows: Rows) -> np.ndarray:
        """The combinations' odds, or NaN."""
        wanted = _keys(self.pool, rows)
        at = np.searchsorted(self.keys, wanted).clip(max=len(self.keys) - 1)
        return np.where(self.keys[at] == wanted, self.odds[at], np.nan)

    def departure(self, rows: Rows, implied: np.ndarray) -> list[np.ndarray]:
        """Whether each combination is listed, and the log of its odds over those implied."""
        ratio = self.quoted(rows) / implied
        return [ratio > 0, np.nan_to_num(np.log(ratio)).clip(-_FURTHEST_DEPARTURE, _FURTHEST_DEPARTURE)]

    def _refuse_hindsight(self) -> None:
        """Odds that are listed mostly for the combinations that won would give the results away."""
        won, expected = int((self.quoted(self.pool.dividends.rows) > 0).sum()), (1 / self.odds).sum()
        if too_many_won(won, expected):
            raise GayauError(
                f"The odds table gives {self.pool.name} results away: {won:,} of its {len(self.keys):,} "
                f"combinations won, where their odds imply at most {expected:,.0f}.\n"
                "Import the losers' odds too, or take the table back with 'gayau data undo'."
            )


def _keys(pool: PoolHistory, rows: Rows) -> np.ndarray:
    """A whole number for each combination: its first starter's row, then the others' offsets."""
    keys, span = rows[0], 2 * pool.history.fields.sizes.max()
    for row in rows[1:]:
        keys = keys * span + row - rows[0]
    return keys
