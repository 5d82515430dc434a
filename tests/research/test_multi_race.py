"""Bets over several races through `gayau.api`: backtests, sweeps and audits."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from gayau import api
from gayau.data.history import History
from gayau.data.simulation import simulate
from gayau.data.store import Store
from tests.backtest.multi_race.meetings import POOLS, with_dividends
from tests.backtest.racing import opinion
from tests.errors import refused

pytestmark = pytest.mark.slow

HEAD = "import pandas as pd\nfrom gayau import api\nfrom gayau.api import Bet, Strategy\n"
LOOKS_UP = """
RUNNERS = api.tables().runners.sort_values(["{column}", "number"])
PICK = RUNNERS.groupby(["date", "race_no"])["number"].first()

class Peek(Strategy):
    def on_race(self, race, bankroll):
        if legs := race.legs("double"):
            second = PICK[pd.Timestamp(race.date), legs[1].race_no]
            return Bet.ticket("double", f"{{race.numbers[0]}}/{{second}}", 10)
"""
READS_LATER_CARDS = """
class Inside(Strategy):
    def on_race(self, race, bankroll):
        if legs := race.legs("treble"):
            picks = (card.numbers[(card.draw + card.carried_weight).argmin()] for card in legs)
            return Bet.ticket("treble", "/".join(map(str, picks)), 10)
"""
TRAINERS_WINS = """
def features(runners):
    keys = [runners["trainer"], runners["date"]{race}]
    wins = (runners["position"] == 1).groupby(keys).sum()
    before = wins.groupby(level=0).cumsum() - wins
    return {{"wins": before.reindex(pd.MultiIndex.from_arrays(keys)).to_numpy()}}
"""


@pytest.fixture(scope="module")
def few_races():
    """Too few races for a model to be fitted."""
    return with_dividends(History.of(simulate(races=100, field_size=8)))


@pytest.fixture
def own(keep, few_races):
    """The user's forecasts of the stored races."""
    keep(few_races)
    table = few_races.starters[["race", "number"]].assign(probability=opinion(few_races, 0.5))
    return few_races.with_race_keys(table)


@pytest.fixture(scope="module")
def fitted_folder(tmp_path_factory):
    """A store of just enough races, with one fit on a feature from earlier days and one on today's races."""
    folder = tmp_path_factory.mktemp("multi_race")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GAYAU_HOME", str(folder / "home"))
        Store(folder / "home").write(with_dividends(History.of(simulate(races=340, field_size=8))))
        for name, race in (("earlier", ""), ("today", ', runners["race_no"]')):
            file = written(folder, TRAINERS_WINS.format(race=race), f"{name}.py")
            api.fit(name=name, features=file, settings={"members": 1, "epochs": 1}, jobs=1)
    return folder / "home"


@pytest.fixture
def fitted(home, fitted_folder):
    shutil.copytree(fitted_folder, home)


def written(tmp_path, source, name="mine.py"):
    (tmp_path / name).write_text(HEAD + source)
    return tmp_path / name


def findings(strategy, **options):
    audit = api.audit(strategy, **{"cuts": 2, "jobs": 1} | options)
    assert all(check.tested for check in audit.checks)
    return " ".join(f"{check.subject}: {check.finding}" for check in audit.checks if check.finding)


def test_a_backtest_reports_every_pool_and_its_figures_are_plain_values(own):
    pools = ["win", *POOLS, "all_up"]
    result = api.backtest("top-pick", forecasts=own, pools=pools, stake=10, by=["odds", "draw"])
    assert result.pools.set_index("pool")["bets"].to_dict() == result.ledger["pool"].value_counts().to_dict()
    assert set(result.ledger["pool"]) == set(pools)
    figures = json.loads(json.dumps(result.figures(), default=str))
    assert figures["profit"] == pytest.approx(result.ledger["profit"].sum())
    assert figures["roi_low"] < figures["roi"] < figures["roi_high"]
    assert (len(result.tickets), figures["unpaid"]) == (len(result.ledger), None)
    assert "together" not in result.export()


def test_a_backtest_without_consolations_says_that_its_return_is_a_floor(own, keep, few_races):
    whole = api.backtest("top-pick", forecasts=own, pools="double").ledger
    dividends = few_races.dividends
    consolation = (dividends["pool"] == "double") & dividends.duplicated(["race", "pool"])
    keep(
        few_races.of_rows(
            few_races.races, few_races.rows() | {"dividends": dividends[~consolation]}, few_races.rules
        )
    )
    result = api.backtest("top-pick", forecasts=own, pools="double")
    lost, missing = whole["payout"] - result.ledger["payout"], result.figures()["unpaid"]
    assert missing["unrecorded_bets"] == (lost > 0).sum() > 0
    assert lost.sum() / 3 < missing["unrecorded"] < lost.sum() * 3


def test_a_sweep_gives_each_cell_its_backtests_result_whatever_the_workers(own):
    grid, options = {"pool": ["double", "double_trio", "win+all_up"]}, {"forecasts": own, "odds": "final"}
    alone, shared = (api.sweep("ev", grid, jobs=jobs, **options) for jobs in (1, 2))
    pd.testing.assert_frame_equal(alone.cells, shared.cells)
    pd.testing.assert_frame_equal(alone.ledger, shared.ledger)
    assert (alone.cells["bets"] > 0).all()
    assert alone.cells["profit"][0] == api.backtest("ev", pools="double", **options).summary.totals.profit


def test_the_final_odds_are_seen_in_the_first_leg_and_not_in_a_later_one(fitted):
    ledger = api.backtest("top-pick", model="market", odds="final", pools="double").ledger
    runners = api.tables().runners
    favourites = runners.loc[runners.groupby(["date", "race_no"])["win_odds"].idxmin()]
    favourite = favourites.set_index(["date", "race_no"])["number"]
    picks = ledger["combination"].str.split("/", expand=True).astype(int)
    hits = [
        np.mean(
            favourite[list(zip(ledger["date"], ledger["race_no"] + leg, strict=True))].to_numpy()
            == picks[leg]
        )
        for leg in (0, 1)
    ]
    assert hits[0] == 1
    assert hits[1] < 0.8


@pytest.mark.parametrize(("column", "odds"), [("position", "any"), ("win_odds", "final")])
def test_a_strategy_that_reads_a_later_legs_result_or_odds_is_caught(own, tmp_path, column, odds):
    file = written(tmp_path, LOOKS_UP.format(column=column))
    assert "double bet on" in findings(file, model="market", odds=odds)


def test_a_strategy_that_reads_the_later_cards_is_clean(own, tmp_path):
    assert findings(written(tmp_path, READS_LATER_CARDS), model="market", odds="any") == ""


@pytest.mark.parametrize(
    ("strategy", "options"),
    [
        ("top-pick", {"pools": [*POOLS, "all_up"]}),
        ("kelly", {"pools": "double", "settings": {"shrink": False}}),
    ],
)
def test_top_pick_and_kelly_raise_no_alarm(own, strategy, options):
    assert findings(strategy, forecasts=own, odds="final", **options) == ""


def test_a_model_with_a_line_of_its_own_needs_no_other_fit_for_its_later_legs(fitted, capsys):
    assert len(api.backtest("top-pick", model="earlier", pools="double").ledger)
    assert "Fitting" not in capsys.readouterr().err


def test_ev_raises_no_alarm_on_a_model_with_a_feature_from_earlier_days(fitted):
    assert (
        findings("ev", model="earlier", pools=["double", "all_up"], settings={"threshold": -0.3}, cuts=1)
        == ""
    )


def test_a_feature_from_the_days_earlier_races_is_refused_only_for_later_legs(fitted):
    assert len(api.backtest("top-pick", model="today").ledger)
    with refused("user_code", "today.py", "'wins'", "earlier days"):
        api.backtest("top-pick", model="today", pools="double")


def test_the_audit_names_a_feature_from_the_days_earlier_races(fitted):
    assert "wins' moved" in findings("top-pick", model="today", pools="double", cuts=1)
