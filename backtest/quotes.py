"""A pool as a strategy sees it in one race, priced a run of races at a time."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from gayau.backtest.bets import Bet
from gayau.backtest.pools import combinations
from gayau.backtest.pools.combinations import frozen
from gayau.backtest.pools.terms import Terms
from gayau.backtest.pools.tote_pool import TotePool
from gayau.data.tables import Pool

_PRICED_AT_ONCE = 1 << 15
_MOST_KEPT = 4_000_000
"""Prices kept for the next replay: a long history's, in the pools of one or two runners."""


class Quotes(NamedTuple):
    """Every combination of one pool in one race, lowest numbers first. A closed pool has none."""

    pool: str
    kind: Pool
    """How many runners a ticket names, and how far down this race's order the pool pays."""
    terms: Terms
    numbers: np.ndarray
    """The starters."""
    probability: np.ndarray
    """The forecast's chance that each combination wins."""
    market: np.ndarray
    """The same by the Win board."""
    odds: np.ndarray
    """The return on $1 to expect if it wins, before your own stake lowers it."""
    value: np.ndarray
    """The expected profit on $1 at those odds."""

    @property
    def combinations(self) -> np.ndarray:
        """One row of runners' numbers a combination."""
        return self.numbers[combinations.listed(self.kind, len(self.numbers)).T]

    def bets(self, chosen: np.ndarray | int, stakes: np.ndarray | float) -> list[Bet]:
        """Bets on the combinations that an index or a mask picks, at one stake or at one each."""
        slots = combinations.listed(self.kind, len(self.numbers)).T[chosen].reshape(-1, self.kind.picks)
        each = stakes.tolist() if isinstance(stakes, np.ndarray) else [stakes] * len(slots)
        picks = zip(self.numbers[slots].tolist(), each, strict=True)
        return [Bet(self.pool, tuple(numbers), stake) for numbers, stake in picks]


def quoter(tote_pool: TotePool, numbers: np.ndarray, forecast: np.ndarray) -> Callable[[int], Quotes]:
    """A function for the quotes of any race that has a `forecast`."""
    fields = tote_pool.history.fields
    offered = tote_pool.open & forecast
    sizes = fields.sizes * offered
    counts = np.array([combinations.count(tote_pool.kind, n) for n in range(sizes.max() + 1)])[sizes]
    offsets = np.concatenate([[0], np.cumsum(counts)])
    run_of = offsets[:-1] // _PRICED_AT_ONCE

    def price(run: int) -> dict[int, Quotes]:
        races = np.arange(*np.searchsorted(run_of, [run, run + 1]))
        slots = np.concatenate(
            [combinations.listed(tote_pool.kind, n) for n in sizes[races].tolist()], axis=1
        )
        race = np.repeat(races, counts[races])
        probability, market, odds = tote_pool.prices(race, slots + fields.offsets[race])
        probability, market, odds, value = map(frozen, (probability, market, odds, probability * odds - 1))
        kinds = [tote_pool.kind._replace(places=places) for places in range(5)]
        # Terms seldom change from one race to the next.
        terms = tote_pool.terms(races)
        terms_of: Callable[..., Terms] = cache(Terms)
        fixed, starts = terms[3:], offsets[races] - offsets[races[0]]
        details = (races, tote_pool.places[races], *terms[:3], fields.offsets[races], sizes[races])
        return {
            race: Quotes(
                tote_pool.name,
                kinds[places],
                terms_of(size, share, rebate, *fixed),
                numbers[first : first + starters],
                probability[start:end],
                market[start:end],
                odds[start:end],
                value[start:end],
            )
            for race, places, size, share, rebate, first, starters, start, end in zip(
                *(np.asarray(column).tolist() for column in (*details, starts, starts + counts[races])),
                strict=True,
            )
        }

    kept: dict[int, Quotes] = {}
    latest: dict[int, Quotes] = {}

    def quote(race: int) -> Quotes:
        nonlocal latest
        if found := kept.get(race) or latest.get(race):
            return found
        latest = price(run_of[race])
        if offsets[-1] <= _MOST_KEPT:
            kept.update(latest)
        return latest[race]

    return quote
