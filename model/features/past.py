"""Looking back: what happened before each row to whatever it shares a key with."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from gayau.model.features.smoothing import Memory

Columns = dict[str, np.ndarray]


class Past:
    """For each row, the rows that have its key and an earlier time. A negative key has no past.

    Rows come in time order. Each key's sums are built from its own rows alone, one time after another, so
    no later row can change an answer, even in its last bit.
    """

    def __init__(self, key: np.ndarray, time: np.ndarray) -> None:
        self._known = key >= 0
        # Rows with no key are summed in one step, so that a blank column costs next to nothing.
        time = time * self._known
        self._order = order = _stable_order(key)
        self._new_key = new_key = np.diff(key[order], prepend=-2) != 0
        self._new_visit = new_visit = new_key | (np.diff(time[order], prepend=0) != 0)

        # A visit is a key's rows at one time. Every key's nth visit is summed in the same step.
        starts = np.flatnonzero(new_visit)
        depth = np.arange(len(starts)) - _latest_true(new_key[starts])
        by_depth = _stable_order(depth)
        slot = _inverse(by_depth)
        self._steps = [slice(*ends) for ends in pairwise(np.bincount(depth).cumsum())]
        self._previous = slot[by_depth - 1]
        self._gap = np.where(depth > 0, np.diff(time[order[starts]], prepend=0), 0)[by_depth]
        self._visit = np.empty_like(order)
        self._visit[order] = slot[new_visit.cumsum() - 1]
        ones, rows = np.ones(len(key), np.float32), np.arange(len(key) + 1)
        self._gather = csc_array((ones, self._visit, rows), shape=(len(starts), len(key)))

    def latest(self, wanted: np.ndarray) -> np.ndarray:
        """The latest earlier row that is wanted, or -1."""
        found = np.append(-1, _latest_true(wanted[self._order]))[_latest_true(self._new_visit)]
        rows = np.empty_like(found)
        rows[self._order] = np.where(found >= _latest_true(self._new_key), self._order[found], -1)
        return np.where(self._known, rows, -1)

    def total(self, values: np.ndarray, *, half_life: float = np.inf) -> np.ndarray:
        """The sum of the earlier values, each halved for every `half_life` since."""
        sums = self._sums(np.nan_to_num(values.astype(np.float32))[:, None], half_life)
        return np.where(self._known, sums[self._visit, 0], np.nan)

    def means(self, columns: Mapping[str, np.ndarray], memory: Memory) -> Columns:
        """Each column's fading mean. Blanks do not count."""
        values = np.array(list(columns.values()), np.float32)
        known = ~np.isnan(values)
        sums = self._sums(np.concatenate([np.where(known, values, 0), known]).T, memory.half_life)
        with np.errstate(invalid="ignore"):
            means = sums.T[: len(values)] / (sums.T[len(values) :] + np.float32(memory.prior_rows))
        means = np.ascontiguousarray(means).take(self._visit, axis=1)
        means[:, ~self._known] = np.nan
        return dict(zip(columns, means, strict=True))

    def mean(self, values: np.ndarray, memory: Memory) -> np.ndarray:
        return self.means({"": values}, memory)[""]

    def mean_of_kind(self, kind: np.ndarray, values: np.ndarray, memory: Memory) -> np.ndarray:
        """As `mean`, over the rows of the same kind. With few kinds, that is quicker than another key."""
        kinds, known = int(kind.max(initial=0)) + 1, ~np.isnan(values)
        cell, cells = self._visit * kinds + kind, len(self._gap) * kinds
        totals = np.column_stack(
            [np.bincount(cell, part, cells) for part in (np.where(known, values, 0), known)]
        )
        sums = self._faded(totals.astype(np.float32).reshape(-1, 2 * kinds), memory.half_life).ravel()
        means = sums[2 * cell] / (sums[2 * cell + 1] + np.float32(memory.prior_rows))
        return np.where(self._known, means, np.nan)

    def _sums(self, values: np.ndarray, half_life: float) -> np.ndarray:
        return self._faded(self._gather @ values, half_life)

    def _faded(self, after: np.ndarray, half_life: float) -> np.ndarray:
        """From each visit's own totals, which are overwritten, to those of its key's earlier visits."""
        before = np.zeros_like(after)
        kept = np.exp2(-self._gap / half_life).astype(np.float32)[:, None]
        for step in self._steps:
            before[step] = faded = after.take(self._previous[step], axis=0) * kept[step]
            after[step] += faded
        return before


def key_of(*parts: pd.Series | np.ndarray) -> np.ndarray:
    """A key for each combination of the parts, or -1 where one is blank or is itself a negative key."""
    key = np.zeros(len(parts[0]), np.int64)
    for part in parts:
        codes = part if isinstance(part, np.ndarray) and part.dtype.kind in "ib" else pd.factorize(part)[0]
        key = np.where((key < 0) | (codes < 0), -1, key * (int(codes.max(initial=0)) + 1) + codes)
    return key


def at(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The values in these rows, and NaN for a row of -1."""
    return np.append(values, np.float32(np.nan))[rows]


def only(columns: Columns, *names: str) -> Columns:
    return {name: columns[name] for name in names}


def _stable_order(key: np.ndarray) -> np.ndarray:
    # Sixteen bits at a time, which numpy sorts by radix, several times faster than wider numbers.
    key = key + 1
    order = np.argsort(key.astype(np.uint16), kind="stable")
    for shift in range(16, int(key.max(initial=0)).bit_length(), 16):
        order = order[np.argsort((key[order] >> shift).astype(np.uint16), kind="stable")]
    return order


def _latest_true(flags: np.ndarray) -> np.ndarray:
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), -1))


def _inverse(order: np.ndarray) -> np.ndarray:
    inverse = np.empty_like(order)
    inverse[order] = np.arange(len(order))
    return inverse
