"""Local searches for the ticket whose combinations have the greatest total gain.

They work on many races of one layout at once, since numpy is slow on one race at a time. Each takes the gains
as `[races, combinations]`, and returns a ticket for each race as a mask of that shape.
"""

from collections.abc import Collection
from functools import cache, lru_cache

import numpy as np
from threadpoolctl import ThreadpoolController

from gayau.backtest.pools.combinations import Layout
from gayau.data.rules import Form

BARRED = -1e6
"""The gain of a combination that no ticket may hold. It outweighs all others, and keeps sums finite."""
_TOLERANCE = 1e-7
"""A smaller gain is rounding, which differs with the number of races and so must decide nothing."""
_SWEEPS = 2
"""How often a formation's places are each improved in turn. In Hong Kong a third time adds under 1%."""
_START_PARTS = (0.5, 0.15)
"""A search starts with the runners that have this part of the best one's gain. More starts add under 1%."""


def candidates(gain: np.ndarray, layout: Layout, forms: Collection[Form]) -> list[np.ndarray]:
    """Return good tickets of the forms that are sold, other than single combinations."""
    # On a busy computer, threads that wait for each other make these small products ten times as slow.
    with _blas().limit(limits=1):
        if layout.shape.ordered and "formation" in forms:
            return [_best_formation(gain, layout)]
        counts = [count for count in range(layout.shape.picks) if ("banker" if count else "box") in forms]
        return _boxes_and_bankers(gain, layout, counts) if counts else []


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def first_best(values: np.ndarray) -> np.ndarray:
    """Return the index of each row's greatest value, or the first of those that differ only by rounding."""
    return values.astype(np.float32).argmax(axis=-1)


@lru_cache(maxsize=128)
def _incidence(layout: Layout) -> np.ndarray:
    """Return whether each pick of each combination is each number, as `[picks, combinations, numbers]`."""
    named = layout.named
    return (named[:, :, None] == np.arange(named.max() + 1)).astype(float)


def _boxes_and_bankers(gain: np.ndarray, layout: Layout, banker_counts: list[int]) -> list[np.ndarray]:
    """Return a ticket for each number of bankers. The next banker is the runner in the most gain."""
    by_pick, picks = _incidence(layout), layout.shape.picks
    # A bracket that is paired with itself counts once, and so is in no box or banker.
    holds = by_pick.max(axis=0)
    allowed = np.broadcast_to(holds.sum(axis=1) == picks, gain.shape)
    bankers, found = np.zeros((len(gain), holds.shape[1]), bool), []
    for count in range(max(banker_counts) + 1):
        if count:
            takes = by_pick[count - 1] if layout.shape.ordered else holds
            banker = first_best(np.where(bankers, -1, (np.maximum(gain, 0) * allowed) @ takes))
            bankers[np.arange(len(gain)), banker] = True
            allowed = allowed & (takes.T > 0)[banker]
        if count == picks - 1 and count in banker_counts:
            # With one place left, each leg makes one combination.
            found.append(allowed & (gain > _TOLERANCE))
        elif count in banker_counts:
            found.append(allowed & _best_legs(gain * allowed, holds, picks, bankers))
    return found


def _best_legs(gain: np.ndarray, holds: np.ndarray, picks: int, bankers: np.ndarray) -> np.ndarray:
    """From the best combination and runners, add or drop the runner that helps most until none does."""
    own = np.maximum(gain, 0) @ holds * ~bankers
    chosen = np.maximum(holds[gain.argmax(axis=1)], own > _START_PARTS[0] * own.max(axis=1, keepdims=True))
    rows = np.arange(len(gain))
    while rows.size:
        members = chosen[rows]
        present = members @ holds.T
        adding, dropping = (((present == count) * gain) @ holds for count in (picks - 1, picks))
        change = np.where(members, -dropping, adding) * ~bankers[rows]
        runner = first_best(change)
        helps = change[np.arange(len(rows)), runner] > _TOLERANCE
        rows, runner, gain = rows[helps], runner[helps], gain[helps]
        chosen[rows, runner] = 1 - chosen[rows, runner]
    return chosen @ holds.T == picks


@lru_cache(maxsize=128)
def _cells(layout: Layout) -> np.ndarray:
    """Return each combination's index in a flat array that has an axis of runners for each place."""
    return np.ravel_multi_index(tuple(layout.slots), (layout.starters,) * layout.shape.picks)


def _best_formation(gain: np.ndarray, layout: Layout) -> np.ndarray:
    """Improve each place's runners in turn, which is exact for that place, given the others."""
    races, picks, size = len(gain), layout.shape.picks, layout.starters
    cube = np.zeros((races, size**picks))
    cube[:, _cells(layout)] = gain
    places = _formation_starts(cube, picks, size)
    for _ in range(_SWEEPS):
        # `later[place]` sums the gains over the runners of all the places after it.
        later = [cube[:, None]]
        for runners in places[:0:-1]:
            later.insert(0, _sum_last_place(later[0], runners))
        earlier = np.ones((*places[0].shape[:2], 1))
        for place, sums in enumerate(later):
            gains = _sum_earlier_places(sums, earlier)
            places[place] = (gains > _TOLERANCE).astype(float)
            np.put_along_axis(places[place], first_best(gains)[..., None], 1, axis=-1)
            if place < picks - 1:
                earlier = _outer(earlier, places[place])
    best = np.arange(races), first_best((gains * places[-1]).sum(axis=-1))
    return _outer(earlier[best] > 0, places[-1][best] > 0)[:, _cells(layout)]


def _formation_starts(cube: np.ndarray, picks: int, size: int) -> list[np.ndarray]:
    """Return, for each place, the runners that a few searches start from, as `[races, starts, runners]`."""
    best = np.unravel_index(cube.argmax(axis=1), (size,) * picks)
    totals = np.maximum(cube, 0)
    starts: list[np.ndarray] = []
    for place in reversed(range(picks)):
        totals = totals.reshape(len(cube), -1, size)
        own = np.ones(totals.shape[1]) @ totals
        likely = [own > part * own.max(axis=1, keepdims=True) for part in _START_PARTS]
        starts.insert(0, np.stack([np.arange(size) == best[place][:, None], *likely], axis=1).astype(float))
        totals = totals @ np.ones(size)
    return starts


def _sum_last_place(sums: np.ndarray, runners: np.ndarray) -> np.ndarray:
    races, starts, size = runners.shape
    by_runner = sums.reshape(races, sums.shape[1], -1, size).swapaxes(2, 3)
    return (runners.reshape(races, sums.shape[1], -1, size) @ by_runner).reshape(races, starts, -1)


def _sum_earlier_places(sums: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    races, starts, orders = earlier.shape
    by_order = sums.reshape(races, sums.shape[1], orders, -1)
    return (earlier.reshape(races, sums.shape[1], -1, orders) @ by_order).reshape(races, starts, -1)


def _outer(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first[..., None] * second[..., None, :]).reshape(*first.shape[:-1], -1)
