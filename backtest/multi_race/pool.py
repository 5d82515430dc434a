"""A pool over several races: when it opens, what it is expected to pay, and what it paid.

A combination's chance is the product of its legs', and so is its dividend but for the stake's own effect. A
regression on earlier dividends corrects each leg as in `pools.pool`. The first leg is priced as its own race
is, and the later ones from their cards alone.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from gayau.backtest.multi_race.parlay import Parlay
from gayau.backtest.multi_race.prizes import PrizeSettlement
from gayau.backtest.multi_race.results import Outcome, Placings, recorded_outcomes, unlisted_openings
from gayau.backtest.multi_race.selection import built_in_legs, leg_pool
from gayau.backtest.outcomes import OPEN, REFUNDED
from gayau.backtest.pools.chances import Rows
from gayau.backtest.pools.markets import Markets, Snapshot, shared_property
from gayau.backtest.pools.pool import MIN_CHANCE, PRIOR_WEIGHTS, Pool, rarity_and_edge
from gayau.backtest.pools.price_model import Predictors, PriceModel, Prior
from gayau.backtest.pools.terms import PoolSizes, Terms, pool_sizes
from gayau.data.legs import Legs, Meetings
from gayau.data.tables import ANY_LEG, DIVIDEND_STAKE, LEG_SHAPES, POOLS, PoolShape

_PRIOR = Prior([(0, 0.15), *PRIOR_WEIGHTS[1:], PRIOR_WEIGHTS[-1], (0, 0.1)], scatter=0.5)
"""For a constant, the rarity, its square, the first leg's edge, the later legs', and being a lesser prize.

The constant is freer than in a single race's pool, since jackpots raise it.
"""


class Pools(Protocol):
    """The single-race pools of a tote."""

    markets: Markets
    pools: dict[str, Pool]
    commission: float

    @property
    def has_forecast_ahead(self) -> np.ndarray: ...


class LegPrices(NamedTuple):
    """The prices of combinations in one leg. Multiplied together over the legs, they are those of bets."""

    market: np.ndarray
    """The chance of the main prize, by the Win board or else the line."""
    chance: np.ndarray
    """The forecast's chance of each of `MultiRacePool.prizes`, which run along the first axis."""
    odds: np.ndarray
    """What each prize would pay on 1 if it had the whole pool, and the stake did not dilute it."""


class MultiRacePool:
    """Methods take each combination's `race`, at whose off it is bet, and in a leg its `races` and `rows`."""

    def __init__(self, name: str, now: Pools, ahead: Callable[[], Pools], step: float) -> None:
        """`ahead` gives the pools as they are seen from an earlier race of their meeting."""
        self.name, self.commission, self.step = name, now.commission, step
        self.markets, self.history = now.markets, now.markets.history
        self.rules = now.markets.rules.multi_race[name]
        self.default_leg_pool = leg_pool(self.rules)
        """The pool of a leg whose text names none."""
        self.leg_pools = (self.default_leg_pool,) * built_in_legs(self.rules)
        """Those of the legs of the built-in strategies' tickets."""
        self.prizes = [index for index, prize in enumerate(self.rules.prizes) if prize.share]
        """The indices of the prizes that are always paid, and so are priced."""
        self.shares = np.array([self.rules.prizes[index].share for index in self.prizes], float)
        self.shared_fits: dict[Any, Any] = now.markets.shared_fits.setdefault((MultiRacePool, name), {})
        self._now, self._ahead = now, ahead

    # When it opens

    @cached_property
    def openings(self) -> dict[int, Legs]:
        """The legs of the pool that opens with each race."""
        past = (
            legs for legs in self._past_openings if self.history.was_run[legs[0]] and self._is_sound(legs)
        )
        return {legs[0]: legs for legs in past} | self.coming_openings

    @cached_property
    def coming_openings(self) -> dict[int, Legs]:
        """The `openings` of races that are yet to be run: those that are stated, or else the usual ones."""
        if (stated := self.markets.forecasts.stated_legs.get(self.name)) is None:
            coming = np.flatnonzero(~self.history.was_run & (self.history.fields.sizes > 0))
            stated = list(filter(None, map(self._usual_legs, coming.tolist())))
        return {legs[0]: legs for legs in stated}

    @cached_property
    def open(self) -> np.ndarray:
        """Whether the pool opens with each race."""
        return np.isin(np.arange(len(self.history.races)), list(self.openings))

    @property
    def lacks_dividends(self) -> np.ndarray:
        """Whether each race is on a day when the pool never opens."""
        return ~np.isin(self.history.days, self.history.days[self.open])

    def takes(self, legs: Legs, pools: Sequence[str]) -> bool:
        """Return whether a bet on these legs can be struck."""
        return self.openings.get(legs[0]) == legs

    def is_priced(self, legs: Legs) -> bool:
        """Return whether the later legs have forecasts, and enough runners."""
        sizes, picks = self._ahead().markets.history.fields.sizes, POOLS[self.leg_pools[0]].picks
        return all(self._now.has_forecast_ahead[race] and sizes[race] > picks for race in legs[1:])

    def view(self, first: bool) -> Pools:
        """Return the pools by which a leg is priced, and in whose history its rows are."""
        return self._now if first else self._ahead()

    @property
    def meetings(self) -> Meetings:
        return self.markets.meetings

    def _usual_legs(self, race: int) -> Legs | None:
        return self.meetings.usual_legs(race, self.rules, len(self.leg_pools))

    def _is_sound(self, legs: Legs) -> bool:
        """Return whether the later legs' data can be trusted. A void race's can."""
        return all(self._trusted[race] for race in legs[1:])

    @shared_property
    def _trusted(self) -> list[bool]:
        return (self.history.sound | ~self.history.was_run).tolist()

    @shared_property
    def _past_openings(self) -> list[Legs]:
        recorded = list(self._outcomes)
        return recorded + unlisted_openings(self.history, self.rules, recorded, self.meetings)

    # What it paid

    def settle(self, parlays: list[Parlay], given: bool, dilutes: bool) -> None:
        """Settle parlays that were struck together. If they were `given`, the store may not say how."""
        for legs in {parlay.legs for parlay in parlays}:
            self._settle([parlay for parlay in parlays if parlay.legs == legs], given, dilutes)

    def _settle(self, parlays: list[Parlay], given: bool, dilutes: bool) -> None:
        legs, win = parlays[0].legs, self._now.pools["win"]
        outcome = self._outcomes.get(legs)
        if outcome and outcome.dividends:
            terms = self.terms(legs[0], closing=True) if dilutes else None
            PrizeSettlement(parlays, outcome, self.rules.prizes, self._placings, win).pay(terms)
            # A real ticket on a dead-heater waits for a main dividend that its source left out.
            for parlay in parlays if given else ():
                parlay.outcomes |= {bet: OPEN for bet, prize in parlay.unrecorded.items() if not prize}
        elif outcome or win.refunded[list(legs)].all():
            for parlay in parlays:
                parlay.outcomes = dict.fromkeys(range(parlay.count), REFUNDED)
                parlay.payouts = {bet: parlay.stake(bet) for bet in parlay.outcomes}
        elif given:
            for parlay in parlays:
                parlay.outcomes = dict.fromkeys(range(parlay.count), OPEN)
        else:
            PrizeSettlement(parlays, Outcome(), self.rules.prizes, self._placings, win).pay(None)

    def rebate_rate(self, parlay: Parlay) -> float:
        return float(self.terms(parlay.race).rebate)

    @shared_property
    def _outcomes(self) -> dict[Legs, Outcome]:
        return recorded_outcomes(self.history, self.name, self.rules, self.meetings, self._placings)

    @shared_property
    def _placings(self) -> Placings:
        return Placings(self.history)

    # What it is expected to pay

    def terms(self, races: int | np.ndarray, closing: bool = False) -> Terms:
        """Return the terms of the pools that open with these races. The `share` is that of all the prizes."""
        sizes, rules = self._sizes.final if closing else self._sizes.known, self.markets.rules
        paid_out, rebate = (values[races] for values in self._paid_out_and_rebate)
        min_odds = self.rules.least_dividend / DIVIDEND_STAKE
        return Terms(sizes[races], paid_out, rebate, rules.rebate_least_loss, min_odds, rules.unit, self.step)

    def leg_prices(
        self, leg: int, pool: str, race: np.ndarray, races: np.ndarray, rows: Rows, closing: bool = False
    ) -> LegPrices:
        """Price combinations in one leg as a bettor saw them or, with `closing`, at its final odds."""
        markets = self.view(leg == 0).markets
        snapshot = markets.closing if closing else markets.line
        shown = markets.board if not closing and markets.has_board[races].any() else snapshot
        chances, odds = zip(
            *(self._prize_prices(prize, leg, snapshot, race, races, rows, closing) for prize in self.prizes),
            strict=True,
        )
        market = shown.market.of(LEG_SHAPES[self.rules.leg], rows)
        return LegPrices(market, np.array(chances), np.array(odds))

    def returns(self, odds: np.ndarray, terms: Terms, stake: np.ndarray | float) -> np.ndarray:
        """Return what each prize pays on 1, from the product of the legs' `odds`, once a stake dilutes it.

        A prize that ignores a leg is diluted by a whole ticket. It is taken to fare as the main prize does,
        which errs against the bettor.
        """
        crowded = odds[self._diluted_as]
        # A lone ticket can win no more than the pool.
        bearable = np.minimum(crowded, terms.size * terms.share / terms.unit)
        shares = self.shares.reshape(-1, *[1] * (odds.ndim - 1))
        paid = odds * (bearable * terms.dilution(bearable, stake) / crowded) * shares
        return paid - (paid - 1).clip(min=0) * self.commission if self.commission else paid

    def winners_together(self, pool: str, total: np.ndarray, squares: np.ndarray) -> np.ndarray:
        """Return how many of a leg's combinations win when one does, from the sums of their chances.

        That is E[n * n] / E[n]. The formula is exact for one combination and for a whole field.
        """
        shape = self._leg_shape(pool)
        winners = math.comb(shape.places, shape.picks)
        if winners == 1:
            return np.ones(total.shape)
        own = squares / np.maximum(total, MIN_CHANCE)
        return np.clip(1 + (winners - 1) * (total - own) / (winners - own), 1, winners)

    @property
    def scatter(self) -> np.ndarray:
        """For each race, the standard deviation of a log dividend about the one that is expected."""
        return self._price_model.scatter

    def _leg_shape(self, pool: str) -> PoolShape:
        return LEG_SHAPES[self.rules.leg]

    def _prize_prices(
        self,
        prize: int,
        leg: int,
        snapshot: Snapshot,
        race: np.ndarray,
        races: np.ndarray,
        rows: Rows,
        closing: bool,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the chance of doing what a prize asks in one leg, and that leg's part of its odds."""
        kind, forecast = self.rules.prizes[prize].wins[leg], snapshot.forecast
        shape, model = LEG_SHAPES[kind], self._closing_model if closing else self._price_model
        if kind == ANY_LEG:
            return np.ones(rows[0].shape), np.ones(rows[0].shape)
        if kind != "first_two":
            chance = forecast.of(shape, rows) - (forecast.win[rows[0]] if shape.first > 1 else 0)
            return chance.clip(min=0), model.predict(
                race, self._predictors(prize, leg, snapshot, race, races, rows)
            )
        # The money on both of the first two shares the prize, so the odds are a mean over who else is placed.
        rivals, real = forecast.fields.padded(np.broadcast_to(races, rows[0].shape).ravel())
        own = np.broadcast_to(rows[0].reshape(-1, 1), rivals.shape)
        race, races = (np.broadcast_to(each, rows[0].shape).reshape(-1, 1) for each in (race, races))
        pair = [own, np.where(real, rivals, own)]
        together = np.where(pair[1] != own, forecast.of(POOLS["quinella"], pair), 0)
        odds = model.predict(race, self._predictors(prize, leg, snapshot, race, races, pair))
        chance = np.maximum(together.sum(axis=1), MIN_CHANCE)
        return chance.reshape(rows[0].shape), ((together * odds).sum(axis=1) / chance).reshape(rows[0].shape)

    def _predictors(
        self, prize: int, leg: int, snapshot: Snapshot, race: np.ndarray, races: np.ndarray, winners: Rows
    ) -> Predictors:
        """Return one leg's part of the regression, given the runners whose backers share the prize."""
        sizes, shape = snapshot.forecast.fields.sizes[races], POOLS[self.leg_pools[leg]]
        if len(winners) > shape.picks:
            probability, market = (
                np.sum([each.win[rows] for rows in winners], axis=0)
                for each in (snapshot.forecast, snapshot.market)
            )
            uniform = len(winners) / sizes
        else:
            probability, market = (each.of(shape, winners) for each in (snapshot.forecast, snapshot.market))
            uniform = math.prod((pick + 1) / np.maximum(sizes - pick, 1) for pick in range(shape.picks))
        fair = 1 / np.maximum(market, MIN_CHANCE)
        rarity, edge = rarity_and_edge(uniform, probability, fair)
        if leg:
            return Predictors(fair, [0, rarity, rarity**2, 0, edge, 0])
        return Predictors(self.terms(race).share * fair, [1, rarity, rarity**2, edge, 0, float(prize > 0)])

    @shared_property
    def _price_model(self) -> PriceModel:
        return self._fit(closing=False)

    @shared_property
    def _closing_model(self) -> PriceModel:
        return self._fit(closing=True)

    def _fit(self, closing: bool) -> PriceModel:
        parts = []
        for prize, share in zip(self.prizes, self.shares, strict=True):
            legs, numbers, paid = self._training_dividends[prize]
            baseline, predictors = np.full(len(paid), share), np.zeros((len(_PRIOR.weights), len(paid)))
            for leg, winners in numbers.items():
                markets = self.view(leg == 0).markets
                rows = markets.history.locate(legs[leg], winners)
                snapshot = markets.closing if closing else markets.line
                part = self._predictors(prize, leg, snapshot, legs[0], legs[leg], rows)
                baseline *= part.baseline
                predictors += np.broadcast_arrays(*part.values)
            parts.append((legs[0], paid, baseline, predictors))
        race, price, baseline, predictors = (
            np.concatenate(each, axis=-1) for each in zip(*parts, strict=True)
        )
        order = np.argsort(race, kind="stable")
        observed = Predictors(baseline[order], list(predictors[:, order]))
        return PriceModel(self.markets.fit_step, race[order], observed, price[order], _PRIOR)

    @shared_property
    def _training_dividends(self) -> dict[int, tuple[np.ndarray, dict[int, np.ndarray], np.ndarray]]:
        """For each prize: the legs, each leg's winners by number, and the odds. Dead heats are left out."""
        usable = (self.history.sound & self._now.has_forecast_ahead).tolist()
        training = {}
        for index in self.prizes:
            kinds = {leg: kind for leg, kind in enumerate(self.rules.prizes[index].wins) if kind != ANY_LEG}
            sizes = [LEG_SHAPES[kind].depth for kind in kinds.values()]
            found = []
            for legs, outcome in self._outcomes.items():
                for prize, paid, odds in outcome.dividends:
                    if prize == index and odds > 0 and all(usable[race] for race in legs):
                        winners = [self._placings.winners(legs[leg], kind) for leg, kind in kinds.items()]
                        if all(
                            won
                            and (its := paid[leg])
                            and len(won.runners) == size
                            and won.runners <= its.runners
                            for leg, won, size in zip(kinds, winners, sizes, strict=True)
                        ):
                            found.append((legs, [sorted(won.runners) for won in winners if won], odds))
            numbers = {
                leg: np.array([each[1][at] for each in found], np.int64).reshape(-1, size).T
                for at, (leg, size) in enumerate(zip(kinds, sizes, strict=True))
            }
            races = np.array([each[0] for each in found], np.int64).reshape(-1, self.rules.legs).T
            training[index] = races, numbers, np.array([each[2] for each in found], float)
        return training

    @cached_property
    def _diluted_as(self) -> list[int]:
        return [0 if ANY_LEG in self.rules.prizes[index].wins else at for at, index in enumerate(self.prizes)]

    @cached_property
    def _sizes(self) -> PoolSizes:
        return pool_sizes(self.name, self.markets.forecasts, self.markets.rules)

    @shared_property
    def _paid_out_and_rebate(self) -> list[np.ndarray]:
        return [each.on(self.history.days).astype(float) for each in (self.rules.paid_out, self.rules.rebate)]
