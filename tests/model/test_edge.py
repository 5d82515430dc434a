import numpy as np
import pytest

from gayau.data.fields import Fields
from gayau.model.edge import fit_edge, fit_place_edge
from gayau.model.inputs import Inputs

RACES, RUNNERS = 4000, 8


@pytest.fixture(scope="module")
def races():
    """The first column of the predictors helps a runner to win, and the second only to be placed."""
    random, fields = np.random.default_rng(0), Fields.of_sizes(np.full(RACES, RUNNERS))
    market, winning, placing = random.normal(size=(3, RACES, RUNNERS))
    strength = market + 0.3 * winning
    winner = (strength + random.gumbel(size=market.shape)).argmax(1)
    behind = 0.7 * strength + 0.4 * placing + random.gumbel(size=market.shape)
    behind[np.arange(RACES), winner] = np.inf
    outcome = {
        "closing": fields.softmax(market.ravel()),
        "position": (-behind).argsort(1).argsort(1).ravel() + 1.0,
    }
    return np.column_stack([winning.ravel(), placing.ravel()]), Inputs(fields, outcome=outcome)


def test_the_edges_tell_what_helps_to_win_from_what_helps_to_be_placed(races):
    predictors, earlier = races
    edge = fit_edge(predictors, earlier, np.zeros(2), np.ones(2))
    places = fit_place_edge(predictors, earlier, edge.columns(predictors, earlier.fields))
    assert [edge.power, *edge.weights] == pytest.approx([1, 0.3, 0], abs=0.05)
    assert places.weights == pytest.approx([0, 0.4], abs=0.04)


def test_results_that_name_only_the_winner_give_no_place_edge(races):
    predictors, earlier = races
    earlier = earlier.with_arrays(outcome={"position": np.where(earlier.outcome["position"] == 1, 1, np.nan)})
    columns = fit_edge(predictors, earlier, np.zeros(2), np.ones(2)).columns(predictors, earlier.fields)
    assert not fit_place_edge(predictors, earlier, columns).weights.any()
