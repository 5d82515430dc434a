import json

import numpy as np
import pandas as pd
import pytest

from gayau import api


def forecasts(history, scores):
    return history.with_race_keys(
        history.starters[["race", "number"]].assign(probability=history.fields.softmax(scores))
    )


def test_models_are_compared_on_the_races_that_all_cover(fitted_home):
    fit = api.fit()
    result = api.evaluate(["ensemble", "uniform"], odds="final")
    scores = result.scores.set_index("model")
    assert (
        result.source.races == fit.source.races == result.seasons.query("model == 'uniform'")["races"].sum()
    )
    assert scores["gain"]["ensemble"] == pytest.approx(fit.gain.value)
    assert (scores["gain"]["market"], scores["r2"]["uniform"]) == (0, 0)
    assert "recalibrated market" in scores.index
    [pair] = result.pairs.itertuples()
    assert (pair.better, pair.worse) == ("ensemble", "uniform")
    assert 0 < pair.low < scores["log_loss"]["uniform"] - scores["log_loss"]["ensemble"] < pair.high


def test_noise_around_the_market_adds_nothing_to_it(fitted_home, simulated):
    noise = np.random.default_rng(1).normal(0, 0.3, len(simulated.starters))
    result = api.evaluate(forecasts=forecasts(simulated, np.log(simulated.board().market) + noise))
    assert not result.additions["shown"][0]
    assert "not shown to add" in result.verdicts[0]
    assert result.warnings == []


def test_a_forecast_that_is_worse_than_the_market_can_still_add_to_it(fitted_home, simulated):
    hint = 0.25 * (simulated.starters["position"] == 1) + np.random.default_rng(1).normal(
        size=len(simulated.starters)
    )
    result = api.evaluate(forecasts=forecasts(simulated, hint.to_numpy()))
    assert result.scores["gain"][0] < -0.3
    assert result.additions["shown"][0]
    assert "adds to ensemble" in result.verdicts[1]


def test_the_ensembles_own_forecasts_with_noise_add_nothing_to_it(fitted_home):
    mine = api.evaluate().forecasts
    mine["probability"] *= np.random.default_rng(1).uniform(0.6, 1, len(mine))
    result = api.evaluate(forecasts=mine)
    assert not result.ensemble_addition["shown"]
    assert result.ensemble_addition["races"] == result.source.races
    assert "not shown to add anything to ensemble" in result.verdicts[1]


def test_exported_forecasts_score_the_same_when_brought_back(fitted_home, gayau, tmp_path):
    first = json.loads(gayau("evaluate", "--model", "market", "--export", "out.csv", "--json").stdout)
    assert {"date", "race_no", "number", "probability"} <= set(pd.read_csv(tmp_path / "out.csv").columns)
    report = gayau("evaluate", "--forecasts", "out.csv").stdout
    [row] = [line for line in report.splitlines() if line.startswith("out.csv  ")]
    assert f"{first['models'][0]['log_loss']:.4f}" in row
    assert max(map(len, report.splitlines())) <= 80


@pytest.mark.parametrize(("odds", "against"), [("any", "board"), ("final", "final")])
def test_the_better_model_is_named_and_so_is_the_market_that_gains_are_over(simulated, keep, odds, against):
    keep(simulated)
    result = api.evaluate(["uniform", "market"], odds=odds)
    assert result.against == against
    assert [sentence.split(",")[0] for sentence in result.ranking] == ["market forecasts better than uniform"]
    assert api.evaluate("uniform", odds=odds).ranking[0].startswith("uniform forecasts worse than the")
