"""A pool's combinations: enumerated for a field, and written as text."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, combinations, permutations

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gayau.data.importing.cells.bets import multi_race_pool_named, pool_named
from gayau.data.tables import MULTI_RACE_POOLS, POOLS, PoolShape
from gayau.support.errors import GayauError, unknown

Numbers = tuple[int, ...]

_PAIRS = {"WP": ("win", "place"), "QQP": ("quinella", "quinella_place")}
_MAX_ORDERS = 3_000_000
"""A limit on memory, which allows a Quartet of 43 starters."""


@dataclass(frozen=True)
class Layout:
    """A pool's combinations in a field of some size. A slot is a starter's index within its race."""

    shape: PoolShape
    starters: int

    @cached_property
    def slots(self) -> np.ndarray:
        """Every combination, lowest first, as read-only `[picks, combinations]`."""
        return all_combinations(self.shape, self.starters)

    @property
    def named(self) -> np.ndarray:
        """The `slots` as a ticket names them, so that starters with one name have one index."""
        return self.slots

    @property
    def count(self) -> int:
        return (math.perm if self.shape.ordered else math.comb)(self.starters, self.shape.picks)

    @property
    def winner_count(self) -> int:
        """The number of combinations that win, dead heats aside."""
        return math.comb(self.shape.places, self.shape.picks)

    def winners(self, depth: int) -> np.ndarray:
        """Return the indices of the combinations that win, with a column for each of `finishing_orders`."""
        return _winners(self.shape, self.starters, depth)

    def grid(self) -> list[np.ndarray]:
        """Return `slots` as matrices that broadcast, so that orders which start alike share the work."""
        if not self.shape.ordered:
            return list(self.slots[:, None])
        *leading, last = self.slots.reshape(self.shape.picks, -1, self.starters - self.shape.picks + 1)
        return [*(slots[:, :1] for slots in leading), last]


def pool_name(name: str) -> str:
    """Return a pool's canonical name from any spelling, such as Quinella Place, QPL or wide."""
    if (pool := any_pool_name(name)) in MULTI_RACE_POOLS:
        raise GayauError(f"A {pool} has legs. Give it as one ticket, with / between them.", "invalid_bet")
    if pool not in POOLS:
        raise unknown("pool", str(name), POOLS)
    return pool


def any_pool_name(name: str) -> str:
    """Return `pool_name`, or else what a circuit's rules would call such a pool over several races."""
    spelling = str(name).strip().lower().replace("-", "_").replace(" ", "_")
    if spelling in POOLS:
        return spelling
    return pool_named(spelling) or multi_race_pool_named(spelling, MULTI_RACE_POOLS) or spelling


def spans_races(name: str) -> bool:
    """Return whether a ticket's pool, in any spelling, can only be one over several races."""
    return "+" not in str(name) and any_pool_name(name) not in POOLS and not _pair(name)


def _pair(name: str) -> tuple[str, str] | None:
    return _PAIRS.get(re.sub(r"[\s/&+-]", "", str(name)).upper())


def pool_names(name: str) -> tuple[str, ...]:
    """Return the pools of one ticket from any spelling, such as trio, QQP or Win + Place."""
    if pair := _pair(name):
        return pair
    named = set(map(pool_name, str(name).split("+")))
    if len(named) > 2 or len({(POOLS[pool].picks, POOLS[pool].ordered) for pool in named}) > 1:
        raise GayauError(f"One ticket cannot be in the pools {name}. Give each its own.", "invalid_bet")
    return tuple(pool for pool in POOLS if pool in named)


def canonical(shape: PoolShape, numbers: Iterable[int]) -> Numbers:
    """Sort the numbers, unless their order matters in the pool."""
    return tuple(numbers if shape.ordered else sorted(numbers))


def format_combination(numbers: Iterable[int]) -> str:
    return "-".join(map(str, numbers))


def parse_combination(combination: str) -> Numbers:
    return tuple(map(int, combination.split("-")))


def parse_combinations(combinations: pd.Series, picks: int) -> np.ndarray:
    """Parse a column of combinations into `[picks, combinations]` numbers."""
    numbers = pc.list_flatten(pc.split_pattern(pa.array(combinations, pa.large_string()), "-"))
    return numbers.cast(pa.int64()).to_numpy().reshape(-1, picks).T


@lru_cache(maxsize=128)
def all_combinations(shape: PoolShape, starters: int) -> np.ndarray:
    """Return the slots of every combination, lowest first, as read-only `[picks, combinations]`."""
    if math.perm(starters, shape.picks) > _MAX_ORDERS:
        message = f"A field of {starters} has too many combinations of {shape.picks} to price."
        raise GayauError(message, "too_large")
    choose = permutations if shape.ordered else combinations
    flat = np.fromiter(chain.from_iterable(choose(range(starters), shape.picks)), np.intp)
    return immutable_copy(flat.reshape(-1, shape.picks).T)


@lru_cache(maxsize=128)
def finishing_orders(depth: int, starters: int) -> np.ndarray:
    """Return the slots of every order of the first `depth` finishers."""
    return all_combinations(PoolShape(depth, depth, ordered=True), starters)


@lru_cache(maxsize=128)
def _winners(shape: PoolShape, starters: int, depth: int) -> np.ndarray:
    dimensions, orders = (starters,) * shape.picks, finishing_orders(depth, starters)
    keys = np.ravel_multi_index(tuple(all_combinations(shape, starters)), dimensions)
    winners = []
    for places in combinations(range(shape.places), shape.picks):
        slots = orders[list(places)] if shape.ordered else np.sort(orders[list(places)], axis=0)
        winners.append(np.searchsorted(keys, np.ravel_multi_index(tuple(slots), dimensions)))
    return immutable_copy(np.array(winners))


def immutable_copy(values: np.ndarray) -> np.ndarray:
    """Return a copy that shares memory with nothing and cannot be made writeable."""
    return np.ndarray(values.shape, values.dtype, values.tobytes())
