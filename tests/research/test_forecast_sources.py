from dataclasses import replace

import numpy as np
import pytest

from gayau import api
from gayau.model import edge
from gayau.model.market import gains
from gayau.research.pipeline import Pipeline
from gayau.research.stored_races import open_races
from tests.errors import refused
from tests.research.forecasts import load_forecasts


@pytest.fixture
def forecasts(fitted_home, simulated):
    def forecasts(scores):
        chance = simulated.fields.softmax(np.asarray(scores, float))
        return simulated.with_race_keys(simulated.starters[["race", "number"]].assign(probability=chance))

    return forecasts


def noise(history, seed=0):
    return np.random.default_rng(seed).normal(size=len(history.starters))


def hint(history):
    return 0.5 * (history.starters["position"].to_numpy() == 1) + noise(history)


def blended(forecasts, odds):
    return Pipeline.of(open_races(), forecasts=forecasts, odds=odds).with_blend().forecasts()


def lead(forecasts, odds):
    """The blend's mean gain over the ensemble, once there are races to learn it from."""
    blend, alone = blended(forecasts, odds), load_forecasts(odds=odds)
    races = blend.races()
    assert np.allclose(gains(blend, races[:300]), gains(alone, races[:300]))
    return (gains(blend, races[320:]) - gains(alone, races[320:])).mean(), blend


@pytest.mark.parametrize("odds", ["none", "final"])
def test_a_blend_takes_up_what_is_new_and_ignores_noise(forecasts, simulated, odds):
    gain, blend = lead(forecasts(hint(simulated)), odds)
    assert gain > 0.05
    assert blend.settings["blend"] == pytest.approx(0.5, abs=0.15)
    assert abs(lead(forecasts(noise(simulated)), odds)[0]) < 0.01


def test_no_result_moves_the_weights_of_its_own_or_an_earlier_race(simulated):
    fields, starters = simulated.fields, simulated.starters
    model = {"morning": fields.softmax(noise(simulated, 1)), "edge": noise(simulated, 2) / 10}
    model["power"] = np.ones(len(starters))
    later = fields.race >= 600
    shuffled = starters.copy()
    for column in ("position", "win_odds"):
        shuffled.loc[later, column] = np.roll(starters[column][later], 1)
    edges = [
        edge.blend(history, model, fields.softmax(hint(simulated))).columns["edge"]
        for history in (simulated, replace(simulated, starters=shuffled))
    ]
    assert np.array_equal(edges[0][fields.race <= 600], edges[1][fields.race <= 600])
    assert not np.allclose(*edges)


def test_a_blend_needs_something_to_blend_and_says_when_it_has_too_little(forecasts, simulated, capsys):
    with refused("conflicting_arguments", "--blend"):
        api.backtest("ev", blend=True)
    few = forecasts(hint(simulated)).query("date >= @simulated.days[800]")
    blend = blended(few, "any")
    assert "ensemble stands alone" in capsys.readouterr().err
    assert simulated.days[blend.races()[0]] == simulated.days[800]


def test_own_forecasts_are_priced_by_the_ensembles_line_only_without_hindsight(forecasts, simulated):
    mine = forecasts(noise(simulated))
    priced, usual = load_forecasts(forecasts=mine, odds="none"), load_forecasts(odds="none")
    rows = simulated.fields.rows(usual.races())
    assert np.allclose(priced.line[rows], usual.line[rows])
    assert np.allclose(priced.probability, mine["probability"])
    assert np.array_equal(load_forecasts(forecasts=mine, odds="final").line, simulated.board("final").market)


@pytest.mark.parametrize("model", ["market", "profit-loss"])
def test_a_model_that_takes_odds_is_given_the_line_where_there_is_no_board(fitted_home, model):
    made = load_forecasts(model, odds="none")
    assert np.array_equal(made.races(), load_forecasts(odds="none").races())
    assert (made.share is not None and made.share.any()) == (model == "profit-loss")
