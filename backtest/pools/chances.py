"""The probabilities of places and combinations, from win probabilities.

Each place goes to one of the runners still left, in proportion to its win probability raised to that
place's discount (Benter, 1994). Discounts of 1 are Harville's formula, which overrates favourites.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np

from gayau.backtest.pools.running_fit import running_fit, steps
from gayau.data.fields import Fields
from gayau.data.history import History
from gayau.data.tables import Pool

_USUAL_DISCOUNTS = np.array([0.85, 0.72, 0.62])
_DOUBT = np.full(3, 0.1)
_RANGE = (0.0, 1.0)
_LEAST = 1e-9
"""No runner's chance is less, so that somebody always fills the next place."""


@dataclass(frozen=True, eq=False)
class Chances:
    fields: Fields
    win: np.ndarray
    discounts: Callable[[], np.ndarray]
    """Each race's discounts for second, third and fourth. Win bets never ask."""

    def of(self, pool: Pool, rows: np.ndarray) -> np.ndarray:
        """The probability that each column of starters wins the pool."""
        if pool.places == 1:
            return self.win[rows[0]]
        if pool.ordered:
            return self._in_order(*rows)
        if pool.picks == pool.places:
            return np.sum([self._in_order(*order) for order in permutations(rows)], axis=0)
        if pool.picks == 2:
            return self._both_placed(*rows)
        return (self._first_two if pool.places == 2 else self._first_three)[rows[0]]

    def _in_order(self, *order: np.ndarray) -> np.ndarray:
        chance = self._strengths[0][order[0]]
        for place, strength in enumerate(self._strengths[1 : len(order)], start=1):
            own = strength[order[place]]
            left = 1 - strength[order[0]]
            for ahead in order[1:place]:
                left -= strength[ahead]
            chance *= own / np.maximum(left, own)
        return chance

    @cached_property
    def _first_two(self) -> np.ndarray:
        first, second = self._strengths[:2]
        return first + second * self._rivals(first / np.maximum(1 - second, _LEAST))

    @cached_property
    def _first_three(self) -> np.ndarray:
        # Every pair stands in `_pairs` under both of its runners.
        return self._first_two + self._strengths[2] * (self._rivals(self._pairs) - self._pairs) / 2

    def _both_placed(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        third, pair = self._strengths[2], self._pair(one, other)
        with_a_stranger = third[other] * (self._pairs[one] - pair) + third[one] * (self._pairs[other] - pair)
        return self._in_order(one, other) + self._in_order(other, one) + with_a_stranger

    def _rivals(self, values: np.ndarray) -> np.ndarray:
        return self.fields.sum(values)[self.fields.race] - values

    def _pair(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Times a third runner's strength, the chance that it runs third behind these two."""
        third = self._strengths[2]
        left = np.maximum(1 - third[one] - third[other], _LEAST)
        return (self._in_order(one, other) + self._in_order(other, one)) / left

    @cached_property
    def _pairs(self) -> np.ndarray:
        """Each runner's `_pair` with every rival, added up."""
        fields, total = self.fields, np.zeros(len(self.win))
        behind = fields.offsets[fields.race + 1] - np.arange(len(self.win)) - 1
        for gap in range(1, fields.sizes.max()):
            one = np.flatnonzero(behind >= gap)
            pair = self._pair(one, one + gap)
            total[one] += pair
            total[one + gap] += pair
        return total

    @cached_property
    def _strengths(self) -> np.ndarray:
        """For each place, each runner's share of its field's strength."""
        log = np.log(np.maximum(self.win, _LEAST))
        powers = [np.ones(len(self.fields)), *self.discounts().T]
        return np.array([self.fields.normalise(np.exp(log * power[self.fields.race])) for power in powers])


def fit_discounts(history: History, win: np.ndarray) -> np.ndarray:
    """Each race's discounts for second, third and fourth, by maximum likelihood on earlier races."""
    position = np.nan_to_num(history.starters["position"].to_numpy(), nan=np.inf)
    places = np.arange(2, 5)
    took, left = position[:, None] == places, position[:, None] >= places
    # A dead heat, or a table that lists only winners, does not say who took the place.
    clear = history.fields.sum(took) == 1
    races = np.flatnonzero(history.sound & clear.any(axis=1))
    log = np.log(np.maximum(win, _LEAST))[:, None]

    def evidence(seen: slice, discounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        fields, rows = history.fields.select(races[seen]), history.fields.rows(races[seen])
        strength = np.exp(log[rows] * np.clip(discounts, *_RANGE)) * left[rows]
        share = np.nan_to_num(fields.normalise(strength)) * clear[races[seen]][fields.race]
        mean = fields.sum(share * log[rows])
        slope = (fields.sum(took[rows] * log[rows]) - mean) * clear[races[seen]]
        return slope.sum(axis=0), np.diag((fields.sum(share * log[rows] ** 2) - mean**2).sum(axis=0))

    step = steps(history.days)
    return np.clip(running_fit(step, races, evidence, _USUAL_DISCOUNTS, _DOUBT), *_RANGE)[step]
