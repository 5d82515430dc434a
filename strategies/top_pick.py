"""`top-pick` backs the most probable combination in each pool."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

from gayau.backtest.bets import Bet
from gayau.backtest.race_card import RaceCard
from gayau.backtest.staking import Tickets
from gayau.backtest.strategy import Strategy
from gayau.backtest.tickets.choice import Choice
from gayau.backtest.tickets.leg_search import Aim
from gayau.backtest.tickets.leg_slip import flat_tickets
from gayau.backtest.tickets.slip import write_slip
from gayau.strategies.built_in import DEFAULT_TICKETS, split_pools

_TIED = 1 - 1e-12
"""Equal chances can differ in their last digits, having been added up in different orders."""


@dataclass(frozen=True)
class TopPick(Strategy):
    """Backs the most probable combination. Ties go to the lower numbers."""

    stake: float = Strategy.stake

    default_tickets: ClassVar[Tickets] = DEFAULT_TICKETS

    def on_race(self, race: RaceCard, bankroll: float) -> Iterable[Bet]:
        choices, (single, spanning) = [], split_pools(self.pools)
        for quotes in map(race.pool, single):
            if quotes.probability.size:
                best = quotes.probability >= quotes.probability.max() * _TIED
                choices.append(Choice.singles(quotes, best.argmax(keepdims=True), self.stake))
        slip = write_slip(race, choices)
        return slip + flat_tickets(race, spanning, Aim(self.stake, threshold=None)) if spanning else slip
