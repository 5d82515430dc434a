"""`profit-loss` splits each race's stake by the shares of a network that was trained to maximise profit."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from gayau.backtest.bets import Bet
from gayau.backtest.race_card import RaceCard
from gayau.backtest.staking import round_stakes
from gayau.backtest.strategy import Strategy


@dataclass(frozen=True)
class ProfitLoss(Strategy):
    stake: float = Strategy.stake
    """The maximum stake on one race in each pool."""

    needs_shares: ClassVar[bool] = True

    def on_race(self, race: RaceCard, bankroll: float) -> Iterator[Bet]:
        for pool in self.pools:
            wanted, quotes = race.shares(pool) * self.stake, race.pool(pool)
            (chosen,) = (wanted >= quotes.terms.step / 2).nonzero()
            if chosen.size:
                stakes = round_stakes(wanted[chosen], self.stake, quotes.terms.step)
                yield from quotes.bets(chosen[stakes > 0], stakes[stakes > 0])

    def why_no_bets(self) -> str:
        return "The network kept every race's stake: no bet's share of it came to half a unit."
