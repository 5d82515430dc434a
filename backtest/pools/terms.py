"""What a pool offers on the day, and what a stake does to its own price."""

from typing import NamedTuple, TypeVar

import numpy as np

Amount = TypeVar("Amount", float, np.ndarray)

UNDILUTED = 0.999
"""A stake that leaves this much of its price is paid all of it.

Dividends move in steps, so a smaller effect seldom changes an ordinary one. A larger effect is not rounded to
a step: the official dividend stands for a range, over which the rounding averages out.
"""


class Terms(NamedTuple):
    """One pool in one race or, where the figures are arrays, in many."""

    size: float | np.ndarray
    """What everyone else stakes. It is infinite where a stake does not move the price."""
    share: float | np.ndarray
    """The part of the pool that each winning combination takes."""
    rebate: float | np.ndarray
    """The part of a large enough loss that is given back."""
    rebate_least_loss: float
    least_odds: float | np.ndarray
    unit: float
    step: float
    """What one combination's stake is a multiple of: the unit or, with Flexi Bet, a cent."""

    def rebate_on(self, loss: Amount) -> Amount:
        """The rebate on what one ticket loses."""
        return (loss >= self.rebate_least_loss) * loss * self.rebate  # type: ignore[return-value]

    def kept(self, odds: Amount, stake: float | Amount) -> Amount:
        """The part of the odds that is left once a stake has joined both the pool and its combination."""
        added = stake / self.size
        return (1 + added) / (1 + added * odds / self.share)  # type: ignore[return-value]

    def price(self, odds: float | np.ndarray, stake: float | np.ndarray) -> np.ndarray:
        """The return on 1 of a winning stake, where the return without it is `odds`."""
        odds, stake = np.asarray(odds), np.asarray(stake)
        kept = self.kept(odds, stake)
        if kept.min(initial=1) > UNDILUTED and odds.shape == kept.shape:
            return odds
        # The least dividend holds only until the winnings would be all of everyone else's money.
        least = np.minimum(self.least_odds, 1 + self.size / np.maximum(stake, self.step))
        return np.where(kept > UNDILUTED, odds, np.minimum(np.maximum(odds * kept, least), odds))
