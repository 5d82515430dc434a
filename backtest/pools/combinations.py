"""A pool's combinations: listed for a field, and written as text."""

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, combinations, permutations

import numpy as np

from gayau.data.tables import POOLS, Pool
from gayau.support.errors import GayauError, unknown

_MOST_ORDERS = 3_000_000
"""A Quartet of 43 starters."""


def pool_name(name: str) -> str:
    """The pool's own name, however its case and spaces were typed."""
    plain = str(name).strip().lower().replace("-", "_").replace(" ", "_")
    if plain not in POOLS:
        raise unknown("pool", str(name), POOLS)
    return plain


def canonical(pool: Pool, numbers: Iterable[int]) -> tuple[int, ...]:
    return tuple(numbers if pool.ordered else sorted(numbers))


def written(numbers: Iterable[int]) -> str:
    return "-".join(map(str, numbers))


def count(pool: Pool, starters: int) -> int:
    return (math.perm if pool.ordered else math.comb)(starters, pool.picks)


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
def winners(pool: Pool, starters: int, depth: int) -> np.ndarray:
    """The combinations that each order of the first `depth` pays: one column an order, as in `listed`."""
    orders = listed(Pool(depth, depth, True), starters)
    paying = combinations(range(pool.places), pool.picks)
    return frozen(np.array([index(pool, starters, orders[list(places)]) for places in paying]))


def frozen(values: np.ndarray) -> np.ndarray:
    """A copy that shares memory with nothing and cannot be made writeable."""
    return np.frombuffer(values.tobytes(), values.dtype).reshape(values.shape)
