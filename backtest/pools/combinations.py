"""A pool's combinations: listed for a field, and written as text."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, combinations, permutations

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gayau.data.importing.cells.bets import pool_named
from gayau.data.tables import POOLS, Pool
from gayau.support.errors import GayauError, unknown

_MOST_ORDERS = 3_000_000
"""A Quartet of 43 starters."""


@dataclass(frozen=True)
class Layout:
    """A pool's combinations in one race. Races that are alike share theirs."""

    kind: Pool
    starters: int

    @cached_property
    def slots(self) -> np.ndarray:
        """Every combination, lowest first, as one column of places in the field. Read-only."""
        return listed(self.kind, self.starters)

    @property
    def count(self) -> int:
        return (math.perm if self.kind.ordered else math.comb)(self.starters, self.kind.picks)

    @property
    def paid(self) -> int:
        """How many combinations win, dead heats aside."""
        return math.comb(self.kind.places, self.kind.picks)

    def winners(self, depth: int) -> np.ndarray:
        """The combinations that each order of the first `depth` pays: one column an order, as in `listed`."""
        return _winners(self.kind, self.starters, depth)

    def grid(self) -> list[np.ndarray]:
        """The rows of `slots` as matrices that broadcast, so that orders which start alike share the work."""
        if not self.kind.ordered:
            return list(self.slots[:, None])
        *leading, last = self.slots.reshape(self.kind.picks, -1, self.starters - self.kind.picks + 1)
        return [*(slots[:, :1] for slots in leading), last]


def pool_name(name: str) -> str:
    """The pool's own name, however it was typed: Quinella Place, QPL or wide."""
    plain = str(name).strip().lower().replace("-", "_").replace(" ", "_")
    if not (pool := plain if plain in POOLS else pool_named(plain)):
        raise unknown("pool", str(name), POOLS)
    return pool


def canonical(pool: Pool, numbers: Iterable[int]) -> tuple[int, ...]:
    return tuple(numbers if pool.ordered else sorted(numbers))


def written(numbers: Iterable[int]) -> str:
    return "-".join(map(str, numbers))


def numbers_in(combination: str) -> tuple[int, ...]:
    return tuple(map(int, combination.split("-")))


def read(combinations: pd.Series, picks: int) -> np.ndarray:
    """The numbers of `written` combinations, one column each."""
    numbers = pc.list_flatten(pc.split_pattern(pa.array(combinations, pa.large_string()), "-"))
    return numbers.cast(pa.int64()).to_numpy().reshape(-1, picks).T


@lru_cache(maxsize=128)
def listed(pool: Pool, starters: int) -> np.ndarray:
    """Every combination, lowest first, as one column of places in the field. Read-only."""
    if math.perm(starters, pool.picks) > _MOST_ORDERS:
        raise GayauError(f"A field of {starters} has too many combinations of {pool.picks} to price.")
    choose = permutations if pool.ordered else combinations
    flat = np.fromiter(chain.from_iterable(choose(range(starters), pool.picks)), np.intp)
    return frozen(flat.reshape(-1, pool.picks).T)


def index(pool: Pool, starters: int, slots: np.ndarray) -> np.ndarray:
    """Where each column of places in the field stands in `listed`."""
    shape = (starters,) * pool.picks
    wanted = np.ravel_multi_index(tuple(slots if pool.ordered else np.sort(slots, axis=0)), shape)
    return np.searchsorted(np.ravel_multi_index(tuple(listed(pool, starters)), shape), wanted)


@lru_cache(maxsize=128)
def _winners(pool: Pool, starters: int, depth: int) -> np.ndarray:
    orders = listed(Pool(depth, depth, True), starters)
    paying = combinations(range(pool.places), pool.picks)
    return frozen(np.array([index(pool, starters, orders[list(places)]) for places in paying]))


def frozen(values: np.ndarray) -> np.ndarray:
    """A copy that shares memory with nothing and cannot be made writeable."""
    return np.ndarray(values.shape, values.dtype, values.tobytes())
