"""Segmented arithmetic over flat arrays of runners, in which each race's rows are contiguous."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Fields:
    """Race `i` holds the runners `offsets[i]:offsets[i + 1]`. A race may be empty."""

    offsets: np.ndarray

    @classmethod
    def of_sizes(cls, sizes: np.ndarray) -> "Fields":
        return cls(np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of runners in each race."""
        return np.diff(self.offsets)

    @cached_property
    def race(self) -> np.ndarray:
        """The race of each runner."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def per_runner(self, values: np.ndarray) -> np.ndarray:
        """Repeat each race's value for each of its runners."""
        return values.repeat(self.sizes, axis=0)

    def rows(self, races: np.ndarray) -> np.ndarray:
        """Return the rows of the races' runners, race by race."""
        chosen = self.select(races)
        return np.arange(chosen.offsets[-1]) + chosen.per_runner(self.offsets[races] - chosen.offsets[:-1])

    def select(self, races: np.ndarray) -> "Fields":
        """Return the layout of `values[self.rows(races)]`."""
        return Fields.of_sizes(self.sizes[races])

    def padded(self, races: np.ndarray, width: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """Return the races' rows as a matrix at least `width` wide, and the mask of its real entries."""
        sizes = self.sizes[races]
        slots = np.arange(max(width, sizes.max(initial=0)))
        mask = slots < sizes[:, None]
        return np.where(mask, self.offsets[races][:, None] + slots, 0), mask

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Return each race's total, along the first axis."""
        return self._reduce(np.add, values, 0)

    def max(self, values: np.ndarray) -> np.ndarray:
        """Return each race's largest value, or NaN where any is NaN."""
        return self._reduce(np.maximum, values, np.nan)

    def min(self, values: np.ndarray) -> np.ndarray:
        return self._reduce(np.minimum, values, np.nan)

    def argmax(self, values: np.ndarray) -> np.ndarray:
        """Return the row of each race's largest value (the first of equals), or -1 where there is none."""
        best = np.flatnonzero(values == self.per_runner(self.max(values)))
        best = best[np.diff(self.race[best], prepend=-1) > 0]
        rows = np.full(len(self), -1)
        rows[self.race[best]] = best
        return rows

    def normalise(self, values: np.ndarray) -> np.ndarray:
        """Scale the values to sum to 1 in each race. They are NaN where that is impossible."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return values / self.per_runner(self.sum(values))

    def softmax(self, scores: np.ndarray) -> np.ndarray:
        return self.normalise(np.exp(scores - self.per_runner(self.max(scores))))

    def _reduce(self, operation: np.ufunc, values: np.ndarray, empty: float) -> np.ndarray:
        filled = self.sizes > 0
        reduced = np.full((len(self), *values.shape[1:]), empty, dtype=np.float64)
        if filled.any():
            reduced[filled] = operation.reduceat(values, self.offsets[:-1][filled], axis=0, dtype=np.float64)
        return reduced
