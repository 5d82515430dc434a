"""Turns a built-in strategy's `Aim` into tickets over several races."""

import math
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np

from gayau.backtest.multi_race.parlay import MultiRaceTicket
from gayau.backtest.multi_race.selection import MultiSelection
from gayau.backtest.pools.terms import Terms
from gayau.backtest.race_card import RaceCard, ToteKey, tote_of, whereabouts
from gayau.backtest.tickets.leg_search import MOST_COMBINATIONS, Aim, Candidate, best_tickets
from gayau.backtest.tickets.slip import run_of, scaled_down

_FEWEST_AHEAD, _MOST_AHEAD = 32, 512
"""The openings that are searched together. It doubles while the strategy's aim stays the same."""


@dataclass(frozen=True, eq=False)
class Shortlist:
    """The tickets that the search found in the pool that opens with one race."""

    race: RaceCard
    pool: str
    candidates: list[Candidate] = field(default_factory=list)

    @property
    def counts(self) -> np.ndarray:
        return np.array([each.size for each in self.candidates])

    @property
    def terms(self) -> Terms:
        key, race = whereabouts(self.race)
        return tote_of(key).multi_race[self.pool].terms(race)

    def tickets(self, stakes: np.ndarray) -> list[MultiRaceTicket]:
        """Return the tickets at these stakes on each combination, within what the pool bears."""
        key, race = whereabouts(self.race)
        pool, counts, terms = tote_of(key).multi_race[self.pool], self.counts, self.terms
        if stakes.dot(counts) > (bearable := self.race.rules.stake_limit * float(terms.size)):
            stakes = scaled_down(self.race, stakes, counts, bearable, terms)
        return [
            MultiRaceTicket(
                self.pool,
                pool.openings[race],
                MultiSelection(each.legs, names_pools=bool(pool.rules.parlay_of)),
                stake,
            )
            for each, stake in zip(self.candidates, stakes.tolist(), strict=True)
            if stake
        ]


_READY: WeakKeyDictionary[ToteKey, dict[tuple[str, Aim], dict[int, list[Candidate]]]] = WeakKeyDictionary()


def shortlist(race: RaceCard, name: str, aim: Aim) -> Shortlist:
    """Return the best tickets in a pool, if it opens with this race. The next races are searched too."""
    key, at = whereabouts(race)
    pool, run = tote_of(key).multi_race[name], run_of(race)
    if at not in pool.openings:
        return Shortlist(race, name)
    searches = _READY.setdefault(key, {})
    if at not in (ready := searches.get((name, aim), {})):
        coming = run.races[run.races.searchsorted(at) :]
        coming = coming[pool.open[coming]][: min(max(2 * len(ready), _FEWEST_AHEAD), _MOST_AHEAD)].tolist()
        ready = {each: [] for each in coming}
        if openings := list(filter(pool.is_priced, map(pool.openings.__getitem__, coming))):
            found = best_tickets(pool, openings, aim, run.max_tickets)
            ready |= {legs[0]: tickets for legs, tickets in zip(openings, found, strict=True)}
        _READY[key] = {other: races for other, races in searches.items() if max(races) >= at} | {
            (name, aim): ready
        }
    return Shortlist(race, name, ready[at])


def budget_within(funds: float, unit: float) -> float:
    """Return an `Aim.budget` that these funds cover, and that seldom changes with them."""
    return 2.0 ** math.floor(math.log2(max(funds, 1))) if funds < MOST_COMBINATIONS * unit else math.inf


def flat_tickets(race: RaceCard, pools: tuple[str, ...], aim: Aim) -> list[MultiRaceTicket]:
    """Return the best tickets in each of the pools that opens with this race, at the aim's stake."""
    found = (shortlist(race, pool, aim) for pool in pools)
    return [
        ticket
        for each in found
        if each.candidates
        for ticket in each.tickets(np.full(len(each.candidates), aim.stake))
    ]
