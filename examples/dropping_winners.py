"""Back last-start winners that are dropping in class."""

from collections.abc import Iterable

from gayau.api import Bet, RaceCard, Strategy


class DroppingWinners(Strategy):
    def on_race(self, race: RaceCard, bankroll: float) -> Iterable[Bet]:
        dropping = race.feature("weight_and_class_class_dropped") > 0
        for number in race.numbers[(race.past("position") == 1) & dropping]:
            yield Bet.win(number, self.stake)
