"""The probabilities of places and combinations, from win probabilities.

Each place goes to one of the runners still left, in proportion to its win probability raised to that
place's discount (Benter, 1994). Discounts of 1 are Harville's formula, which overrates favourites. A
single power then overrates longshots, so the part of a chance that lies below 3% has a further one. A
model's own opinion of who runs a place, its place edge, is a third term.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations

import numpy as np

from gayau.backtest.pools.combinations import listed
from gayau.data.fields import Fields
from gayau.data.history import History
from gayau.data.tables import POOLS, Pool
from gayau.support.running_fit import running_fit, steps

USUAL_DISCOUNTS = np.array([[0.8, 0.66, 0.56], [0.25, 0.25, 0.25], [0.5, 0.5, 0.5]])
"""For second, third and fourth: the discounts, the further ones for longshots, the place edge's weights."""
_SD = np.array([[0.1], [0.2], [0.4]]).repeat(3, axis=1)
_MOST = np.array([[1], [1], [2]])
_LONGSHOT = 0.03
_LEAST = 1e-9
"""No runner's chance is less, so that somebody always fills the next place."""
_LEAST_SPAN = 256
"""Races that are worked out together."""

Rows = Sequence[np.ndarray] | np.ndarray
"""Combinations: for each pick an array of rows of the starters. The arrays broadcast together."""


@dataclass(frozen=True, eq=False)
class Chances:
    """Only the span of races that is asked about is worked out, so that one race costs little."""

    fields: Fields
    win: np.ndarray
    discounts: Callable[[], np.ndarray]
    """From `fit_discounts`. Win bets never ask."""
    place_edge: np.ndarray | None = None
    _latest: list[tuple[range, "_Span"]] = field(default_factory=list, init=False)

    def of(self, pool: Pool, rows: Rows) -> np.ndarray:
        """The probability that each combination wins the pool."""
        if pool.places == 1 or not rows[0].size:
            return self.win[rows[0]]
        first, span = self._span(rows[0])
        return span.of(pool, [row - first for row in rows])

    def _span(self, rows: np.ndarray) -> tuple[int, "_Span"]:
        fields, lowest, highest = self.fields, int(rows.min()), int(rows.max())
        if not any(lowest in held and highest in held for held, _ in self._latest):
            start = fields.race[lowest]
            races = slice(start, min(max(fields.race[highest] + 1, start + _LEAST_SPAN), len(fields)))
            own = slice(fields.offsets[races.start], fields.offsets[races.stop])
            terms = _terms(self.win[own], None if self.place_edge is None else self.place_edge[own])
            span = _Span.discounted(Fields.of_sizes(fields.sizes[races]), terms, self.discounts()[races])
            self._latest[:] = [(range(own.start, own.stop), span)]
        held, span = self._latest[0]
        return held.start, span


@dataclass(frozen=True, eq=False)
class _Span:
    fields: Fields
    strengths: list[np.ndarray]
    """For each place, each runner's share of its field's strength."""

    @classmethod
    def discounted(cls, fields: Fields, terms: np.ndarray, discounts: np.ndarray) -> "_Span":
        later = [
            sum(term * weight[fields.race] for term, weight in zip(terms, weights, strict=True))
            for weights in discounts.T
        ]
        return cls(fields, [fields.normalise(np.maximum(np.exp(log), _LEAST)) for log in (terms[0], *later)])

    def of(self, pool: Pool, rows: list[np.ndarray]) -> np.ndarray:
        if pool.ordered:
            return self._in_order(*rows)
        if pool.picks == pool.places:
            return sum(self._in_order(*order) for order in permutations(rows))  # type: ignore[return-value]
        if pool.picks == 2:
            return self._both_placed(*rows)
        if pool.places == 4:
            return self._first_three[rows[0]] + self._fourth(rows[0])
        return (self._first_two if pool.places == 2 else self._first_three)[rows[0]]

    def _in_order(self, *order: np.ndarray) -> np.ndarray:
        chance = self.strengths[0][order[0]]
        for place, strength in enumerate(self.strengths[1 : len(order)], start=1):
            left = 1 - sum(strength[ahead] for ahead in order[:place])
            chance = chance / np.maximum(left, _LEAST**2) * strength[order[place]]
        return chance

    @cached_property
    def _first_two(self) -> np.ndarray:
        first, second = self.strengths[:2]
        return first + second * self._rivals(first / np.maximum(1 - second, _LEAST))

    @cached_property
    def _first_three(self) -> np.ndarray:
        # Every pair stands in `_pairs` under both of its runners.
        return self._first_two + self.strengths[2] * (self._rivals(self._pairs) - self._pairs) / 2

    def _fourth(self, rows: np.ndarray) -> np.ndarray:
        """It takes every trio of a field, so only these runners' races are worked out."""
        fields, fourth, chance = self.fields, self.strengths[3], np.zeros(self.fields.offsets[-1])
        for race in np.unique(fields.race[rows]).tolist():
            first, size = fields.offsets[race], fields.sizes[race]
            slots = listed(POOLS["trio"], int(size))
            left = np.maximum(1 - fourth[slots + first].sum(axis=0), _LEAST)
            trios = self.of(POOLS["trio"], list(slots + first)) / left
            chance[first : first + size] = trios.sum() - np.bincount(slots.ravel(), np.tile(trios, 3), size)
        return fourth[rows] * chance[rows]

    def _both_placed(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        third, pair = self.strengths[2], self._pair(one, other)
        with_a_stranger = third[other] * (self._pairs[one] - pair) + third[one] * (self._pairs[other] - pair)
        return self._in_order(one, other) + self._in_order(other, one) + with_a_stranger

    def _rivals(self, values: np.ndarray) -> np.ndarray:
        return self.fields.sum(values)[self.fields.race] - values

    def _pair(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Times a third runner's strength, the chance that it runs third behind these two."""
        third = self.strengths[2]
        left = np.maximum(1 - third[one] - third[other], _LEAST)
        return (self._in_order(one, other) + self._in_order(other, one)) / left

    @cached_property
    def _pairs(self) -> np.ndarray:
        """Each runner's `_pair` with every rival, added up."""
        fields, total = self.fields, np.zeros(self.fields.offsets[-1])
        behind = fields.offsets[fields.race + 1] - np.arange(len(total)) - 1
        for gap in range(1, fields.sizes.max()):
            one = np.flatnonzero(behind >= gap)
            pair = self._pair(one, one + gap)
            total[one] += pair
            total[one + gap] += pair
        return total


def fit_discounts(history: History, win: np.ndarray, place_edge: np.ndarray | None = None) -> np.ndarray:
    """Each race's discounts, laid out as `USUAL_DISCOUNTS` is, by maximum likelihood on earlier races."""
    position = np.nan_to_num(history.starters["position"].to_numpy(), nan=np.inf)
    places = np.arange(2, 5)[:, None]
    # A dead heat, or a table that lists only winners, does not say who took the place.
    clear = (history.fields.sum((position == places).T) == 1).T
    races = np.flatnonzero(history.sound & clear.any(axis=0))
    terms, clear = _terms(win, place_edge), clear[:, history.fields.race]
    took, left = clear & (position == places), clear & (position >= places)
    count = len(terms)

    def evidence(seen: slice, discounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        fields, rows = history.fields.select(races[seen]), history.fields.rows(races[seen])
        log = terms[:, rows]
        slope, information = np.zeros((count, 3)), np.zeros((count, 3, count, 3))
        for place, powers in enumerate(discounts.reshape(count, 3).clip(0, _MOST[:count]).T):
            share = np.nan_to_num(fields.normalise(np.exp(powers @ log) * left[place][rows]), copy=False)
            means = np.add.reduceat(log * share, fields.offsets[:-1], axis=1)
            slope[:, place] = log @ (took[place][rows] - share)
            information[:, place, :, place] = (log * share) @ log.T - means @ means.T
        return slope.ravel(), information.reshape(slope.size, slope.size)

    step = steps(history.days)
    fitted = running_fit(step, races, evidence, USUAL_DISCOUNTS[:count].ravel(), _SD[:count].ravel())
    return fitted.reshape(-1, count, 3).clip(0, _MOST[:count])[step]


def _terms(win: np.ndarray, place_edge: np.ndarray | None) -> np.ndarray:
    """What the discounts multiply."""
    log = np.log(np.maximum(win, _LEAST))
    further = [] if place_edge is None else [np.nan_to_num(place_edge)]
    return np.array([log, np.minimum(log - np.log(_LONGSHOT), 0), *further])
