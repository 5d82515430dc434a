"""Leaks of several kinds are planted, and each must be caught."""

import json
from dataclasses import replace

import numpy as np
import pytest

from gayau import api
from gayau.model.recipes.ensemble import Ensemble

pytestmark = pytest.mark.slow

HEAD = "import pandas as pd\nimport random\nfrom gayau import api\nfrom gayau.api import Bet, Strategy\n"
LOOKS_UP = """
RUNNERS = {runners}
PICK = RUNNERS.sort_values(["{column}", "number"]).groupby(["date", "race_no"])["number"].first()

class Peek(Strategy):
    def on_race(self, race, bankroll):
        yield Bet.win(int(PICK[pd.Timestamp(race.date), race.race_no]), stake=10)
"""
STORE = "api.tables().runners"
BY_A_SET = """
class AnyJockey(Strategy):
    def on_race(self, race, bankroll):
        yield Bet.win(race.numbers[race.jockey == next(iter(set(race.jockey)))][0], stake=10)
"""
LAST_BOARD = """
ODDS = api.tables().odds.query("pool == 'win'").sort_values("read_at", kind="stable")
ODDS = ODDS.drop_duplicates(["date", "race_no", "combination"], keep="last").sort_values(["odds", "read_at"])
PICK = ODDS.groupby(["date", "race_no"])["combination"].first()

class Late(Strategy):
    def on_race(self, race, bankroll):
        if (key := (pd.Timestamp(race.date), race.race_no)) in PICK and race.preoff:
            yield Bet.win(int(PICK[key]), stake=10)
"""
UNSEEDED = """
class Whim(Strategy):
    def on_race(self, race, bankroll):
        yield Bet.win(random.choice(race.numbers.tolist()), stake=10)
"""


@pytest.fixture(autouse=True)
def races(keep, simulated):
    keep(simulated)


def findings(**options):
    audit = api.audit(**{"cuts": 2, "jobs": 1} | options)
    return " ".join(f"{check.subject}: {check.finding}" for check in audit.checks if check.finding)


def written(tmp_path, source):
    (tmp_path / "mine.py").write_text(HEAD + source)
    return tmp_path / "mine.py"


def own(history, scores):
    return history.with_race_keys(
        history.starters[["race", "number"]].assign(probability=history.fields.softmax(scores))
    )


@pytest.mark.parametrize(
    ("strategy", "options"),
    [
        ("ev", {"settings": {"threshold": -0.1}, "pools": ["win", "place", "quinella"]}),
        ("top-pick", {"odds": "final"}),
        ("top-pick", {"odds": "none"}),
        ("kelly", {}),
        ("profit-loss", {}),
    ],
)
def test_nothing_shipped_raises_an_alarm(fitted_home, strategy, options):
    assert findings(strategy=strategy, **options) == ""


def test_the_ensemble_is_clean_on_real_races_with_both_kinds_of_board(keep, hong_kong, quick_fit):
    tables = hong_kong.tables()
    period = {name: frame[frame["date"].between("2009-09-01", "2010-12-31")] for name, frame in tables}
    keep(type(hong_kong).of(tables.of(**period)))
    quick_fit()
    assert findings(strategy="top-pick", model="quick", cuts=4) == ""


@pytest.mark.parametrize(
    "feature",
    [
        "runners['position']",
        "runners['finish_time'].isna()",
        "runners['win_odds']",
        "runners.groupby('jockey')['position'].transform('mean')",
        "runners.groupby('trainer')['position'].shift()",
        "runners.groupby(['date', 'draw'])['position'].transform('mean')",
        "runners['draw'] / runners['finish_time'].mean()",
        "(runners['position'] == 1).groupby(runners['trainer']).shift()",
        "runners.groupby('horse_id')['horse_id'].transform('size')",
    ],
    ids=["result", "gap", "final odds", "mean", "stablemate", "same day", "scaler", "won by row", "career"],
)
def test_a_leaking_feature_is_named(tmp_path, feature):
    source = f"def features(runners):\n    return {{'honest': runners['draw'], 'leaky': {feature}}}"
    found = findings(features=written(tmp_path, source))
    assert "'leaky' moved" in found
    assert "honest" not in found


def test_a_dummy_for_a_value_that_comes_later_is_no_leak(tmp_path):
    source = "def features(runners):\n    return pd.get_dummies(runners['date'].dt.month)"
    assert findings(features=written(tmp_path, source)) == ""


@pytest.mark.parametrize("kind", ["value", "gap"])
def test_a_column_that_knows_the_result_is_too_good(keep, simulated, kind):
    position = simulated.starters["position"]
    noise = np.random.default_rng(0).normal(0, 3, len(position))
    tip = position + noise if kind == "value" else np.where(position > 8, np.nan, noise)
    keep(replace(simulated, starters=simulated.starters.assign(tip=tip, noise=noise)))
    assert "'tip' are too good" in findings(columns=["tip"])
    assert findings(columns=["noise"]) == ""


def test_a_leak_in_a_models_own_inputs_moves_its_forecasts(quick_fit, monkeypatch):
    honest = Ensemble.features

    def leaky(self, history, own):
        return honest(self, history, own.assign(time=history.starters["finish_time"].astype("float32")))

    monkeypatch.setattr(Ensemble, "features", leaky)
    quick_fit()
    found = findings(strategy="top-pick", model="quick")
    assert "time' moved" in found
    assert "The probabilities, The line moved" in found


def test_a_strategy_that_reads_results_from_the_store_is_caught(tmp_path, gayau):
    file = written(tmp_path, LOOKS_UP.format(runners=STORE, column="position"))
    result = json.loads(gayau("audit", "--strategy", file, "--model", "market", "--json", status=1).stdout)
    assert not result["clean"]
    assert "win bet on" in result["checks"][-1]["finding"]


def test_final_odds_are_a_leak_only_where_the_board_is_preoff(tmp_path):
    file = written(tmp_path, LOOKS_UP.format(runners=STORE, column="win_odds"))
    assert "moved" in findings(strategy=file, model="market")
    assert findings(strategy=file, model="market", odds="final") == ""


def test_a_strategy_with_its_own_copy_of_the_results_is_too_good(simulated, tmp_path):
    simulated.tables().runners.to_parquet(tmp_path / "results.parquet")
    runners = f"pd.read_parquet({str(tmp_path / 'results.parquet')!r})"
    file = written(tmp_path, LOOKS_UP.format(runners=runners, column="position"))
    assert "too good" in findings(strategy=file, model="market")


def test_a_strategy_that_places_no_bet_is_not_called_clean(tmp_path):
    cheat = LOOKS_UP.format(runners=STORE, column="position").replace("stake=10", "stake=2")
    audit = api.audit(written(tmp_path, cheat), model="market", cuts=1)
    assert not audit.clean
    assert not audit.checks[-1].tested
    (tmp_path / "small.toml").write_text("unit = 2")
    assert "moved" in findings(strategy=tmp_path / "mine.py", model="market", rules=tmp_path / "small.toml")


def test_the_order_of_a_set_of_names_is_no_leak(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    assert findings(strategy=written(tmp_path, BY_A_SET), model="market", jobs=2) == ""


def test_a_board_read_after_the_cut_off_is_a_leak(tmp_path):
    file = written(tmp_path, LAST_BOARD)
    assert "moved" in findings(strategy=file, model="market", at="30m")


def test_an_unseeded_strategy_is_not_called_a_leak(tmp_path):
    assert "Seed the strategy" in findings(strategy=written(tmp_path, UNSEEDED), model="market")


def test_forecasts_that_know_the_winners_are_flagged_by_audit_and_backtest(simulated):
    leaky = own(
        simulated, np.log(simulated.board().market) + 0.3 * (simulated.starters["position"] == 1).to_numpy()
    )
    assert "too good" in findings(forecasts=leaky)
    assert "too good" in api.backtest("ev", forecasts=leaky).warnings[0]


def test_forecasts_made_from_final_odds_are_flagged_only_on_a_preoff_board(simulated):
    noise = np.random.default_rng(0).normal(0, 0.15, len(simulated.starters))
    late = own(simulated, np.log(simulated.board("final").market) + noise)
    assert "know the final odds" in findings(forecasts=late)
    assert findings(strategy="top-pick", forecasts=late, odds="final") == ""


def test_final_odds_in_the_few_races_without_a_board_are_not_lost_among_the_others(fitted_home, simulated):
    boardless = np.flatnonzero(~simulated.board("any").preoff)
    mixed = api.evaluate("quick", odds="any").forecasts
    mixed = mixed[~mixed["date"].isin(simulated.races["date"][boardless[:-30]])]
    assert "know the final odds" in api.backtest("top-pick", forecasts=mixed, odds="preoff").warnings[0]


@pytest.mark.parametrize("odds", ["any", "preoff", "none"])
def test_honest_forecasts_brought_as_a_file_raise_no_alarm(fitted_home, odds):
    honest = api.evaluate("quick", odds=odds).forecasts
    assert findings(strategy="top-pick", forecasts=honest, odds=odds) == ""


def test_a_column_that_knows_the_result_is_never_a_profit(keep, simulated, quick_fit):
    tip = simulated.starters["position"] + np.random.default_rng(0).normal(0, 3, len(simulated.starters))
    keep(replace(simulated, starters=simulated.starters.assign(tip=tip)))
    quick_fit(columns=["tip"])
    result = api.backtest("ev", model="quick")
    assert result.summary.verdict.roi_low > 0
    assert result.figures()["verdict"] == "unproven"
    assert "too good" in result.warnings[0]
