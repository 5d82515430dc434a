import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from benchmarks.verdicts import sweep_rates
from gayau.data.rules import load_rules
from gayau.research.sweeps.walk_forward import NO_CHOICE, choices, steps


def test_each_step_follows_the_leader_of_all_earlier_steps():
    profit = np.array([[5, -1, -9, 0], [1, 2, 0, 99]])
    assert choices(profit, np.ones_like(profit)).tolist() == [NO_CHOICE, 0, 0, 1]


def test_a_cell_that_has_not_bet_is_not_followed():
    profit, bets = np.array([[0, 0, 0], [0, -5, 0]]), np.array([[0, 0, 0], [0, 1, 0]])
    assert choices(profit, bets).tolist() == [NO_CHOICE, NO_CHOICE, 1]


@given(arrays(int, (2, 4, 6), elements=st.integers(-9, 9)), st.integers(0, 5))
def test_a_choice_ignores_its_own_step_and_all_later_ones(profits, step):
    real, nonsense = profits
    mixed = np.hstack([real[:, :step], nonsense[:, step:]])
    assert choices(mixed, abs(mixed))[step] == choices(real, abs(real))[step]


@pytest.mark.parametrize(
    ("days", "unit", "last"),
    [
        (["2018-07-01", "2018-09-01", "2019-09-01"], "season", "2019/20"),
        (["2018-09-01", "2018-10-01", "2019-09-01"], "month", "2019-09"),
        (["2018-09-01", "2018-09-05", "2018-10-01"], "race day", "2018-10-01"),
    ],
)
def test_a_short_period_is_walked_in_shorter_steps(days, unit, last):
    found, step, names = steps(np.array(days, "datetime64[D]"), load_rules())
    assert (found, step.tolist(), names[-1]) == (unit, [0, 1, 2], last)


@pytest.mark.slow
def test_two_hundred_fair_cells_fool_hindsight_but_not_the_verdict():
    found = sweep_rates(150, races=200)
    assert found.best_alone > 0.8
    assert max(found.walk_forward, found.best_allowing_for_tries) <= 0.05


def test_one_good_cell_among_two_hundred_is_usually_found():
    assert sweep_rates(40, edge=0.3).walk_forward >= 0.7
