import itertools

import numpy as np
import pytest

from gayau.research.spec import RunSpec
from gayau.research.sweeps.grid import expand_grid
from tests.errors import refused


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
    expanded = grid({"min_odds": "10,2", "max_odds": "5,20"})
    assert (len(expanded.cells), len(expanded.refusals)) == (3, 1)


@pytest.mark.parametrize(
    ("given", "others", "kind", "fact"),
    [
        ({}, {}, "invalid_argument", "--grid"),
        ({"threshold": " ,"}, {}, "invalid_argument", "--grid threshold"),
        ({"treshold": "0,1"}, {}, "unknown_name", "'threshold'"),
        ({"threshold": "0,high"}, {}, "invalid_argument", "'high'"),
        ({"threshold": "1:0:0.1"}, {}, "invalid_argument", "1:0:0.1"),
        ({"threshold": "0:1:0"}, {}, "invalid_argument", "0:1:0"),
        ({"model": "market,ensembel"}, {}, "unknown_name", "'ensemble'"),
        ({"pool": "win,plase"}, {}, "unknown_name", "'place'"),
        ({"min_odds": "8,9"}, {"settings": {"max_odds": 2}}, "conflicting_arguments", "max_odds"),
        ({"threshold": "0,1"}, {"settings": {"threshold": 2}}, "conflicting_arguments", "threshold"),
        ({"stake": "10,20"}, {"stake": 50}, "conflicting_arguments", "stake"),
        ({"pool": "win,place"}, {"pools": "win"}, "conflicting_arguments", "pool"),
        ({"model": "market,uniform"}, {"model": "market"}, "conflicting_arguments", "--model"),
        ({"threshold": "0:1:1e-30"}, {}, "too_large", "10,000"),
        ({"threshold": itertools.count()}, {}, "too_large", "10,000"),
        (dict.fromkeys(["threshold", "min_odds", "max_odds"], "1:1000:1"), {}, "too_large", "10,000"),
    ],
)
def test_an_invalid_grid_is_refused_with_its_cause(given, others, kind, fact):
    with refused(kind, fact):
        grid(given, **others)
