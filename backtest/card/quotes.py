"""A pool as a strategy sees it in one race, priced a run of races at a time."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import repeat
from typing import NamedTuple

import numpy as np

from gayau.backtest.bets import Bet, BetBatch
from gayau.backtest.pools.combinations import Layout
from gayau.backtest.pools.terms import Terms
from gayau.backtest.pools.tote_pool import TotePool
from gayau.data.tables import Pool
from gayau.support.errors import GayauError

_PRICED_AT_ONCE, _RACES_AT_ONCE = 1 << 17, 1024
_MOST_KEPT = 4_000_000
"""Prices kept for the next replay: a long history's, in the pools of one or two runners."""

_new = tuple.__new__


class Quotes(NamedTuple):
    """Every combination of one pool in one race, lowest numbers first. A closed pool has none."""

    pool: str
    layout: Layout
    terms: Terms
    numbers: np.ndarray
    """What a bet calls each starter: its number, or its bracket."""
    probability: np.ndarray
    """The forecast's chance that each combination wins."""
    market: np.ndarray
    """The same by the Win board or, without one, by the line."""
    odds: np.ndarray
    """The return on 1 to expect if it wins, after commission and before your own stake lowers it."""
    value: np.ndarray
    """The expected profit on 1 at those odds."""
    best_value: float

    @property
    def kind(self) -> Pool:
        """How many runners a ticket names, and how far down this race's order the pool pays."""
        return self.layout.kind

    @property
    def combinations(self) -> np.ndarray:
        """One row of numbers a combination."""
        return self.numbers[self.layout.slots.T]

    def bets(self, chosen: np.ndarray | int, stakes: np.ndarray | float) -> list[Bet]:
        """Bets on the combinations that an index or a mask picks, at one stake or at one each."""
        chosen = np.arange(len(self.odds))[chosen].reshape(-1)
        if isinstance(stakes, np.ndarray) and stakes.shape != chosen.shape:
            raise GayauError(f"{len(chosen)} combinations were chosen, so give one stake or as many.")
        return self.batch(chosen, stakes).bets()

    def batch(self, chosen: np.ndarray, stakes: np.ndarray | float) -> BetBatch:
        """The same as columns, for indices that are all different."""
        picks = self.numbers[self.layout.slots.take(chosen, 1)].tolist()
        each = stakes.tolist() if isinstance(stakes, np.ndarray) else [stakes] * len(chosen)
        return _new(BetBatch, (self.pool, picks, each))


def quoter(tote_pool: TotePool) -> Callable[[int], Quotes]:
    """A function for the quotes of any race."""
    which, layouts = tote_pool.record.layouts
    offsets = np.append(0, np.array([layout.count for layout in layouts])[which].cumsum())
    run_of = offsets[:-1] // _PRICED_AT_ONCE + np.arange(len(which)) // _RACES_AT_ONCE
    kept: dict[int, Quotes] = {}
    latest: dict[int, Quotes] = {}

    def quote(race: int) -> Quotes:
        nonlocal latest
        if found := kept.get(race) or latest.get(race):
            return found
        races, latest = np.arange(*np.searchsorted(run_of, [run_of[race], run_of[race] + 1])), {}
        for layout in dict.fromkeys(which[races].tolist()):
            alike = races[which[races] == layout]
            latest.update(zip(alike.tolist(), _quotes(tote_pool, layouts[layout], alike), strict=True))
        if offsets[-1] <= _MOST_KEPT:
            kept.update(latest)
        return latest[race]

    return quote


def _quotes(tote_pool: TotePool, layout: Layout, races: np.ndarray) -> Iterator[Quotes]:
    """Those of races that have the same layout. No array is a view of another race's."""
    firsts = tote_pool.record.history.fields.offsets[races][:, None]
    probability = market = odds = np.empty((len(races), 0))
    if layout.count:
        rows = [firsts[:, None] + slots for slots in layout.grid()]
        probability, market, odds = tote_pool.prices(races[:, None, None], rows)
    numbers = tote_pool.record.labels[firsts + np.arange(layout.starters)]
    # Terms seldom change from one race to the next.
    terms = tote_pool.terms(races)
    terms_of = cache(lambda size, share, rebate: terms._replace(size=size, share=share, rebate=rebate))
    each_terms = map(terms_of, *(np.asarray(figures).tolist() for figures in terms[:3]))
    value = (probability * odds - 1).reshape(len(races), layout.count)
    arrays, best = (
        map(_apart, (numbers, probability, market, odds, value)),
        np.fmax.reduce(value, 1, initial=-1),
    )
    return map(
        _new, repeat(Quotes), zip(repeat(tote_pool.name), repeat(layout), each_terms, *arrays, best.tolist())
    )


def _apart(values: np.ndarray) -> Iterator[np.ndarray]:
    """Each race's values, flat, as a read-only copy."""
    rows = np.ascontiguousarray(values).reshape(len(values), values[0].size)
    return map(np.frombuffer, map(np.ndarray.tobytes, rows), repeat(values.dtype))
