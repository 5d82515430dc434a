"""The peer's ValueBet, as a user would write it."""

from collections.abc import Iterable

from gayau.api import Bet, RaceCard, Strategy


class ValueBet(Strategy):
    def on_race(self, race: RaceCard, bankroll: float) -> Iterable[Bet]:
        returns = race.probability * race.odds
        best = returns.argmax()
        if returns[best] > 1.05:
            yield Bet.win(race.numbers[best], stake=10)
