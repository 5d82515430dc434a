"""A pool's terms on the day: its size, payout and rebate, and how a stake dilutes its own price."""

from typing import NamedTuple, TypeVar

import numpy as np

from gayau.data.forecasts import Forecasts
from gayau.data.rules import Rules

Amount = TypeVar("Amount", float, np.ndarray)

UNDILUTED = 0.999
"""A stake whose dilution factor is above this is paid the whole price.

A judgement: dividends move in steps, so a smaller effect seldom changes an ordinary one. A larger effect is
not rounded to a step, because the official dividend stands for a range over which the rounding averages out.
"""


class Terms(NamedTuple):
    """The terms of one pool in one race or, where the fields are arrays, in many."""

    size: float | np.ndarray
    """What everyone else stakes. It is infinite where a stake does not move the price."""
    share: float | np.ndarray
    """The fraction of the pool that each winning combination takes."""
    rebate: float | np.ndarray
    """The fraction of a ticket's loss that is given back, if the loss reaches `rebate_threshold`."""
    rebate_threshold: float
    min_odds: float | np.ndarray
    """The minimum dividend, as a return on 1."""
    unit: float
    step: float
    """A combination's stake is a multiple of this: the unit or, with Flexi Bet, a cent."""

    @property
    def flexi(self) -> bool:
        return self.step < self.unit

    def rebate_on(self, loss: Amount) -> Amount:
        """Return the rebate on one ticket's loss."""
        return (loss >= self.rebate_threshold) * loss * self.rebate  # type: ignore[return-value]

    def dilution(self, odds: Amount, stake: float | Amount) -> Amount:
        """Return the factor on the odds once a stake has joined both the pool and its combination."""
        added = stake / self.size
        return (1 + added) / (1 + added * odds / self.share)  # type: ignore[return-value]

    def price(self, odds: float | np.ndarray, stake: float | np.ndarray) -> np.ndarray:
        """Return what a winning stake is paid on 1, where the pool would pay `odds` without that stake."""
        odds, stake = np.asarray(odds), np.asarray(stake)
        dilution = self.dilution(odds, stake)
        if dilution.min(initial=1) > UNDILUTED and odds.shape == dilution.shape:
            return odds
        # The minimum dividend holds only until the winnings would be all of everyone else's money.
        floor = np.minimum(self.min_odds, 1 + self.size / np.maximum(stake, self.step))
        return np.where(dilution > UNDILUTED, odds, np.minimum(np.maximum(odds * dilution, floor), odds))


class PoolSizes(NamedTuple):
    """A pool's size in each race. The rules' estimate stands in where no size is on record."""

    known: np.ndarray
    """The last size that was read by the time of the race's board."""
    final: np.ndarray


def pool_sizes(name: str, forecasts: Forecasts, rules: Rules) -> PoolSizes:
    """Look up a pool's sizes, which may be recorded under any pool that shares its money."""
    history, board = forecasts.history, forecasts.board
    pools = rules.all_pools
    estimate = pools[name].size.on(history.days).astype(float)
    sizes = PoolSizes(estimate, estimate.copy())
    fund = pools[name].shares or name
    merged = [other for other, its_rules in pools.items() if (its_rules.shares or other) == fund]
    readings = history.pool_sizes_at(merged, board.read_at)
    if readings.empty:
        return sizes
    readings = readings[readings["size"] > 0].sort_values(["read_at", "size"], na_position="first")
    race, read_at = readings["race"].to_numpy(), readings["read_at"].to_numpy()
    in_time = np.isnat(read_at) | (read_at <= board.read_at[race]) | ~board.preoff[race]
    for by_race, usable in ((sizes.known, readings[in_time]), (sizes.final, readings)):
        latest = usable.drop_duplicates("race", keep="last")
        by_race[latest["race"]] = latest["size"]
    return sizes
