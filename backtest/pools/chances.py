"""The probabilities of places and combinations, from win probabilities.

Each place goes to one of the runners still left, in proportion to its win probability raised to that
place's discount (Benter, 1994). Discounts of 1 give the formula of Harville (1973), which overrates
favourites. A single power then overrates longshots, so the part of a probability below 3% has a second
discount. The model's own opinion of who is placed, its place edge, is a third term.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np

from gayau.backtest.pools.combinations import all_combinations
from gayau.data.fields import Fields
from gayau.data.history import History
from gayau.data.tables import POOLS, PoolShape
from gayau.support.regression import Derivatives, logit_derivatives, running_fit, steps

PRIOR_DISCOUNTS = np.array([[0.8, 0.66, 0.56], [0.25, 0.25, 0.25], [0.5, 0.5, 0.5]])
"""The columns are second, third and fourth. The rows are the discounts, the longshots' discounts and the
weights of the place edge. They are round figures from Hong Kong, which the running fit soon replaces."""
_PRIOR_SD = np.array([[0.1], [0.2], [0.4]]).repeat(3, axis=1)
_UPPER_BOUNDS = np.array([[1], [1], [2]])
_LONGSHOT = 0.03
"""A judgement: with one discount, runners under 1% in Hong Kong are given half as many places again
as they get."""
_MIN_CHANCE = 1e-9
"""A floor on each runner's strength, so that somebody always fills the next place."""
_MIN_BATCH = 256
"""The fewest races whose strengths are computed together."""

Rows = Sequence[np.ndarray] | np.ndarray
"""Combinations, as an array of starters' rows for each pick. The arrays broadcast together."""


@dataclass(eq=False)
class Chances:
    """Computes combinations' probabilities for a batch of races at a time, so one race costs little."""

    fields: Fields
    win: np.ndarray
    discounts: Callable[[], np.ndarray]
    """Returns the result of `fit_discounts`. It is a function because Win bets never need it."""
    place_edge: np.ndarray | None = None
    _batch: "_Batch | None" = None

    def of(self, shape: PoolShape, rows: Rows) -> np.ndarray:
        """Return the probability that each combination wins a pool of this shape."""
        if shape.places == 1 or not rows[0].size:
            return self.win[rows[0]]
        lowest, highest = int(rows[0].min()), int(rows[0].max())
        if not (self._batch and lowest in self._batch.rows and highest in self._batch.rows):
            self._batch = self._batch_covering(lowest, highest)
        return self._batch.of(shape, [row - self._batch.rows.start for row in rows])

    def _batch_covering(self, lowest: int, highest: int) -> "_Batch":
        start = self.fields.race[lowest]
        stop = min(max(self.fields.race[highest] + 1, start + _MIN_BATCH), len(self.fields))
        rows = slice(self.fields.offsets[start], self.fields.offsets[stop])
        fields = Fields.of_sizes(self.fields.sizes[start:stop])
        terms = _predictors(self.win[rows], None if self.place_edge is None else self.place_edge[rows])
        logs = [terms[0]]
        for weights in self.discounts()[start:stop].T:
            logs.append(sum(term * weight[fields.race] for term, weight in zip(terms, weights, strict=True)))
        strengths = [fields.normalise(np.maximum(np.exp(log), _MIN_CHANCE)) for log in logs]
        return _Batch(range(rows.start, rows.stop), fields, strengths)


@dataclass(frozen=True, eq=False)
class _Batch:
    """Consecutive races. Its methods count rows from the batch's first starter."""

    rows: range
    fields: Fields
    strengths: list[np.ndarray]
    """For each place, each runner's share of its field's strength."""

    def of(self, shape: PoolShape, rows: list[np.ndarray]) -> np.ndarray:
        if shape.ordered:
            return self._in_order(*rows)
        if shape.picks == shape.places:
            return sum(self._in_order(*order) for order in permutations(rows))  # type: ignore[return-value]
        if shape.picks == 2:
            return self._both_placed(*rows)
        if shape.places == 4:
            return self._first_three[rows[0]] + self._fourth(rows[0])
        return (self._first_two if shape.places == 2 else self._first_three)[rows[0]]

    def _in_order(self, *order: np.ndarray) -> np.ndarray:
        chance = self.strengths[0][order[0]]
        for place, strength in enumerate(self.strengths[1 : len(order)], start=1):
            left = 1 - sum(strength[ahead] for ahead in order[:place])
            chance = chance / np.maximum(left, _MIN_CHANCE**2) * strength[order[place]]
        return chance

    @cached_property
    def _first_two(self) -> np.ndarray:
        first, second = self.strengths[:2]
        return first + second * self._sum_of_rivals(first / np.maximum(1 - second, _MIN_CHANCE))

    @cached_property
    def _first_three(self) -> np.ndarray:
        # `_pair_totals` counts every pair twice, once under each of its runners.
        return (
            self._first_two
            + self.strengths[2] * (self._sum_of_rivals(self._pair_totals) - self._pair_totals) / 2
        )

    def _fourth(self, rows: np.ndarray) -> np.ndarray:
        """Return the chances of running fourth. They sum over every trio, so other races are skipped."""
        fields, fourth, chance = self.fields, self.strengths[3], np.zeros(self.fields.offsets[-1])
        for race in np.unique(fields.race[rows]).tolist():
            first, size = fields.offsets[race], fields.sizes[race]
            slots = all_combinations(POOLS["trio"], int(size))
            left = np.maximum(1 - fourth[slots + first].sum(axis=0), _MIN_CHANCE)
            trios = self.of(POOLS["trio"], list(slots + first)) / left
            chance[first : first + size] = trios.sum() - np.bincount(slots.ravel(), np.tile(trios, 3), size)
        return fourth[rows] * chance[rows]

    def _both_placed(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        third, pair = self.strengths[2], self._pair_weight(one, other)
        with_another = third[other] * (self._pair_totals[one] - pair) + third[one] * (
            self._pair_totals[other] - pair
        )
        return self._in_order(one, other) + self._in_order(other, one) + with_another

    def _sum_of_rivals(self, values: np.ndarray) -> np.ndarray:
        return self.fields.sum(values)[self.fields.race] - values

    def _pair_weight(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Return the factor from another runner's strength to its chance of third behind these two."""
        third = self.strengths[2]
        left = np.maximum(1 - third[one] - third[other], _MIN_CHANCE)
        return (self._in_order(one, other) + self._in_order(other, one)) / left

    @cached_property
    def _pair_totals(self) -> np.ndarray:
        """The sum of each runner's `_pair_weight` with every rival."""
        fields, total = self.fields, np.zeros(self.fields.offsets[-1])
        behind = fields.offsets[fields.race + 1] - np.arange(len(total)) - 1
        for gap in range(1, fields.sizes.max()):
            one = np.flatnonzero(behind >= gap)
            pair = self._pair_weight(one, one + gap)
            total[one] += pair
            total[one + gap] += pair
        return total


def fit_discounts(history: History, win: np.ndarray, place_edge: np.ndarray | None = None) -> np.ndarray:
    """Fit each race's discounts on earlier races, by a conditional logit for each place."""
    position = np.nan_to_num(history.starters["position"].to_numpy(), nan=np.inf)
    places = np.arange(2, 5)[:, None]
    # A dead heat, or a table that lists only winners, does not say who took the place.
    unique = (history.fields.sum((position == places).T) == 1).T
    races = np.flatnonzero(history.sound & unique.any(axis=0))
    terms, unique = _predictors(win, place_edge), unique[:, history.fields.race]
    took, left = unique & (position == places), unique & (position >= places)
    count = len(terms)

    def derivatives(batch: slice, discounts: np.ndarray) -> Derivatives:
        fields, rows = history.fields.select(races[batch]), history.fields.rows(races[batch])
        log = terms[:, rows]
        gradient, information = np.zeros((count, 3)), np.zeros((count, 3, count, 3))
        for place, powers in enumerate(discounts.reshape(count, 3).clip(0, _UPPER_BOUNDS[:count]).T):
            share = np.nan_to_num(fields.normalise(np.exp(powers @ log) * left[place][rows]), copy=False)
            gradient[:, place], information[:, place, :, place] = logit_derivatives(
                fields, log, share, took[place][rows]
            )
        return gradient.ravel(), information.reshape(gradient.size, gradient.size)

    step = steps(history.days)
    fitted = running_fit(step, races, derivatives, PRIOR_DISCOUNTS[:count].ravel(), _PRIOR_SD[:count].ravel())
    return fitted.reshape(-1, count, 3).clip(0, _UPPER_BOUNDS[:count])[step]


def _predictors(win: np.ndarray, place_edge: np.ndarray | None) -> np.ndarray:
    """Return the terms that the rows of `PRIOR_DISCOUNTS` multiply."""
    log = np.log(np.maximum(win, _MIN_CHANCE))
    edge = [] if place_edge is None else [np.nan_to_num(place_edge)]
    return np.array([log, np.minimum(log - np.log(_LONGSHOT), 0), *edge])
