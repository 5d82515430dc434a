"""Which odds a run is decided on, and the tests for look-ahead that every model's forecasts get."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gayau import api
from gayau.data.checks.scramble import ending_at
from gayau.data.history import History
from gayau.data.simulation import simulate
from gayau.data.simulation.edge import planted_runners
from gayau.data.store import Store
from gayau.research import plausibility
from gayau.research.stored_races import open_races
from tests.raceday.meeting import card_of, last_meeting
from tests.research.forecasts import load_forecasts

SHORT_PRICES = Path(__file__).parents[2] / "examples/short_prices.py"


def noise(history):
    return np.random.default_rng(0).normal(size=len(history.starters))


def as_table(history, scores):
    chance = history.fields.softmax(scores)
    return history.with_race_keys(history.starters[["race", "number"]].assign(probability=chance))


def card_only(history):
    return as_table(history, noise(history) / 2)


def with_final_odds(history):
    return as_table(history, np.log(history.board("final").market) + noise(history) / 10)


def without_boards(history):
    return replace(history, odds=history.odds[:0]).with_rules(history.rules)


@pytest.fixture(scope="module")
def _leaky_store(simulated, tmp_path_factory):
    starters, folder = simulated.starters, tmp_path_factory.mktemp("leaky")
    finish = starters["position"].fillna(14) + 8 * noise(simulated)
    draw = finish.groupby(starters["race"]).rank().astype(starters["draw"].dtype)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GAYAU_HOME", str(folder))
        Store(folder).write(replace(simulated, starters=starters.assign(draw=draw)))
        api.fit(jobs=1)
    return folder


@pytest.fixture
def leaky_home(home, _leaky_store):
    """A store whose draws are loosely related to the finish, with the default model fitted."""
    return shutil.copytree(_leaky_store, home)


@pytest.mark.slow
@pytest.mark.parametrize(
    "warnings",
    [
        lambda: api.fit().warnings,
        lambda: api.evaluate().warnings,
        lambda: api.compare("market", "ensemble").warnings,
        lambda: api.sweep("ev", {"threshold": "0,0.1"}, jobs=1).warnings,
        lambda: [check.finding or "" for check in api.audit(cuts=1, jobs=1).checks],
    ],
    ids=["fit", "evaluate", "compare", "sweep", "audit"],
)
def test_every_command_flags_a_built_in_model_that_reads_a_leaky_draw(leaky_home, warnings):
    assert "The forecasts of ensemble are too good to be true" in " ".join(warnings())


def test_a_built_in_model_that_reads_a_leaky_draw_is_never_a_profit(leaky_home, simulated):
    result = api.backtest("kelly")
    assert result.summary.verdict.roi_low > 0
    assert result.summary.verdict.word == "unproven"
    assert "too good" in api.backtest("ev", start=simulated.days[-1].item()).warnings[0]


@pytest.mark.slow
def test_predict_flags_it_too(leaky_home):
    history = open_races().history
    prediction = api.predict(card_of(history, last_meeting(history)[:1]))
    assert prediction.warnings[0].startswith("The forecasts of ensemble are too good to be true")


def test_fixed_forecasts_have_no_worth_before_the_off(fitted_home, simulated):
    own = as_table(simulated, np.log(simulated.board("preoff").market)).dropna()
    run = {"forecasts": own, "start": simulated.days[400].item()}
    assert api.backtest("top-pick", **run).pools["worth"].isna().all()
    assert api.backtest("top-pick", **run, odds="final").pools["worth"].notna().all()


def test_the_planted_edge_is_believed_at_any_size(keep):
    history = keep(History.of(simulate(races=900, edge=3)))
    truth = as_table(history, np.log(history.board("final").market) + 3 * planted_runners(history))
    result = api.evaluate(forecasts=truth, odds="final", end=history.days[290].item())
    assert result.additions["gain"].item() > 0.2
    assert result.warnings == []


@pytest.mark.slow
def test_a_long_history_does_not_dilute_a_leak_in_part_of_it(keep, simulated, monkeypatch):
    monkeypatch.setattr(plausibility, "_BLOCK_RACES", 100)
    keep(simulated)
    tipped = (simulated.starters["position"] == 1).to_numpy() & (simulated.fields.race >= 800)
    table = as_table(simulated, np.log(simulated.board("final").market) + tipped * 1.2 + noise(simulated))
    loaded = load_forecasts(forecasts=table, odds="final")
    [warning] = plausibility.suspect_forecasts("They", loaded, loaded.races())
    assert f"to {simulated.days[-1]}" in warning


def test_a_users_forecasts_and_strategy_see_no_final_odds_by_default(fitted_home, simulated):
    for strategy, choices in [("ev", {"forecasts": card_only(simulated)}), (SHORT_PRICES, {})]:
        result = api.backtest(strategy, **choices)
        assert (result.run.odds, result.summary.totals.hindsight_bets) == ("preoff", 0)
        assert result.ledger.equals(api.backtest(strategy, odds="preoff", **choices).ledger)
        assert len(result.ledger) > 100


@pytest.mark.parametrize(
    "lacking", ["history", "card columns", "a line in the period", "a line for the file"]
)
def test_without_a_line_the_default_is_counted_as_hindsight_and_needs_no_fit(keep, home, simulated, lacking):
    history = without_boards(ending_at(simulated, 250) if lacking == "history" else simulated)
    if lacking == "card columns":
        blank = history.starters.drop(columns=["jockey", "trainer", "draw", "carried_weight"])
        history = replace(history, starters=blank.reindex(columns=history.starters.columns))
    forecasts, early = card_only(keep(history)), history.days[200].item()
    if lacking == "a line for the file":
        forecasts = forecasts[forecasts["date"].dt.date <= early]
    result = api.backtest("ev", forecasts=forecasts, end=early if lacking == "a line in the period" else None)
    assert result.run.odds == "any"
    assert result.summary.totals.hindsight_bets == len(result.ledger) > 100
    assert not list(home.rglob("*.pt"))


def test_runs_that_take_real_prices_need_no_fit(keep, home, simulated):
    keep(simulated)
    assert api.backtest(SHORT_PRICES, model="market").run.odds == "any"
    assert api.backtest("ev", forecasts=card_only(simulated), odds="final").run.odds == "final"
    assert api.backtest("ev", forecasts=with_final_odds(simulated)).run.odds == "final"
    assert not list(home.rglob("*.pt"))


@pytest.mark.parametrize("boards", [True, False])
@pytest.mark.parametrize(
    "choices", [{}, {"odds": "preoff"}, {"odds": "none"}, {"odds": "any"}, {"blend": True}]
)
def test_forecasts_that_follow_the_late_moves_stay_hindsight(fitted_home, keep, simulated, boards, choices):
    if not boards:
        keep(without_boards(simulated))
    result = api.backtest("top-pick", forecasts=with_final_odds(simulated), **choices)
    assert result.run.preoff_races == 0
    assert result.summary.totals.hindsight_bets == len(result.ledger) > 0
    assert "hindsight" in result.summary.verdict.sentence


def test_forecasts_that_follow_the_late_moves_are_scored_against_the_final_odds(fitted_home, simulated):
    late = with_final_odds(simulated)
    result = api.evaluate(forecasts=late, at="10m")
    assert (result.odds, result.at, result.against) == ("final", None, "final")
    assert "know the final odds" in result.warnings[0]
    assert api.compare("market", late).difference < 0


def test_only_the_races_whose_forecasts_saw_the_final_odds_are_hindsight(fitted_home):
    mixed = api.evaluate("quick", odds="any").forecasts
    result = api.backtest("top-pick", forecasts=mixed)
    assert result.ledger.equals(api.backtest("top-pick", forecasts=mixed, odds="any").ledger)
    assert 0 < result.run.preoff_races < len(result.races)
    assert (result.warnings, result.summary.suspect) == ((), False)
    assert "know the final odds" in api.backtest("top-pick", forecasts=mixed, odds="preoff").warnings[0]


def test_a_long_history_does_not_dilute_final_odds_in_part_of_it(fitted_home, keep, simulated, monkeypatch):
    monkeypatch.setattr(plausibility, "_FORESIGHT_BLOCK_RACES", 50)
    keep(without_boards(simulated))
    honest = card_only(simulated)
    assert api.backtest("top-pick", forecasts=honest).summary.totals.hindsight_bets == 0
    partly = honest.mask(honest["date"] >= simulated.days[-150], with_final_odds(simulated), axis=0)
    result = api.backtest("top-pick", forecasts=partly)
    assert result.summary.totals.hindsight_bets == len(result.ledger) > 0
