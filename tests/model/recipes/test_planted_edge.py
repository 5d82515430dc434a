"""The default models find an edge that is there, and do not bet on one that is not."""

import pytest

from gayau import api
from gayau.data.history import History
from gayau.data.simulation import simulate


def test_a_planted_edge_is_found_and_makes_money(keep):
    keep(History.of(simulate(2000, edge=1.5)))
    gain = api.fit(jobs=1).gain
    assert gain.value > 3 * gain.error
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
    assert form.accuracy > 2 / simulated.fields.sizes.mean()
    assert form.gain.value < 0


def test_the_last_real_season_gains_on_the_market(keep, hong_kong):
    keep(hong_kong)
    assert api.fit(start="2023-09-01", jobs=1).gain.value == pytest.approx(0.0113, abs=0.002)
