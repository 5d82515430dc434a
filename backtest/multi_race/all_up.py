"""The All Up, which is no pool: each leg's return is staked on the next, in the single-race pools."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import product
from statistics import fmean

import numpy as np

from gayau.backtest.multi_race.parlay import Parlay
from gayau.backtest.multi_race.pool import LegPrices, MultiRacePool, Pools
from gayau.backtest.outcomes import LOST, OPEN, REFUNDED, WON
from gayau.backtest.pools.chances import Rows
from gayau.backtest.pools.combinations import Numbers
from gayau.backtest.pools.markets import shared_property
from gayau.backtest.pools.terms import Terms
from gayau.data.legs import Legs
from gayau.data.tables import POOLS, PoolShape


@dataclass(eq=False)
class _RunningParlay:
    """A parlay part of the way through its legs."""

    parlay: Parlay
    money: float
    legs: list[dict[int, tuple[str, float]]] = field(default_factory=list)
    """For each leg so far, the outcome and the return of each combination that has not lost."""

    @property
    def next_bets(self) -> list[tuple[str, Numbers]]:
        leg = len(self.legs)
        return [(self.parlay.pools[leg], numbers) for numbers in self.parlay.combinations[leg]]

    def settle_leg(self, results: list[tuple[str, float]]) -> None:
        self.legs.append({at: result for at, result in enumerate(results) if result[0] != LOST})
        self.money *= fmean(odds for _, odds in results)

    def pay(self) -> None:
        parlay, results = self.parlay, product(*(leg.values() for leg in self.legs))
        for bet, legs in zip(parlay.bets_among(list(map(list, self.legs))), results, strict=True):
            outcomes, odds = zip(*legs, strict=True)
            parlay.outcomes[bet] = outcome = next(word for word in (OPEN, WON, REFUNDED) if word in outcomes)
            won = round(parlay.exact_stake * math.prod(odds))
            parlay.payouts[bet] = won if outcome == WON else parlay.stake(bet)


class AllUp(MultiRacePool):
    def __init__(self, name: str, now: Pools, ahead: Callable[[], Pools], step: float) -> None:
        super().__init__(name, now, ahead, step)
        # Each leg's price is already after commission.
        self.commission = 0
        self.leg_pools = (self.rules.leg,) * len(self.leg_pools)

    def takes(self, legs: Legs, pools: Sequence[str]) -> bool:
        views = (self.view(race == legs[0]) for race in legs)
        offered = (view.pools[pool].open[race] for view, pool, race in zip(views, pools, legs, strict=True))
        return self._is_sound(legs) and all(offered)

    def terms(self, races: int | np.ndarray, closing: bool = False) -> Terms:
        """Return those of a leg's pool. The last leg's stake dilutes it as a bet at the whole odds would."""
        return self._now.pools[self.rules.leg].terms(races, closing)

    def leg_prices(
        self, leg: int, pool: str, race: np.ndarray, races: np.ndarray, rows: Rows, closing: bool = False
    ) -> LegPrices:
        probability, market, odds = self.view(leg == 0).pools[pool].prices(races, rows, closing)
        return LegPrices(market, probability[None], odds[None])

    @property
    def scatter(self) -> np.ndarray:
        """The scatter is NaN, since an All Up has no closing price of its own."""
        return np.full(len(self.history.races), np.nan)

    def rebate_rate(self, parlay: Parlay) -> float:
        """Return the least rate of the legs' pools."""
        return min(float(self._now.pools[pool].terms(parlay.race).rebate) for pool in parlay.pools)

    def settle(self, parlays: list[Parlay], given: bool, dilutes: bool) -> None:
        """Carry the money through the legs. All of it that rides on a combination dilutes that."""
        running = [_RunningParlay(parlay, parlay.total / 100) for parlay in parlays]
        for race in sorted({race for parlay in parlays for race in parlay.legs}):
            due = [each for each in running if race in each.parlay.legs and all(each.legs)]
            stakes: dict[tuple[str, Numbers], float] = defaultdict(float)
            for each in due:
                for bet in (bets := each.next_bets):
                    stakes[bet] += each.money / len(bets)
            results = {bet: self._result(race, *bet, stake * dilutes) for bet, stake in stakes.items()}
            for each in due:
                each.settle_leg([results[bet] for bet in each.next_bets])
        for each in running:
            if all(each.legs):
                each.pay()

    def _result(self, race: int, name: str, numbers: Numbers, stake: float) -> tuple[str, float]:
        """Return a leg's outcome and its return on 1. A refunded leg passes the money on as it is."""
        pool = self._now.pools[name]
        if not pool.can_settle(race, numbers):
            return OPEN, 1
        if odds := pool.combination(numbers).dividends.get(race):
            return WON, pool.price_paid(race, odds, stake)
        return (REFUNDED, 1) if pool.refunded[race] or not pool.is_running(race, numbers) else (LOST, 0)

    def _leg_shape(self, pool: str) -> PoolShape:
        return POOLS[pool]

    @shared_property
    def _past_openings(self) -> list[Legs]:
        usual = map(self._usual_legs, np.flatnonzero(self.history.sound).tolist())
        return [legs for legs in usual if legs and self.takes(legs, self.leg_pools)]
