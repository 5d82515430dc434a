"""In Happy Valley sprints, bank the top pick in the Quinella with the runners drawn next to the rail."""

from collections.abc import Iterable
from dataclasses import dataclass

from gayau.api import Bet, RaceCard, Strategy


@dataclass
class InsideBanker(Strategy):
    widest_draw: int = 3
    longest_distance: int = 1200

    def on_race(self, race: RaceCard, bankroll: float) -> Iterable[Bet]:
        if race.venue == "HV" and race.distance <= self.longest_distance:
            banker = race.numbers[race.probability.argmax()]
            yield from Bet.banker("quinella", banker, race.numbers[race.draw <= self.widest_draw], self.stake)
