import math
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gayau.backtest.pools.chances import Chances, fit_discounts
from gayau.backtest.pools.combinations import all_combinations
from gayau.data.fields import Fields
from gayau.data.tables import POOLS, PoolShape
from tests.backtest.racing import meeting

SHAPES = [*dict.fromkeys(POOLS.values()), PoolShape(1, 2), PoolShape(1, 4)]
DISCOUNTS = np.array([[0.6, 0.9, 0.3], [0.3, 0.2, 0.4]])


def strength(win, place):
    usual, further = DISCOUNTS[:, place - 2] if place > 1 else (1, 0)
    return win**usual * np.minimum(win / 0.03, 1) ** further


def chances(weights, pool):
    """Return the chance of every combination, in the second of two races."""
    win = np.array([0.5, 0.5, *np.divide(weights, sum(weights))])
    both = Chances(Fields.of_sizes([2, len(weights)]), win, lambda: np.array([DISCOUNTS] * 2))
    return both.of(pool, all_combinations(pool, len(weights)) + 2)


@pytest.mark.slow
@given(st.lists(st.floats(0, 1), min_size=4, max_size=9).filter(any), st.sampled_from(SHAPES))
def test_a_pools_probabilities_sum_to_its_number_of_winners(weights, pool):
    chance = chances(weights, pool)
    assert chance.sum() == pytest.approx(math.comb(pool.places, pool.picks), abs=1e-4)
    assert chance.min() >= 0
    assert chance.max() <= 1 + 1e-4


@pytest.mark.parametrize("pool", SHAPES)
def test_probabilities_match_a_count_over_every_finishing_order(pool):
    win = np.array([0.4, 0.25, 0.15, 0.1, 0.09, 0.01])
    counted = dict.fromkeys(map(tuple, all_combinations(pool, 6).T), 0.0)
    for order in permutations(range(6), pool.places):
        chance = math.prod(
            strength(win[runner], ahead + 1) / np.delete(strength(win, ahead + 1), order[:ahead]).sum()
            for ahead, runner in enumerate(order)
        )
        for combination in counted:
            counted[combination] += chance * (
                combination == order if pool.ordered else set(combination) <= set(order)
            )
    assert chances(win, pool) == pytest.approx(list(counted.values()))


def test_discounts_start_at_the_usual_ones_and_move_to_those_of_earlier_races():
    history = meeting((2.5, 4, 5, 7, 9, 25, 90, 300), races=10, days=400)
    win, random = history.board().market.reshape(-1, 8), np.random.default_rng(0)
    position = np.full(win.shape, 5.0)
    for place in (1, 2, 3, 4):
        score = np.where(
            position < place, -np.inf, np.log(strength(win, place)) + random.gumbel(size=win.shape)
        )
        position[np.arange(len(win)), score.argmax(axis=1)] = place
    history = replace(history, starters=history.starters.assign(position=position.ravel()))
    discounts = fit_discounts(history, history.board().market)
    assert discounts[0, 0].tolist() == [0.8, 0.66, 0.56]
    assert discounts[-1, 0] == pytest.approx(DISCOUNTS[0], abs=0.06)
    assert discounts[-1, 1] == pytest.approx(DISCOUNTS[1], abs=0.15)
