"""`profit-loss`: each race's stake, split as a network that was trained to make a profit splits it."""

from dataclasses import dataclass
from typing import ClassVar

from gayau.backtest.bets import Bet
from gayau.backtest.card.events import RaceCard
from gayau.backtest.strategy import Strategy
from gayau.strategies.units import in_units


@dataclass(frozen=True)
class ProfitLoss(Strategy):
    stake: float = Strategy.stake
    """The most for one race."""

    default_odds: ClassVar[str] = "preoff"
    needs_shares: ClassVar[bool] = True
    only_pools: ClassVar[tuple[str, ...]] = ("win",)

    def on_race(self, race: RaceCard, bankroll: float) -> list[Bet]:
        wanted, unit = race.share * self.stake, race.rules.unit
        if not wanted.max() >= unit / 2:
            return []
        backed = zip(race.numbers.tolist(), in_units(wanted, self.stake, unit).tolist(), strict=True)
        return [Bet.win(number, stake) for number, stake in backed if stake]

    def why_no_bets(self) -> str:
        return "The network kept every race's stake: no runner's share of it came to half a unit."
