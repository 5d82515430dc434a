"""The bracket quinella: the brackets of the first two, in any order. A bet may name one bracket twice.

A combination is held as two starters: the first of each bracket, or the first two of one.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from gayau.backtest.pools.chances import Chances, Rows
from gayau.backtest.pools.combinations import Layout, frozen, listed
from gayau.backtest.pools.pool_history import PoolHistory
from gayau.data.tables import Pool

_MOST_BRACKETS = 99


@dataclass(frozen=True)
class _BracketLayout(Layout):
    brackets: bytes
    """Each starter's."""

    @cached_property
    def _pairs(self) -> dict[tuple[int, int], tuple[int, int]]:
        """The slots that stand for each pair of brackets."""
        pairs: dict[tuple[int, int], tuple[int, int]] = {}
        for (one, first), (other, second) in combinations(
            sorted(zip(self.brackets, range(self.starters), strict=True)), 2
        ):
            pairs.setdefault((one, other), (first, second))
        return dict(sorted(pairs.items()))

    @cached_property
    def slots(self) -> np.ndarray:
        return frozen(np.array(list(self._pairs.values()), np.intp).reshape(-1, 2).T)

    @property
    def count(self) -> int:
        return len(self._pairs)

    def winners(self, depth: int) -> np.ndarray:
        first_two = np.frombuffer(self.brackets, np.uint8)[
            listed(Pool(depth, depth, True), self.starters)[:2]
        ]
        keys = [one << 8 | other for one, other in self._pairs]
        return np.searchsorted(keys, first_two.min(axis=0).astype(int) << 8 | first_two.max(axis=0))[None]


class BracketPool(PoolHistory):
    repeats = True

    @cached_property
    def labels(self) -> np.ndarray:
        """Zero where a starter's bracket is not known."""
        brackets = self.history.starters["bracket"].to_numpy()
        return np.where((brackets >= 1) & (brackets <= _MOST_BRACKETS), brackets, 0).astype(np.int64)

    @cached_property
    def open(self) -> np.ndarray:
        return self.offered() & (self.history.fields.sum(self.labels == 0) == 0)

    @cached_property
    def layouts(self) -> tuple[np.ndarray, list[Layout]]:
        brackets, fields = self.labels.astype(np.uint8).tobytes(), self.history.fields
        starts = fields.offsets[:-1]
        spans = map(slice, starts.tolist(), (starts + fields.sizes * self.open).tolist())
        distinct: dict[bytes, int] = {}
        which = np.array([distinct.setdefault(brackets[span], len(distinct)) for span in spans], np.intp)
        return which, [_BracketLayout(self.kind, len(each), each) for each in distinct]

    def locate(self, races: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        keys, rows = self._sorted
        wanted = races.astype(np.int64) << 32 | numbers
        at = np.searchsorted(keys, wanted)
        at[1] += numbers[0] == numbers[1]
        return np.where(keys[at] == wanted, rows[at], -1)

    def declared(self, race: int, numbers: tuple[int, ...]) -> bool:
        withdrawn = self.history.withdrawn
        brackets = [*self.labels[self.history.fields.rows(np.array([race]))]]
        brackets += withdrawn["bracket"][withdrawn["race"] == race].tolist()
        return all(brackets.count(number) >= numbers.count(number) for number in numbers)

    def needs(self, numbers: tuple[int, ...]) -> tuple[int, ...]:
        return (numbers[0], -numbers[0]) if numbers[0] == numbers[1] else numbers

    @cached_property
    def running(self) -> list[frozenset[int]]:
        """Each race's brackets and, negated, those that hold more than one starter."""
        brackets, offsets = self.labels.tolist(), self.history.fields.offsets.tolist()
        fields = [tuple(brackets[span]) for span in map(slice, offsets, offsets[1:])]
        sets = {
            field: frozenset([*field, *(-b for b in field if field.count(b) > 1)]) for field in set(fields)
        }
        return [sets[field] for field in fields]

    def chance(self, chances: Chances, races: np.ndarray, rows: Rows) -> np.ndarray:
        (keys, members), (one, other) = self._sorted, np.broadcast_arrays(*rows)
        brackets = self._keys[one], self._keys[other]
        starts = [np.searchsorted(keys, bracket) for bracket in brackets]
        sizes = [
            np.searchsorted(keys, bracket + 1) - start
            for bracket, start in zip(brackets, starts, strict=True)
        ]
        chance, apart = np.zeros(one.shape), brackets[0] != brackets[1]
        for first in range(sizes[0].max(initial=0)):
            for second in range(sizes[1].max(initial=0)):
                held = (first < sizes[0]) & (second < sizes[1]) & (apart | (first < second))
                chance[held] += chances.of(
                    self.kind, [members[starts[0][held] + first], members[starts[1][held] + second]]
                )
        return chance

    @cached_property
    def _keys(self) -> np.ndarray:
        """A whole number for each starter's race and bracket."""
        return self.history.fields.race << 32 | self.labels

    @cached_property
    def _sorted(self) -> tuple[np.ndarray, np.ndarray]:
        """The keys in order and their rows, with room to look two past the end."""
        rows = np.argsort(self._keys, kind="stable")
        return np.append(self._keys[rows], [np.iinfo(np.int64).max] * 2), np.append(rows, [-1, -1])
