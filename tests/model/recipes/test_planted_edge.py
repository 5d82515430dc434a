"""The default models find an edge that is there, and do not bet on one that is not."""

import numpy as np
import pytest

from gayau import api
from gayau.data.history import History
from gayau.data.simulation import simulate
from gayau.model.inputs import probability_on
from gayau.model.metrics import log_loss
from gayau.model.recipes.ensemble import Ensemble
from gayau.model.walk import build_inputs

pytestmark = pytest.mark.slow


def test_a_planted_edge_is_found_and_makes_money(keep):
    keep(History.of(simulate(2000, edge=1.5)))
    gain = api.fit(jobs=1).gain
    assert gain.value == pytest.approx(0.021, abs=0.004)
    for strategy in ("ev", "profit-loss"):
        summary = api.backtest(strategy).summary
        assert summary.totals.bets > 200
        assert summary.verdict.word == "profit"


def test_with_no_edge_the_market_is_left_alone_and_next_to_nothing_is_staked(keep):
    keep(History.of(simulate(2000, edge=0)))
    fit = api.fit(jobs=1)
    assert fit.gain.value == pytest.approx(0, abs=0.003)
    for strategy in ("ev", "profit-loss"):
        assert api.backtest(strategy, stake=100).summary.totals.staked < 0.02 * 100 * fit.source.races


def test_form_picks_winners_without_the_odds(keep, simulated):
    keep(simulated)
    form = api.fit("form", jobs=1)
    assert form.accuracy == pytest.approx(0.21, abs=0.025)
    assert form.gain.value == pytest.approx(-0.27, abs=0.03)


def test_real_races_are_forecast_as_well_as_was_measured(hong_kong):
    """Trained up to 2011/12, blended on the next four seasons, and scored on the four after those."""
    history, model = hong_kong.subset(hong_kong.races["season"].to_numpy() < 2020), Ensemble()
    inputs, period = build_inputs(model, history, None), np.digitize(history.races["season"], [2012, 2016])
    train, blend, test = (inputs.take(np.flatnonzero(history.sound & (period == each))) for each in range(3))
    checkpoint = model.fit(train, seed=0)
    calibration = model.calibrate(model.scores(checkpoint, blend), blend)
    columns = calibration(model.scores(checkpoint, test.without_outcomes()), test.without_outcomes())
    fields, closing, won = test.fields, test.outcome["closing"], test.outcome["position"] == 1

    def gain(line):
        return (
            log_loss(fields, closing, won) - log_loss(fields, probability_on(fields, columns, line), won)
        ).mean()

    assert gain(closing) == pytest.approx(0.0124, abs=0.0015)
    assert gain(columns["morning"]) == pytest.approx(-0.052, abs=0.004)
