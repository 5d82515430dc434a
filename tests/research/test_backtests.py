import datetime
import subprocess
import sys

import numpy as np
import pytest

from gayau.api import Bet, backtest
from gayau.backtest.ledger import COLUMNS
from tests.backtest.racing import choosing, meeting, opinion, tote
from tests.errors import refused


def test_the_markets_top_pick_is_the_favourite(keep, simulated):
    keep(simulated)
    result = backtest("top-pick", model="market", odds="final", stake=20, start="2022-10-01", by="Odds band")
    figures = result.figures()
    assert result.summary.totals == result.favourite.totals
    assert figures["races"] == figures["bets"] == simulated.between(datetime.date(2022, 10, 1)).sum()
    assert figures["staked"] == 20 * figures["bets"]
    assert figures["profit"] == pytest.approx(figures["returned"] - figures["staked"])
    assert figures["roi_low"] < figures["roi"] < figures["roi_high"]
    assert figures["accuracy"] == result.favourite.accuracy < figures["top3"]
    assert figures["verdict"] == result.summary.verdict.word != "profit"
    assert figures["max_drawdown"] >= -figures["profit"]
    assert list(result.breakdowns) == ["odds"]
    assert set(result.export()) == set(COLUMNS) - {
        "race",
        "runner",
        "commission",
        "consolation",
        "unrecorded",
        "unwon",
        "together",
    }


@pytest.mark.parametrize(("odds", "hindsight"), [("any", 180), ("final", 900)])
def test_it_counts_the_bets_that_were_chosen_on_final_odds(keep, simulated, odds, hindsight):
    keep(simulated)
    result = backtest("top-pick", model="market", odds=odds)
    assert result.summary.totals.hindsight_bets == hindsight == 900 - result.run.preoff_races


def test_price_moves_are_measured_only_for_bets_chosen_on_a_board(keep, simulated):
    keep(simulated)
    result = backtest("top-pick", model="market", odds="any")
    drift = result.summary.drift
    assert drift.bets == result.run.preoff_races
    assert drift.low < drift.change < drift.high
    assert backtest("top-pick", model="market", odds="final").summary.drift is None


def test_each_pool_shows_its_closed_races_and_predicted_beside_realised(keep):
    keep(meeting(dividends={"win": {"1": 26}}, races=3))
    win, trio = backtest("top-pick", model="market", pools=["win", "trio"]).pools.to_dict("records")
    assert (win["closed"], win["bets"], trio["closed"], trio["bets"]) == (0, 3, 3, 0)
    assert win["realised"] == pytest.approx(1.6)
    assert win["predicted"] == pytest.approx(-0.18, abs=0.01)


def test_a_stake_that_the_strategy_ignores_gives_a_warning(keep):
    keep(meeting())
    [warning] = backtest(choosing(lambda race: Bet.win(1, 100)), model="market", stake=20).warnings
    assert "self.stake" in warning


def test_ruin_ends_the_period(keep):
    keep(meeting(races=2, days=5))
    result = backtest(choosing(lambda race: Bet.win(2, 100)), model="market", bankroll=300)
    assert result.ruin == result.source.last == datetime.date(2022, 1, 2)
    assert result.source.races == result.favourite.totals.bets == 3


@pytest.mark.parametrize(
    ("strategy", "options", "why"),
    [
        ("ev", {}, "expected profit above 0.05"),
        ("kelly", {}, "No race had an edge"),
        ("top-pick", {"pools": "trio"}, "dividends for trio"),
        (choosing(lambda race: Bet.win(1, 5)), {}, "1 under the least stake"),
        (choosing(lambda race: race.pool("trio").bets([], 10)), {}, "dividends for trio"),
        (choosing(lambda race: None), {}, "asked for no bets"),
    ],
)
def test_a_run_with_no_bets_says_why(keep, strategy, options, why):
    keep(meeting())
    assert why in backtest(strategy, model="market", **options).no_bets


@pytest.mark.slow
def test_a_users_own_forecasts_are_bet_on_and_checked_for_hindsight(keep, simulated):
    keep(simulated)
    honest = tote(simulated, opinion(simulated)).forecasts
    result = backtest("ev", forecasts=honest.frame(honest.races()))
    assert result.summary.totals.bets > 100
    assert result.warnings == ()
    knowing = tote(simulated, simulated.board("final").market).forecasts
    assert backtest("ev", forecasts=knowing.frame(knowing.races())).warnings


@pytest.mark.slow
def test_races_without_a_forecast_are_counted_and_suspected_if_results_picked_them(keep, simulated):
    keep(simulated)
    market = tote(simulated, simulated.board().market).forecasts
    favourites = simulated.fields.argmax(market.probability)
    placed = np.flatnonzero(simulated.starters["position"].to_numpy()[favourites] <= 3)
    picked = backtest("top-pick", forecasts=market.frame(placed))
    assert picked.source.left_out["unforecast"] == placed[-1] - placed[0] + 1 - len(placed)
    assert "picked by their results" in picked.warnings[0]
    assert picked.figures()["verdict"] == "unproven"
    assert "do not trust it" in picked.summary.verdict.sentence
    short_priced = np.flatnonzero(market.probability[favourites] > 0.3)
    assert backtest("top-pick", forecasts=market.frame(short_priced)).warnings == ()


def test_a_strategy_that_always_wins_is_suspected(keep):
    keep(meeting(races=8, days=30))
    result = backtest(choosing(lambda race: Bet.win(1, 100)), model="market")
    assert "too good to be true" in result.warnings[-1]
    assert result.summary.verdict.word == "unproven"


@pytest.mark.parametrize(("dividends", "listed"), [({}, 3), ({"win": {"1": 26}}, 0)])
def test_bets_settled_without_dividends_are_counted(keep, dividends, listed):
    keep(meeting(dividends=dividends, races=3))
    assert backtest("top-pick", model="market").figures()["at_listed_odds"] == listed


def test_another_totes_rules_set_the_unit_and_the_pool(keep, tmp_path):
    keep(meeting())
    (tmp_path / "tote.toml").write_text("unit = 0.1\nstake_limit = 0.1\n[pools.win]\nsize = 10\n")
    ledger = backtest("top-pick", model="market", stake=0.7, rules=tmp_path / "tote.toml").ledger
    assert (ledger["stake"].item(), ledger["payout"].item()) == (0.7, round(0.7 * 0.825 * 10.7 / 4, 2))


@pytest.mark.parametrize("strategy", ["top-pick", "ev", "kelly"])
def test_a_pool_too_small_for_the_least_stake_is_given_as_the_reason(keep, tmp_path, strategy):
    keep(meeting())
    (tmp_path / "tote.toml").write_text("[pools.win]\nsize = 1000\n")
    result = backtest(strategy, model="market", rules=tmp_path / "tote.toml")
    assert result.no_bets.startswith("A pool of $1,000 does not bear the least stake, $10")


@pytest.mark.parametrize(
    ("options", "kind", "fact"),
    [
        ({"stake": 15}, "invalid_argument", "15"),
        ({"start": 2023}, "invalid_argument", "2023"),
        ({"by": "colour"}, "unknown_name", "colour"),
        ({"late_money": 2}, "invalid_argument", "--late-money"),
        ({"pools": "seven-up"}, "unknown_name", "seven"),
    ],
)
def test_a_mistake_is_found_before_anything_is_fitted(home, keep, simulated, options, kind, fact):
    keep(simulated)
    with refused(kind, fact):
        backtest("ev", **options)
    assert not list(home.rglob("*.pt"))


@pytest.mark.slow
def test_a_backtest_imports_neither_torch_nor_scipy(keep):
    keep(meeting())
    code = "import sys, gayau.api as api; api.backtest('kelly', model='market'); print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "scipy"} & set(imported.split())
