"""`ev`: every combination whose expected profit exceeds a threshold."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gayau.backtest.bets import BetBatch, BetBatches
from gayau.backtest.card.events import RaceCard
from gayau.backtest.card.quotes import Quotes
from gayau.backtest.pools.terms import UNDILUTED
from gayau.backtest.strategy import Strategy
from gayau.support.errors import GayauError


@dataclass(frozen=True)
class ExpectedValue(Strategy):
    threshold: float = 0.05
    """The expected profit on 1, after the stake's own effect on the price, that a bet must exceed."""
    min_odds: float = 1
    max_odds: float = math.inf
    staking: Literal["flat", "proportional", "fixed-return"] = "flat"
    """`stake` on each bet; `stake` times its probability; or what returns `stake` if it wins."""
    stake: float = Strategy.stake

    def __post_init__(self) -> None:
        if self.min_odds > self.max_odds:
            raise GayauError(f"min_odds is {self.min_odds:g}, above max_odds. Swap them.")

    def on_race(self, race: RaceCard, bankroll: float) -> BetBatches | None:
        batches = []
        for pool in self.pools:
            quotes = race.pool(pool)
            if quotes.best_value > self.threshold and (batch := self._batch(quotes)):
                batches.append(batch)
        return BetBatches(batches) if batches else None

    def _batch(self, quotes: Quotes) -> BetBatch | None:
        (chosen,) = (quotes.value > self.threshold).nonzero()
        odds, terms = quotes.odds[chosen], quotes.terms
        longest = odds.item(odds.argmax()) if chosen.size else math.inf
        if longest > self.max_odds or self.min_odds > 1:
            within = (odds >= self.min_odds) & (odds <= self.max_odds)
            chosen, odds = chosen[within], odds[within]
        if not chosen.size:
            return None
        if self.staking == "flat" and terms.kept(longest, self.stake) > UNDILUTED:
            return quotes.batch(chosen, self.stake)
        probability, stakes = quotes.probability[chosen], np.full(len(chosen), self.stake)
        if self.staking != "flat":
            part = probability if self.staking == "proportional" else 1 / odds
            stakes = terms.step * np.round(self.stake * part / terms.step).clip(min=1)
        worth = probability * terms.price(odds, stakes) > 1 + self.threshold
        return quotes.batch(chosen[worth], stakes[worth]) if worth.any() else None

    def why_no_bets(self) -> str:
        within = " within the limits on odds" if self.min_odds > 1 or self.max_odds < math.inf else ""
        return (
            f"Nothing{within} had an expected profit above {self.threshold:g} times its stake, the threshold."
        )
