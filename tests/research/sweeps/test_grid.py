import itertools

import numpy as np
import pytest

from gayau.research.spec import RunSpec
from gayau.research.sweeps.grid import expand_grid
from gayau.support.errors import GayauError


def grid(given, settings=None, **staking):
    return expand_grid(given, RunSpec.of("ev", settings=settings, **staking))


@pytest.mark.parametrize(
    "typed",
    ["0,0.1,0.2,0.3", " 0, .1,0.10,0.2 ,0.3,", "0:0.3:0.1", "0,0.1:0.35:0.1", np.array([0, 0.1, 0.2, 0.3])],
)
def test_values_are_the_same_however_they_are_typed(typed):
    assert [cell.spec.strategy.threshold for cell in grid({"threshold": typed}).cells] == [0, 0.1, 0.2, 0.3]


def test_every_combination_is_a_cell_and_keeps_the_fixed_settings():
    cells = grid({"max-odds": "5,9", "Pool": "Win,win+Quinella-Place"}, {"threshold": "0.2"}).cells
    assert [(cell.spec.strategy.max_odds, cell.spec.staking.pools) for cell in cells] == list(
        itertools.product([5, 9], [("win",), ("win", "quinella_place")])
    )
    assert {cell.spec.strategy.threshold for cell in cells} == {0.2}


def test_cells_that_the_strategy_refuses_are_set_aside():
    laid = grid({"min_odds": "10,2", "max_odds": "5,20"})
    assert (len(laid.cells), len(laid.refusals)) == (3, 1)


@pytest.mark.parametrize(
    ("given", "others", "message"),
    [
        ({}, {}, "needs values to try"),
        ({"threshold": " ,"}, {}, "has no values"),
        ({"treshold": "0,1"}, {}, "Did you mean 'threshold'"),
        ({"threshold": "0,high"}, {}, "cannot be 'high'"),
        ({"threshold": "1:0:0.1"}, {}, "is empty"),
        ({"threshold": "0:1:0"}, {}, "is empty"),
        ({"model": "market,ensembel"}, {}, "Did you mean 'ensemble'"),
        ({"pool": "win,plase"}, {}, "Did you mean 'place'"),
        ({"min_odds": "8,9"}, {"settings": {"max_odds": 2}}, "above max_odds"),
        ({"threshold": "0,1"}, {"settings": {"threshold": 2}}, "threshold is given twice"),
        ({"stake": "10,20"}, {"stake": 50}, "stake is given twice"),
        ({"pool": "win,place"}, {"pools": "win"}, "pool is given twice"),
        ({"threshold": "0:1:1e-30"}, {}, "over 10,000 cells"),
        ({"threshold": itertools.count()}, {}, "over 10,000 cells"),
        (dict.fromkeys(["threshold", "min_odds", "max_odds"], "1:1000:1"), {}, "over 10,000 cells"),
    ],
)
def test_a_mistaken_grid_is_refused_with_its_cause(given, others, message):
    with pytest.raises(GayauError, match=message):
        grid(given, **others)
