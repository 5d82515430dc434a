"""The probabilities of places and combinations, from win probabilities.

Each place goes to one of the runners still left, in proportion to its win probability raised to that
place's discount (Benter, 1994). Discounts of 1 are Harville's formula, which overrates favourites. A
single power then overrates longshots, so the part of a chance that lies below 3% has a further one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np

from gayau.data.fields import Fields
from gayau.data.history import History
from gayau.data.tables import Pool
from gayau.support.running_fit import running_fit, steps

_USUAL = np.array([[0.8, 0.66, 0.56], [0.25, 0.25, 0.25]])
"""The discounts for second, third and fourth, then the further ones for longshots."""
_SD = np.array([[0.1], [0.2]]).repeat(3, axis=1)
_LONGSHOT = 0.03
_LEAST = 1e-9
"""No runner's chance is less, so that somebody always fills the next place."""


@dataclass(frozen=True, eq=False)
class Chances:
    fields: Fields
    win: np.ndarray
    discounts: Callable[[], np.ndarray]
    """From `fit_discounts`. Win bets never ask."""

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
        fields, logs = self.fields, _logs(self.win)
        later = [
            np.exp(logs[0] * usual[fields.race] + logs[1] * further[fields.race])
            for usual, further in self.discounts().T
        ]
        return np.array([fields.normalise(np.maximum(each, _LEAST)) for each in (self.win, *later)])


def fit_discounts(history: History, win: np.ndarray) -> np.ndarray:
    """Each race's discounts, laid out as `_USUAL` is, by maximum likelihood on earlier races."""
    position = np.nan_to_num(history.starters["position"].to_numpy(), nan=np.inf)
    places = np.arange(2, 5)[:, None]
    # A dead heat, or a table that lists only winners, does not say who took the place.
    clear = (history.fields.sum((position == places).T) == 1).T
    races = np.flatnonzero(history.sound & clear.any(axis=0))
    logs, clear = _logs(win), clear[:, history.fields.race]
    took, left = clear & (position == places), clear & (position >= places)

    def evidence(seen: slice, discounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        fields, rows = history.fields.select(races[seen]), history.fields.rows(races[seen])
        log = logs[:, rows]
        slope, information = np.zeros((2, 3)), np.zeros((2, 3, 2, 3))
        for place, powers in enumerate(discounts.reshape(2, 3).T.clip(0, 1)):
            share = np.nan_to_num(fields.normalise(np.exp(powers @ log) * left[place][rows]), copy=False)
            means = np.add.reduceat(log * share, fields.offsets[:-1], axis=1)
            slope[:, place] = log @ (took[place][rows] - share)
            information[:, place, :, place] = (log * share) @ log.T - means @ means.T
        return slope.ravel(), information.reshape(6, 6)

    step = steps(history.days)
    fitted = running_fit(step, races, evidence, _USUAL.ravel(), _SD.ravel())
    return fitted.clip(0, 1).reshape(-1, *_USUAL.shape)[step]


def _logs(win: np.ndarray) -> np.ndarray:
    """What the two kinds of discount multiply."""
    log = np.log(np.maximum(win, _LEAST))
    return np.array([log, np.minimum(log - np.log(_LONGSHOT), 0)])
