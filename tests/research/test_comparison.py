import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gayau import api
from gayau.research.paired import RaceOutcomes, difference
from tests.errors import refused


def run(**choices):
    return api.backtest("top-pick", **{"model": "market", "odds": "final"} | choices)


def bets(won, odds, backed):
    return RaceOutcomes(backed * (won * odds - 1), backed * 1.0, backed * np.sqrt(odds - 1))


def season(random, races, shared, odds):
    """Two strategies that return the same on average, and make the same bet in some of the races."""
    won = random.random((2, races)) < 0.9 / odds
    won[1] = np.where(random.random(races) < shared, won[0], won[1])
    backed = random.random((2, races)) < 0.9
    return [bets(won[side], np.full(races, odds), backed[side]) for side in (0, 1)]


def test_runs_are_compared_on_the_races_that_they_share(keep, simulated):
    keep(simulated)
    first, last = simulated.days[[200, 700]].tolist()
    a, b = run(end=last), run(start=first, pools="place", stake=20)
    result = api.compare(a, b.run_id)
    alone = [run(start=first, end=last, pools=pool) for pool in ("win", "place")]
    assert result.races == len(alone[0].races)
    assert result.difference == pytest.approx(alone[1].summary.totals.roi - alone[0].summary.totals.roi)
    assert result.low < result.difference < result.high
    assert result.curve["b"].iloc[-1] == pytest.approx(result.b.figure)
    assert any("hindsight" in warning for warning in result.warnings)
    assert api.compare(a, a).sentence.startswith("No difference:")
    with refused("no_data", "run 1"):
        api.compare(a, run(start=simulated.days[800].item()))
    with refused("conflicting_arguments"):
        api.compare(a, "ensemble")


def test_fits_differ_by_the_gain_and_interval_that_evaluate_gives(fitted_home):
    result = api.compare("uniform", "quick", odds="final")
    [pair] = api.evaluate(["uniform", "quick"], odds="final").pairs.itertuples()
    assert (result.difference, result.low, result.high) == pytest.approx((pair.gain, pair.low, pair.high))
    assert result.better == "quick"
    assert "quick beats uniform" in result.sentence
    assert api.compare("quick", "ensemble").better is None


def test_a_run_that_was_not_logged_cannot_be_compared(keep, simulated):
    keep(simulated)
    logged = run()
    with refused("not_found"):
        api.compare(logged, replace(logged, run_id=None))


def test_one_day_has_an_interval_but_no_winner(keep, simulated):
    day = keep(simulated).days[-1].item()
    result = api.compare("uniform", "market", start=day)
    assert result.low < result.difference < result.high
    assert result.better is None
    assert api.evaluate(["uniform", "market"], start=day).ranking[0].startswith("Neither")


def test_a_leak_draws_a_warning_wherever_its_fit_or_its_run_is_judged(keep, simulated, quick_fit):
    tip = (simulated.starters["position"] == 1) + np.random.default_rng(0).normal(
        0, 0.3, len(simulated.starters)
    )
    keep(replace(simulated, starters=simulated.starters.assign(tip=tip)))
    quick_fit(columns=["tip"], settings={"members": 1, "epochs": 6})
    for result in (api.compare("market", "quick", odds="final"), api.evaluate("quick", odds="final")):
        assert "too good to be true" in result.warnings[0]
    assert "Run 2 shows signs of look-ahead" in api.compare(run(), run(model="quick")).warnings[-1]


def test_the_command_gives_json_and_a_page(fitted_home, gayau, tmp_path):
    figures = json.loads(gayau("compare", "market", "quick", "--json", "--html", "page.html").stdout)
    assert figures["low"] < figures["difference"] < figures["high"]
    assert figures["sentence"] in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("races", "shared", "odds"), [(600, 0, 5), (600, 0.9, 5), (400, 0.5, 30), (80, 0, 10)]
)
def test_equal_strategies_are_told_apart_about_one_time_in_twenty_at_most(races, shared, odds):
    random, days = np.random.default_rng(0), np.arange(races) // 10
    leads = [difference(*season(random, races, shared, odds), days) for _ in range(3000)]
    assert np.mean([lead.significant for lead in leads]) < 0.065


@given(st.integers(0, 10**6), st.floats(0.01, 1000))
def test_the_order_only_changes_the_sign_and_the_stake_changes_nothing(seed, stake):
    a, b = season(np.random.default_rng(seed), 100, 0.5, 6)
    days = np.arange(100) // 10
    forth, back = (
        difference(a, b, days),
        difference(RaceOutcomes(b.made * stake, b.weight * stake, b.implied_sd * stake), a, days),
    )
    assert (forth.value, forth.error) == pytest.approx((-back.value, back.error), abs=1e-9)
