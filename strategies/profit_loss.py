"""`profit-loss`: each race's stake, split as a network that was trained to make a profit splits it."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from gayau.backtest.bets import Bet
from gayau.backtest.events import RaceCard
from gayau.backtest.strategy import Strategy


@dataclass(frozen=True)
class ProfitLoss(Strategy):
    stake: float = Strategy.stake
    """The most for one race."""

    needs_shares: ClassVar[bool] = True
    only_pools: ClassVar[tuple[str, ...]] = ("win",)

    def on_race(self, race: RaceCard, bankroll: float) -> list[Bet]:
        unit = race.rules.unit
        units = int(self.stake / unit + 1e-9)
        wanted = race.share * units
        if not wanted.max() >= 0.5:
            return []
        # Each runner gets its nearest whole units. If that passes the stake, those rounded up most give way.
        whole = np.floor(wanted + 0.5)
        while whole.sum() > units:
            whole[np.where(whole > 0, whole - wanted, -np.inf).argmax()] -= 1
        backed = zip(race.numbers.tolist(), whole.tolist(), strict=True)
        return [Bet.win(number, count * unit) for number, count in backed if count]

    def why_no_bets(self) -> str:
        return "The network kept every race's stake: no runner's share of it came to half a unit."
