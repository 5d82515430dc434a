"""`ev` backs every combination whose expected profit exceeds a threshold."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from gayau.backtest.pools.terms import UNDILUTED
from gayau.backtest.quotes import Quotes
from gayau.backtest.race_card import RaceCard
from gayau.backtest.strategy import Strategy
from gayau.backtest.tickets.choice import Wanted
from gayau.backtest.tickets.leg_search import Aim
from gayau.backtest.tickets.leg_slip import budget_within, flat_tickets
from gayau.strategies.built_in import TicketStrategy, split_pools
from gayau.support.errors import GayauError


@dataclass(frozen=True)
class ExpectedValue(TicketStrategy):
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

    def on_race(self, race: RaceCard, bankroll: float) -> Iterable[Any] | None:
        single, spanning = split_pools(self.pools)
        if not spanning:
            return super().on_race(race, bankroll)
        if self.staking != "flat":
            message = f"A ticket over several races has one stake, so staking cannot be {self.staking}."
            raise GayauError(message, "conflicting_arguments")
        aim = Aim(
            self.stake,
            self.threshold,
            budget=budget_within(bankroll, race.rules.unit),
            min_odds=self.min_odds,
            max_odds=self.max_odds,
        )
        return [*((single and super().on_race(race, bankroll)) or ()), *flat_tickets(race, spanning, aim)]

    def wants(self, race: RaceCard) -> list[Wanted]:
        offers = (race.pool(pool) for pool in split_pools(self.pools)[0])
        return [
            self._wanted(quotes, race.rules.stake_limit)
            for quotes in offers
            if quotes.best_value > self.threshold
        ]

    def _wanted(self, quotes: Quotes, stake_limit: float) -> Wanted:
        odds, terms, value = quotes.odds, quotes.terms, quotes.value
        stakes: float | np.ndarray = self.stake
        if self.staking != "flat":
            fraction = quotes.probability if self.staking == "proportional" else 1 / odds
            stakes = terms.step * np.round(self.stake * fraction / terms.step).clip(min=1)
        # Usually the stake is too small to dilute even the longest price.
        if not terms.dilution(odds.item(odds.argmax()), self.stake) > UNDILUTED:
            placed = np.minimum(stakes, stake_limit * terms.size)
            value = quotes.probability * terms.price(odds, placed) - 1
        gain = value - self.threshold
        if self.min_odds > 1 or self.max_odds < math.inf:
            gain[(odds < self.min_odds) | (odds > self.max_odds)] = -math.inf
        if self.staking == "flat":
            return Wanted(quotes, gain, self.stake)
        return Wanted.at_stakes(quotes, np.where(gain > 0, stakes, 0), gain)

    def why_no_bets(self) -> str:
        within = " within the limits on odds" if self.min_odds > 1 or self.max_odds < math.inf else ""
        return (
            f"Nothing{within} had an expected profit above {self.threshold:g} times its stake, the threshold."
        )
