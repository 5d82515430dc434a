import math
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gayau.backtest.pools.chances import Chances, fit_discounts
from gayau.backtest.pools.combinations import listed
from gayau.data.fields import Fields
from gayau.data.tables import POOLS, Pool
from tests.backtest.racing import meeting

KINDS = [*POOLS.values(), Pool(1, 2, False)]
DISCOUNTS = [0.9, 0.7, 0.5]


def chances(weights, pool):
    """Of every combination, in the second of two races."""
    win = np.array([0.5, 0.5, *np.divide(weights, sum(weights))])
    both = Chances(Fields.of_sizes([2, len(weights)]), win, lambda: np.array([DISCOUNTS] * 2))
    return both.of(pool, listed(pool, len(weights)) + 2)


@given(st.lists(st.floats(0, 1), min_size=4, max_size=9).filter(any), st.sampled_from(KINDS))
def test_a_pools_probabilities_sum_to_its_number_of_winners(weights, pool):
    chance = chances(weights, pool)
    assert chance.sum() == pytest.approx(math.comb(pool.places, pool.picks), abs=1e-4)
    assert chance.min() >= 0
    assert chance.max() <= 1 + 1e-4


@pytest.mark.parametrize("pool", KINDS)
def test_probabilities_match_a_count_over_every_finishing_order(pool):
    win = np.array([0.4, 0.25, 0.15, 0.1, 0.07, 0.03])
    counted = dict.fromkeys(map(tuple, listed(pool, 6).T), 0.0)
    for order in permutations(range(6), pool.places):
        chance = math.prod(
            win[runner] ** power / np.delete(win**power, order[:place]).sum()
            for place, (runner, power) in enumerate(zip(order, [1, *DISCOUNTS], strict=False))
        )
        for combination in counted:
            counted[combination] += chance * (
                combination == order if pool.ordered else set(combination) <= set(order)
            )
    assert chances(win, pool) == pytest.approx(list(counted.values()))


def test_discounts_start_at_the_usual_ones_and_move_to_those_of_earlier_races():
    history, true = meeting(races=10, days=400), [0.6, 0.9, 0.3]
    log, random = np.log(history.board().market).reshape(-1, 8), np.random.default_rng(0)
    position = np.full(log.shape, 5.0)
    for place, power in enumerate([1, *true], start=1):
        score = np.where(position < place, -np.inf, log * power + random.gumbel(size=log.shape))
        position[np.arange(len(log)), score.argmax(axis=1)] = place
    history = replace(history, starters=history.starters.assign(position=position.ravel()))
    discounts = fit_discounts(history, history.board().market)
    assert discounts[0].tolist() == [0.85, 0.72, 0.62]
    assert discounts[-1] == pytest.approx(true, abs=0.05)
