"""How large a run's stakes were beside the volume that was matched at an exchange's starting price."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.backtest.pools.catalogue import pool_class
from gayau.backtest.statistics.interval import EffectiveSample
from gayau.data.history import History

BEARABLE = 0.25
"""A bet of up to this share of a runner's matched volume is assumed not to move its price."""
_LEAST_WITHIN = 0.8
"""The share of the money that must lie within that. Both are judgements: no data shows a bet's effect."""


@dataclass(frozen=True)
class Liquidity:
    """How a run's stakes compare with the matched volume."""

    bets: int
    """The bets whose volume is on record."""
    median_share: float
    """The median of a bet's stake over its runner's volume."""
    within: float
    """The share of all the money staked that lay within `BEARABLE` of the volume."""
    roi_within: float
    """The ROI had each stake been capped at that."""
    roi_within_low: float
    borne: bool
    """Whether a profit stands: most of the money lay within that, and proves one by itself."""

    @property
    def bearable(self) -> bool:
        """Whether most of the money lay within `BEARABLE` of the volume."""
        return self.within >= _LEAST_WITHIN


def liquidity(ledger: pd.DataFrame, history: History) -> Liquidity | None:
    """Compare the stakes with the matched volume, or return None if none is on record."""
    runner, stake = ledger["runner"].to_numpy(np.int64), ledger["stake"].to_numpy(float)
    pools, names = pd.factorize(ledger["pool"])
    volume = np.full(len(ledger), np.nan)
    for pool, name in enumerate(names):
        bets = (pools == pool) & (runner >= 0)
        volume[bets] = pool_class(name).matched_volume(history.starters)[runner[bets]]
    if not (known := ~np.isnan(volume)).any():
        return None
    scale = np.where(known, np.minimum(BEARABLE * volume / stake, 1), 1)
    capped = ledger.assign(**{column: ledger[column] * scale for column in ("stake", "payout", "rebate")})
    sample, within = EffectiveSample.of(capped), float(scale @ stake / stake.sum())
    low = sample.interval()[0].item()
    with np.errstate(divide="ignore"):
        median = float(np.median(stake[known] / volume[known]))
    return Liquidity(
        int(known.sum()), median, within, sample.roi.item(), low, within >= _LEAST_WITHIN and low > 0
    )
