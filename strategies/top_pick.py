"""`top-pick` backs the most probable combination in each pool."""

from collections.abc import Iterator
from dataclasses import dataclass

from gayau.backtest.bets import Bet
from gayau.backtest.race_card import RaceCard
from gayau.backtest.strategy import Strategy

_TIED = 1 - 1e-12
"""Equal chances can differ in their last digits, having been added up in different orders."""


@dataclass(frozen=True)
class TopPick(Strategy):
    """Backs the most probable combination. Ties go to the lower numbers."""

    stake: float = Strategy.stake

    def on_race(self, race: RaceCard, bankroll: float) -> Iterator[Bet]:
        for pool in self.pools:
            if pool == "win":
                yield Bet.win(race.numbers.item(race.probability.argmax()), self.stake)
            elif (quotes := race.pool(pool)).probability.size:
                best = quotes.probability >= quotes.probability.max() * _TIED
                yield from quotes.bets(int(best.argmax()), self.stake)
