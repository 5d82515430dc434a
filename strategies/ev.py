"""`ev` backs every combination whose expected profit exceeds a threshold."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gayau.backtest.bets import Bet, BetBatch
from gayau.backtest.pools.terms import UNDILUTED
from gayau.backtest.quotes import Quotes
from gayau.backtest.race_card import RaceCard
from gayau.backtest.strategy import Strategy
from gayau.support.errors import GayauError


@dataclass(frozen=True)
class ExpectedValue(Strategy):
    threshold: float = 0.05
    """The expected profit on 1, after the stake's own effect on the price, that a bet must exceed."""
    min_odds: float = 1
    max_odds: float = math.inf
    staking: Literal["flat", "proportional", "fixed-return"] = "flat"
    """Each bet is `stake`, `stake` times its probability, or the amount that returns `stake` if it wins."""
    stake: float = Strategy.stake

    def __post_init__(self) -> None:
        if self.min_odds > self.max_odds:
            raise GayauError(
                f"min_odds is {self.min_odds:g}, above max_odds. Swap them.", "conflicting_arguments"
            )

    def on_race(self, race: RaceCard, bankroll: float) -> list[Bet | BetBatch] | None:  # type: ignore[override]
        bets: list[Bet | BetBatch] = []
        for pool in self.pools:
            quotes = race.pool(pool)
            if quotes.best_value > self.threshold:
                chosen, stakes = self._choose(quotes)
                if quotes.terms.step < quotes.terms.unit:
                    # With --flexi, the account gathers the bets that are under the unit into tickets.
                    bets += quotes.bets(chosen, stakes)
                elif chosen.size:
                    bets.append(quotes.batch(chosen, stakes))
        return bets or None

    def _choose(self, quotes: Quotes) -> tuple[np.ndarray, np.ndarray | float]:
        """Return the indices of the combinations to back, and their stakes."""
        (chosen,) = (quotes.value > self.threshold).nonzero()
        odds, terms = quotes.odds[chosen], quotes.terms
        if self.min_odds > 1 or self.max_odds < math.inf:
            within = (odds >= self.min_odds) & (odds <= self.max_odds)
            chosen, odds = chosen[within], odds[within]
        if not chosen.size:
            return chosen, self.stake
        # A shortcut for the usual case: the stake is too small to dilute even the longest price.
        if self.staking == "flat" and terms.dilution(odds.item(odds.argmax()), self.stake) > UNDILUTED:
            return chosen, self.stake
        probability, stakes = quotes.probability[chosen], np.full(len(chosen), self.stake)
        if self.staking != "flat":
            fraction = probability if self.staking == "proportional" else 1 / odds
            stakes = terms.step * np.round(self.stake * fraction / terms.step).clip(min=1)
        has_value = probability * terms.price(odds, stakes) > 1 + self.threshold
        return chosen[has_value], stakes[has_value]

    def why_no_bets(self) -> str:
        within = " within the limits on odds" if self.min_odds > 1 or self.max_odds < math.inf else ""
        return (
            f"Nothing{within} had an expected profit above {self.threshold:g} times its stake, the threshold."
        )
