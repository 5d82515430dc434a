"""Back every runner at short odds: gayau backtest --strategy short_prices.py --set longest=2.5"""

from collections.abc import Iterable
from dataclasses import dataclass

from gayau.api import Bet, RaceCard, Strategy


@dataclass
class ShortPrices(Strategy):
    longest: float = 3.0

    def on_race(self, race: RaceCard, bankroll: float) -> Iterable[Bet]:
        for number in race.numbers[race.odds <= self.longest]:
            yield Bet.win(number, self.stake)
