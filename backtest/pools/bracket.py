"""The bracket quinella: the brackets of the first two, in any order. A bet may name one bracket twice.

Two starters represent a combination: the first of each bracket, or the first two of one bracket.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np

from gayau.backtest.pools.chances import Chances, Rows
from gayau.backtest.pools.combinations import Layout, Numbers, finishing_orders, immutable_copy
from gayau.backtest.pools.markets import shared_property
from gayau.backtest.pools.pool import Pool
from gayau.support.errors import GayauError
from gayau.support.keys import pair_keys

_MAX_BRACKET = 99


@dataclass(frozen=True)
class _BracketLayout(Layout):
    brackets: Numbers
    """Each starter's bracket."""

    @cached_property
    def _pairs(self) -> dict[tuple[int, int], tuple[int, int]]:
        """The slots that represent each pair of brackets."""
        pairs: dict[tuple[int, int], tuple[int, int]] = {}
        starters = sorted(zip(self.brackets, range(self.starters), strict=True))
        for (one, first), (other, second) in combinations(starters, 2):
            pairs.setdefault((one, other), (first, second))
        return dict(sorted(pairs.items()))

    @cached_property
    def slots(self) -> np.ndarray:
        return immutable_copy(np.array(list(self._pairs.values()), np.intp).reshape(-1, 2).T)

    @property
    def named(self) -> np.ndarray:
        return np.array(self.brackets)[self.slots]

    @property
    def count(self) -> int:
        return len(self._pairs)

    def winners(self, depth: int) -> np.ndarray:
        brackets = np.array(self.brackets)
        first_two = np.sort(brackets[finishing_orders(depth, self.starters)[:2]], axis=0)
        return np.searchsorted(pair_keys(*brackets[self.slots]), pair_keys(*first_two))[None]


class BracketPool(Pool):
    @shared_property
    def labels(self) -> np.ndarray:
        """Each starter's bracket, or 0 where that is unknown."""
        brackets = self.history.starters["bracket"].to_numpy()
        return np.where((brackets >= 1) & (brackets <= _MAX_BRACKET), brackets, 0).astype(np.int64)

    @shared_property
    def layouts(self) -> tuple[np.ndarray, list[Layout]]:
        distinct: dict[Numbers, int] = {}
        index = [
            distinct.setdefault(brackets if is_open else (), len(distinct))
            for brackets, is_open in zip(self._race_brackets, self._open_list, strict=True)
        ]
        return np.array(index, np.intp), [_BracketLayout(self.shape, len(each), each) for each in distinct]

    def locate(self, races: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        keys, rows = self._sorted_keys
        wanted = pair_keys(races, numbers)
        at = np.searchsorted(keys, wanted)
        at[1] += numbers[0] == numbers[1]
        return np.where(keys[at] == wanted, rows[at], -1)

    def horse_rows(self, races: np.ndarray, numbers: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return -1 throughout, since a bracket is not a horse."""
        return np.full_like(rows, -1)

    def was_declared(self, race: int, numbers: Numbers) -> bool:
        withdrawn = self.history.withdrawn
        brackets = [*self._race_brackets[race], *withdrawn["bracket"][withdrawn["race"] == race]]
        return all(brackets.count(number) >= numbers.count(number) for number in numbers)

    def check_declared(self, race: int, numbers: Numbers) -> None:
        # The pool may be closed because the brackets are unknown.
        if self.open[race] and not self.was_declared(race, numbers):
            raise GayauError(f"This race has no pair of runners in the brackets {numbers}.", "invalid_bet")

    def chance(self, chances: Chances, races: np.ndarray, rows: Rows) -> np.ndarray:
        """Sum the Quinella probabilities of every pair of runners in the two brackets."""
        keys, members = self._sorted_keys
        brackets = self._keys[np.array(np.broadcast_arrays(*rows))]
        starts = np.searchsorted(keys, brackets)
        sizes = np.searchsorted(keys, brackets + 1) - starts
        chance, different = np.zeros(brackets.shape[1:]), brackets[0] != brackets[1]
        for first in range(sizes[0].max(initial=0)):
            for second in range(sizes[1].max(initial=0)):
                exists = (first < sizes[0]) & (second < sizes[1]) & (different | (first < second))
                pair = [members[starts[0][exists] + first], members[starts[1][exists] + second]]
                chance[exists] += chances.of(self.shape, pair)
        return chance

    def _is_offered(self) -> np.ndarray:
        return super()._is_offered() & (self.history.fields.sum(self.labels == 0) == 0)

    def _requires(self, numbers: Numbers) -> Numbers:
        return (numbers[0], -numbers[0]) if numbers[0] == numbers[1] else numbers

    @shared_property
    def running(self) -> list[frozenset[int]]:
        """Each race's brackets and, negated, those that hold more than one starter."""
        sets = {
            brackets: frozenset([*brackets, *(-each for each in brackets if brackets.count(each) > 1)])
            for brackets in set(self._race_brackets)
        }
        return [sets[brackets] for brackets in self._race_brackets]

    @shared_property
    def _race_brackets(self) -> list[Numbers]:
        brackets = self.labels.tolist()
        return [tuple(brackets[start:stop]) for start, stop in pairwise(self.history.fields.offsets.tolist())]

    @shared_property
    def _keys(self) -> np.ndarray:
        """Each starter's race and bracket, as one integer."""
        return pair_keys(self.history.fields.race, self.labels)

    @shared_property
    def _sorted_keys(self) -> tuple[np.ndarray, np.ndarray]:
        """The keys in order and their rows, padded so that a search may look two past the end."""
        rows = np.argsort(self._keys, kind="stable")
        return np.append(self._keys[rows], [np.iinfo(np.int64).max] * 2), np.append(rows, [-1, -1])
