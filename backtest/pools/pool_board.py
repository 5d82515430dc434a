"""A pool's own odds from before the off.

They are no more final than the Win board is. What they add is their deviation from the odds that the Win
board of the same time implies, and a part of that deviation persists until the close.
"""

import math

import numpy as np

from gayau.backtest.pools.chances import Rows
from gayau.backtest.pools.price_model import Prior
from gayau.backtest.pools.records import Records
from gayau.data.checks.selection_bias import too_many_won
from gayau.data.fields import Fields
from gayau.support.errors import GayauError

_MAX_DEVIATION = 1.5
"""In logs. A judgement: odds over 4.5 times those implied come from a nearly empty pool."""


def persistence_prior(picks: int) -> Prior:
    """Return the prior for `PoolBoard.deviation`. That a third of it persists is a cautious judgement."""
    return Prior([(0, 0.03), (1 / 3, 0.25)], scatter=0.3 * math.sqrt(picks))


class PoolBoard:
    """Looks up the listed odds of combinations."""

    def __init__(self, fields: Fields, listed: Records) -> None:
        self.covers = np.bincount(listed.race, minlength=len(fields)) > 0
        self._base = 2 * fields.sizes.max()
        keys = self._keys_of(listed.rows)
        order = np.argsort(keys)
        self._keys, self._odds = keys[order], listed.odds[order]

    def odds(self, rows: Rows) -> np.ndarray:
        """Return each combination's odds, or NaN if it is not listed."""
        keys = self._keys_of(rows)
        at = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[at] == keys, self._odds[at], np.nan)

    def deviation(self, rows: Rows, implied: np.ndarray) -> list[np.ndarray]:
        """Return two predictors: whether a combination is listed, and the log of its odds over `implied`."""
        ratio = self.odds(rows) / implied
        return [ratio > 0, np.nan_to_num(np.log(ratio)).clip(-_MAX_DEVIATION, _MAX_DEVIATION)]

    def check_selection_bias(self, pool: str, winners: Rows) -> None:
        """Refuse odds that are listed mostly for the combinations that won, since they reveal the results."""
        won, expected = int((self.odds(winners) > 0).sum()), (1 / self._odds).sum()
        if too_many_won(won, expected):
            raise GayauError(
                f"The odds table gives {pool} results away: {won:,} of its {len(self._keys):,} "
                f"combinations won, where their odds imply at most {expected:,.0f}.\n"
                "Import the losers' odds too, or take the table back with 'gayau data undo'.",
                "inconsistent_data",
            )

    def _keys_of(self, rows: Rows) -> np.ndarray:
        """Encode each combination as one integer: its first starter's row, then the others' offsets."""
        keys = rows[0]
        for row in rows[1:]:
            keys = keys * self._base + row - rows[0]
        return keys
