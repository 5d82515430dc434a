"""The best few tickets in a pool over several races, found without listing its combinations.

With the other legs' selections fixed, each combination of one leg has a gain of its own, and the single-race
search finds the best selection. So the legs are improved in turn, for many openings of the pool at once.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from gayau.backtest.multi_race.pool import MultiRacePool
from gayau.backtest.pools.combinations import Layout, Numbers
from gayau.backtest.pools.selection import Selection
from gayau.backtest.pools.terms import Terms
from gayau.backtest.staking import Tickets
from gayau.backtest.tickets.search import BARRED, candidates, first_best
from gayau.data.legs import Legs
from gayau.data.tables import POOLS

_SWEEPS = 3
"""How often the legs are each improved in turn. In Hong Kong a fourth time adds under 1%."""
MOST_COMBINATIONS = 5000
"""On all of one opening's tickets. It is a limit on the size of the ledger."""
_LEAST_COST_STEP, _COST_ELASTICITY = 1.05, 0.25
"""A combination's cost is raised by these until few enough are worth it. They are a judgement."""
_TINY = 1e-300


@dataclass(frozen=True)
class Aim:
    """What a strategy wants in a pool over several races."""

    stake: float
    """The stake on each combination."""
    threshold: float | None
    """The expected profit on 1 that a combination must exceed, or None for the most probable one alone."""
    funds: float = math.inf
    """If finite, a return counts only as much as it adds to the log of these."""
    budget: float = math.inf
    """The most that the tickets may cost at the least stake."""
    min_odds: float = 1
    max_odds: float = math.inf


class Candidate(NamedTuple):
    """A ticket that the search found, before it is staked."""

    legs: tuple[Selection, ...]
    size: int
    """The number of its combinations."""
    gain: float
    """The sum over its combinations of their expected profit on 1, less the threshold."""
    expected_return: float
    """On a stake of 1 on each combination, were that not to dilute them."""
    odds: float
    """The odds of a plain bet with the same expected return and variance."""


@dataclass(frozen=True, eq=False)
class _Leg:
    """One leg of many openings, as `[prizes, openings, combinations]`. Small fields are padded."""

    pool: str
    layout: Layout
    numbers: np.ndarray
    real: np.ndarray
    chance: np.ndarray
    odds: np.ndarray

    def take(self, rows: np.ndarray) -> "_Leg":
        arrays = self.numbers[rows], self.real[rows], self.chance[:, rows], self.odds[:, rows]
        return _Leg(self.pool, self.layout, *arrays)

    def combinations(self, rows: np.ndarray | int, chosen: np.ndarray) -> Iterator[Numbers]:
        return zip(*self.numbers[rows, self.layout.slots[:, chosen]].tolist(), strict=True)

    def selections(self, mask: np.ndarray) -> list[Selection]:
        """Return the selection of each opening's row of the mask."""
        held = self.combinations(*mask.nonzero())
        return [_holding(self.pool, tuple(islice(held, size))) for size in mask.sum(axis=1).tolist()]


_holding = lru_cache(maxsize=2**14)(Selection.holding)


class _Sums(NamedTuple):
    """What a selection in some legs multiplies the others by, for each opening."""

    size: np.ndarray
    returns: np.ndarray
    odds: np.ndarray
    """The mean odds, weighted by return. Dilution is convex in the odds, so this errs against the bet."""
    shortest: np.ndarray
    longest: np.ndarray


def best_tickets(pool: MultiRacePool, openings: list[Legs], aim: Aim, most: Tickets) -> list[list[Candidate]]:
    """Return at most so many tickets for each opening. No combination is on two of them."""
    races = np.array(openings).T
    legs = [_price_leg(pool, leg, races) for leg in range(len(races))]
    terms = pool.terms(races[0][:, None])
    search = _Search(pool, legs, terms, aim, np.full((len(openings), 1), 1 + (aim.threshold or 0)))
    if aim.threshold is None:
        return [[each] for each in search.describe(search.most_probable())]
    budget = np.minimum(pool.markets.rules.stake_limit * np.ravel(terms.size), aim.budget)
    room = np.minimum(budget / terms.step, MOST_COMBINATIONS).clip(min=1).astype(int)
    if most == "all":
        return [search.take(np.array([row])).singles(count) for row, count in enumerate(room.tolist())]
    found: list[list[Candidate]] = [[] for _ in openings]
    rows = np.arange(len(openings))
    while rows.size:
        for row, tickets in zip(rows.tolist(), search.tickets(most), strict=True):
            found[row] = tickets
        excess = np.array([sum(each.size for each in found[row]) for row in rows]) / room[rows]
        (crowded,) = (excess > 1).nonzero()
        search, rows = search.take(crowded), rows[crowded]
        step = _LEAST_COST_STEP * excess[crowded, None] ** _COST_ELASTICITY
        search = replace(search, cost=np.maximum(search.cost, 1) * step)
    return found


def _price_leg(pool: MultiRacePool, leg: int, races: np.ndarray) -> _Leg:
    history, name = pool.view(leg == 0).markets.history, pool.leg_pools[leg]
    first, sizes = (values[races[leg], None] for values in (history.fields.offsets, history.fields.sizes))
    layout = Layout(POOLS[name], int(sizes.max()))
    real = layout.slots.max(axis=0) < sizes
    # The first combination stands in for those that a small field lacks.
    rows = [first + np.where(real, slots, slots[0]) for slots in layout.slots]
    _, chance, odds = pool.leg_prices(leg, name, races[0][:, None], races[leg][:, None], rows)
    numbers = history.starters["number"].to_numpy()[first + np.minimum(np.arange(layout.starters), sizes - 1)]
    return _Leg(name, layout, numbers, real, np.nan_to_num(chance) * real, np.nan_to_num(odds, nan=1))


@dataclass(frozen=True, eq=False)
class _Search:
    """A ticket is a mask over each leg's combinations, with a row for each opening."""

    pool: MultiRacePool
    legs: list[_Leg]
    terms: Terms
    aim: Aim
    cost: np.ndarray
    """The return on 1 that a combination must bring."""

    def take(self, rows: np.ndarray) -> "_Search":
        terms = Terms(*(each[rows] if isinstance(each, np.ndarray) else each for each in self.terms))
        return _Search(self.pool, [leg.take(rows) for leg in self.legs], terms, self.aim, self.cost[rows])

    def most_probable(self) -> list[np.ndarray]:
        return [_only_best(leg.chance[0]) for leg in self.legs]

    def tickets(self, most: int) -> list[list[Candidate]]:
        """Choose tickets in turn. Each must avoid every earlier one in some leg, so all legs are tried."""
        found: list[list[Candidate]] = [[] for _ in self.cost]
        search, rows = self, np.arange(len(self.cost))
        earlier: list[list[np.ndarray]] = []
        while rows.size and len(earlier) < most:
            tickets, gains = zip(
                *(search._climb(start, earlier) for start in range(len(self.legs) if earlier else 1)),
                strict=True,
            )
            best = first_best(np.transpose(gains)), np.arange(len(rows))
            gain = np.array(gains)[best]
            (going_on,) = (gain > 0).nonzero()
            earlier.append([np.array(masks)[best] for masks in zip(*tickets, strict=True)])
            earlier = [[mask[going_on] for mask in ticket] for ticket in earlier]
            search, rows = search.take(going_on), rows[going_on]
            for row, ticket in zip(rows.tolist(), search.describe(earlier[-1], gain[going_on]), strict=True):
                found[row].append(ticket)
        return found

    def singles(self, room: int) -> list[Candidate]:
        """Return one opening's best combinations, each as a ticket. It is a beam search of this width."""
        sums = list(map(self._sums, self.legs, self.most_probable()))
        chosen, chance = np.empty((0, 1), np.intp), np.ones((len(self.pool.prizes), 1))
        odds = chance
        for at, leg in enumerate(self.legs):
            alone = self._gains(leg.chance, leg.odds, _product(sums[:at] + sums[at + 1 :]))[0]
            own = _best_first(np.where(leg.real[0], alone, BARRED))[: leg.real[0].sum()]
            # The ith best so far with the jth best of this leg is beaten by about i * j others.
            earlier, last = (
                np.outer(1 + np.arange(chosen.shape[1]), 1 + np.arange(len(own))) <= 2 * room
            ).nonzero()
            chosen = np.vstack([chosen[:, earlier], own[last]])
            chance, odds = (
                chance[:, earlier] * leg.chance[:, 0, own[last]],
                odds[:, earlier] * leg.odds[:, 0, own[last]],
            )
            # Until a combination is whole, it is judged with the most probable of the legs to come.
            gain = self._gains(chance[:, None], odds[:, None], _product(sums[at + 1 :]))[0]
            kept = _best_first(gain)[:room]
            chosen, chance, odds, gain = chosen[:, kept], chance[:, kept], odds[:, kept], gain[kept]
        chosen = chosen[:, gain > 0]
        held = zip(
            *(leg.combinations(0, each) for leg, each in zip(self.legs, chosen, strict=True)), strict=True
        )
        returns, typical = self._undiluted((chance * odds)[:, None], odds[:, None], 1)
        figures = zip(held, gain.tolist(), returns[0].tolist(), typical[0].tolist(), strict=False)
        return [
            Candidate(tuple(map(Selection, self.pool.leg_pools, legs)), 1, *rest) for legs, *rest in figures
        ]

    def describe(self, ticket: list[np.ndarray], gain: np.ndarray | None = None) -> Iterator[Candidate]:
        sums = _product([self._sums(leg, mask) for leg, mask in zip(self.legs, ticket, strict=True)])
        together = math.prod(
            self.pool.winners_together(
                leg.pool, *((leg.chance[0] ** power * mask).sum(1, keepdims=True) for power in (1, 2))
            )
            for leg, mask in zip(self.legs, ticket, strict=True)
        )
        figures = (
            sums.size,
            np.zeros(len(self.cost)) if gain is None else gain,
            *self._undiluted(sums.returns, sums.odds, together),
        )
        selections = zip(*map(_Leg.selections, self.legs, ticket), strict=True)
        return map(Candidate, selections, *(values.ravel().tolist() for values in figures))

    def _climb(self, start: int, earlier: list[list[np.ndarray]]) -> tuple[list[np.ndarray], np.ndarray]:
        """Improve the most probable combination leg by leg, from this one. Return the ticket and its gain."""
        ticket, count, rows = self.most_probable(), len(self.legs), np.arange(len(self.cost))
        sums = [self._sums(leg, mask) for leg, mask in zip(self.legs, ticket, strict=True)]
        for step in range(start, start + _SWEEPS * count):
            leg = self.legs[at := step % count]
            others = _product(sums[:at] + sums[at + 1 :])
            gain = self._gains(leg.chance, leg.odds, others)
            barred = ~leg.real
            for other in earlier:
                meets = [(one & two).any(axis=1) for one, two in zip(ticket, other, strict=True)]
                barred = barred | (other[at] & np.all(meets[:at] + meets[at + 1 :], axis=0)[:, None])
            gain[barred] = BARRED
            masks = np.stack(
                [_only_best(gain), ticket[at], *candidates(gain, leg.layout, self.pool.rules.forms)], axis=1
            )
            totals = np.where(masks.any(axis=2), np.einsum("rtc,rc->rt", masks, gain), -np.inf)
            best = rows, first_best(totals)
            ticket[at] = masks[best]
            sums[at] = self._sums(leg, ticket[at])
        return ticket, totals[best] * others.size.ravel()

    def _gains(self, chance: np.ndarray, odds: np.ndarray, others: _Sums) -> np.ndarray:
        """Return each combination's mean gain on 1, when it is taken with the other legs' selections."""
        aim, whole_odds = self.aim, odds * others.odds
        paid = self.pool.returns(whole_odds, self.terms, aim.stake)
        if aim.funds < math.inf:
            # This is the [1/1] Padé approximant of the log.
            paid /= 1 + paid * (aim.stake / aim.funds / 2)
        gain = (chance * paid * (others.returns / others.odds / others.size)).sum(axis=0) - self.cost
        if aim.min_odds > 1 or aim.max_odds < math.inf:
            main = odds[0] * self.pool.shares[0]
            gain[(main * others.shortest < aim.min_odds) | (main * others.longest > aim.max_odds)] = (
                BARRED / 2
            )
        return gain

    def _sums(self, leg: _Leg, mask: np.ndarray) -> _Sums:
        weights = leg.chance * leg.odds * mask
        returns = np.maximum(weights.sum(axis=2, keepdims=True), _TINY)
        odds = np.maximum((weights * leg.odds).sum(axis=2, keepdims=True) / returns, 1e-9)
        shortest = longest = odds[0]
        if self.aim.min_odds > 1 or self.aim.max_odds < math.inf:
            shortest = leg.odds[0].min(axis=1, keepdims=True, where=mask, initial=np.inf)
            longest = leg.odds[0].max(axis=1, keepdims=True, where=mask, initial=0)
        return _Sums(mask.sum(axis=1, keepdims=True), returns, odds, shortest, longest)

    def _undiluted(
        self, returns: np.ndarray, odds: np.ndarray, together: np.ndarray | float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return `Candidate.expected_return` and `Candidate.odds`."""
        paid = self.pool.returns(odds, self.terms, 0)
        by_prize = returns / odds * paid
        paid[0] *= together
        return by_prize.sum(axis=0), (by_prize * paid).sum(axis=0) / np.maximum(by_prize.sum(axis=0), _TINY)


def _product(sums: list[_Sums]) -> _Sums:
    return _Sums._make(math.prod(each[at] for each in sums) for at in range(len(_Sums._fields)))


def _best_first(values: np.ndarray) -> np.ndarray:
    return np.argsort(-values.astype(np.float32), kind="stable")


def _only_best(values: np.ndarray) -> np.ndarray:
    return first_best(values)[:, None] == np.arange(values.shape[1])
