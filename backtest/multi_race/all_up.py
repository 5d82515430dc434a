"""The All Up, which is no pool: each leg's return is staked on the next, in the single-race pools."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from gayau.backtest.multi_race.parlay import Parlay
from gayau.backtest.multi_race.pool import LegPrices, MultiRacePool, Pools
from gayau.backtest.outcomes import OPEN, REFUNDED, WON
from gayau.backtest.pools.chances import Rows
from gayau.backtest.pools.markets import shared_property
from gayau.backtest.pools.terms import Terms
from gayau.data.legs import Legs
from gayau.data.tables import POOLS, PoolShape


class AllUp(MultiRacePool):
    def __init__(self, name: str, now: Pools, ahead: Callable[[], Pools], step: float) -> None:
        super().__init__(name, now, ahead, step)
        # The legs' own prices have allowed for it.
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
        return self._now.pools[self.rules.leg].scatter * math.sqrt(len(self.leg_pools))

    def rebate_rate(self, parlay: Parlay) -> float:
        """Return the least rate of the legs' pools."""
        return min(float(self._now.pools[pool].terms(parlay.race).rebate) for pool in parlay.pools)

    def settle(self, parlays: list[Parlay], given: bool, dilutes: bool) -> None:
        for parlay in parlays:
            self._settle(parlay, dilutes)

    def _settle(self, parlay: Parlay, dilutes: bool) -> None:
        """Carry the money through the legs. A refunded leg passes it on as it is."""
        chosen: list[list[int]] = []
        returns, refunds, pending = np.ones(1), np.ones(1, bool), np.zeros(1, bool)
        riding = parlay.total / 100
        for race, name, combinations in zip(parlay.legs, parlay.pools, parlay.combinations, strict=True):
            pool = self._now.pools[name]
            # For each combination that has not lost: its return on 1, and whether it is refunded or open.
            alive: dict[int, tuple[float, bool, bool]] = {}
            for at, numbers in enumerate(combinations):
                if not pool.can_settle(race, numbers):
                    alive[at] = 1, False, True
                elif odds := pool.combination(numbers).dividends.get(race):
                    stake = riding / len(combinations)
                    alive[at] = pool.price_paid(race, odds, stake) if dilutes else odds, False, False
                elif pool.refunded[race] or not pool.is_running(race, numbers):
                    alive[at] = 1, True, False
            if not alive:
                return
            chosen.append(list(alive))
            prices, refunded, unknown = map(np.array, zip(*alive.values(), strict=True))
            riding *= prices.sum() / len(combinations)
            returns = np.multiply.outer(returns, prices).ravel()
            refunds = np.logical_and.outer(refunds, refunded).ravel()
            pending = np.logical_or.outer(pending, unknown).ravel()
        for at, bet in enumerate(parlay.bets_among(chosen)):
            parlay.outcomes[bet] = OPEN if pending[at] else REFUNDED if refunds[at] else WON
            parlay.payouts[bet] = round(parlay.stake(bet) * returns.item(at))

    def _leg_shape(self, pool: str) -> PoolShape:
        return POOLS[pool]

    @shared_property
    def _past_openings(self) -> list[Legs]:
        usual = map(self._usual_legs, np.flatnonzero(self.history.sound).tolist())
        return [legs for legs in usual if legs and self.takes(legs, self.leg_pools)]
