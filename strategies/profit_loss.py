"""`profit-loss` splits each race's stake by the shares of a network that was trained to maximise profit."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gayau.backtest.race_card import RaceCard
from gayau.backtest.staking import round_stakes
from gayau.backtest.strategy import Strategy
from gayau.backtest.tickets.choice import Wanted
from gayau.data.tables import POOLS
from gayau.strategies.built_in import TicketStrategy


@dataclass(frozen=True)
class ProfitLoss(TicketStrategy):
    stake: float = Strategy.stake
    """The maximum stake on one race in each pool."""

    needs_shares: ClassVar[bool] = True
    only_pools: ClassVar[tuple[str, ...]] = tuple(POOLS)

    def wants(self, race: RaceCard) -> list[Wanted]:
        wanted = []
        for pool in self.pools:
            stakes, quotes = race.shares(pool) * self.stake, race.pool(pool)
            if (enough := stakes >= quotes.terms.step / 2).any():
                rounded = np.zeros(len(stakes))
                rounded[enough] = round_stakes(stakes[enough], self.stake, quotes.terms.step)
                wanted.append(Wanted.at_stakes(quotes, rounded))
        return wanted

    def why_no_bets(self) -> str:
        return "The network kept every race's stake: no bet's share of it came to half a unit."
