"""Follow a jockey who has already won today, in the Place pool, unless the price is poor."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from gayau.api import Bet, RaceCard, RaceResult, Strategy


@dataclass
class HotJockey(Strategy):
    wins_today: int = 2
    least_value: float = -0.15

    def __post_init__(self) -> None:
        self.wins: Counter[tuple[object, str]] = Counter()

    def on_race(self, race: RaceCard, bankroll: float) -> Iterable[Bet]:
        place = race.pool("place")
        for runner, value in enumerate(place.value):
            if self.wins[race.date, race.jockey[runner]] >= self.wins_today and value > self.least_value:
                yield Bet.place(race.numbers[runner], self.stake)

    def on_result(self, result: RaceResult) -> None:
        for jockey in result.card.jockey[result.position == 1]:
            self.wins[result.card.date, jockey] += 1
