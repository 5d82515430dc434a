import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rich.cells import cell_len

from gayau import api
from gayau.api import Bet, RaceDay, Strategy
from gayau.data.history import History
from gayau.data.rules import load_rules
from gayau.data.tables import Tables
from gayau.raceday.advice import Predictor
from gayau.raceday.card import Card
from gayau.raceday.odds_sources import FileSource
from gayau.research.spec import RunSpec
from gayau.support.errors import GayauError
from tests.errors import refused
from tests.raceday.meeting import before, card_of, last_meeting, odds_of, placed, timed_boards

EAGER = {"settings": {"threshold": -0.15}}
HOT_JOCKEY = Path(__file__).parents[2] / "examples/hot_jockey.py"
MARKET = {"model": "market", "strategy": "top-pick"}


@pytest.fixture
def meeting(simulated):
    return last_meeting(simulated)


@pytest.fixture
def eve(fitted_home, keep, simulated, meeting):
    """The store as it stood before the last meeting."""
    return keep(before(simulated, meeting[0]))


@pytest.fixture
def card(simulated, meeting):
    return card_of(simulated, meeting[:2])


@pytest.fixture
def odds(simulated, meeting):
    return odds_of(simulated, meeting[:2])


def test_each_races_tickets_are_the_backtests_in_every_pool_and_with_memory(
    fitted_home, keep, simulated, meeting
):
    runs = {
        "ev": {"settings": {"threshold": -0.2}, "pools": list(simulated.rules.pools)},
        HOT_JOCKEY: {"settings": {"wins_today": 1, "least_value": -0.5}},
    }
    day, races = simulated.days[-1].item(), meeting[[0, -1]]
    ledgers = {name: api.backtest(name, start=day, model="quick", **run).ledger for name, run in runs.items()}
    card, odds, pools = card_of(simulated, meeting), odds_of(simulated, meeting), set()
    # The simulation has boards of other pools too, which an odds file would have to repeat.
    boards = timed_boards(simulated, meeting)
    for race in races:
        keep(before(simulated, race))
        for name, run in runs.items():
            bets = api.predict(
                card, odds_file=boards if len(boards) else odds, strategy=name, model="quick", **run
            ).bets
            bets, ledger = (
                bets[bets["race_no"] == race - meeting[0] + 1],
                ledgers[name].query("race == @race"),
            )
            assert placed(bets) == placed(ledger)
            assert bets["odds"].sum() == pytest.approx(ledger["odds"].sum(), rel=1e-5)
            pools |= {(name, pool) for pool in bets["pool"]}
    assert pools == {(HOT_JOCKEY, "place"), *(("ev", pool) for pool in simulated.rules.pools)}


@pytest.mark.parametrize("choice", ["none", "final"])
def test_a_stored_card_gets_the_backtests_bets_without_odds_and_on_final_ones(
    fitted_home, simulated, meeting, card, choice
):
    run = {"model": "quick", "odds": choice, "pools": "win,quinella", **EAGER}
    ledger = api.backtest("ev", start=simulated.days[-1].item(), **run).ledger.query("race_no == 1")
    final = simulated.with_race_keys(simulated.starters[simulated.starters["race"] == meeting[0]])
    prediction = api.predict(card, odds_file=final[["race_no", "number", "win_odds"]], races=[1], **run)
    assert placed(prediction.bets) == placed(ledger) != []
    assert prediction.warnings[-1].startswith("This card has been run")


@pytest.mark.parametrize(
    "run",
    [
        {"strategy": "profit-loss"},
        {"strategy": "ev", "model": "market", "blend": True, **EAGER},
        {"strategy": "ev", "model": "quick", "at": "10m", **EAGER},
        {
            "strategy": "ev",
            "model": "quick",
            "pools": "tierce",
            "flexi": True,
            "stake": 2,
            **EAGER,
        },
    ],
    ids=["shares", "blend", "at", "flexi"],
)
def test_every_way_to_a_forecast_leads_to_the_backtests_bets(fitted_home, keep, simulated, run):
    ledger = api.backtest(start=simulated.days[-300].item(), **run).ledger
    race = ledger["race"].iloc[-1]
    keep(before(simulated, race))
    boards = timed_boards(simulated, [race])
    bets = api.predict(card_of(simulated, [race]), odds_file=boards if len(boards) else None, **run).bets
    assert placed(bets) == placed(ledger[ledger["race"] == race])


def test_predict_advises_from_the_card_alone_and_is_surer_of_prices_with_odds(eve, card, odds):
    day = RaceDay.open(card, model="quick", strategy="top-pick")
    without_odds, with_odds = day.predict(), day.predict(odds)
    assert without_odds.races["note"].tolist() == ["No odds: decided on the card alone."] * 2
    assert without_odds.runners["odds"].isna().all()
    totals = without_odds.runners.groupby("race_no")[["probability", "place_probability"]].sum()
    np.testing.assert_allclose(totals, [[1, 3], [1, 3]])
    wide, narrow = (each.tickets["high"] / each.tickets["low"] for each in (without_odds, with_odds))
    assert ((wide > narrow) & (narrow > 1)).tolist() == [True, True]
    assert with_odds.tickets["pass_at"].isna().all()
    pd.testing.assert_frame_equal(
        with_odds.runners, api.predict(card, odds_file=odds, model="quick", strategy="top-pick").runners
    )


def test_faulty_odds_stop_their_races_bets_and_no_old_price_fills_a_gap(eve, card, odds):
    day = RaceDay.open(card.merge(odds, how="left"), **MARKET)
    assert day.predict().bets["race_no"].tolist() == [1, 2]

    short = day.predict(odds.iloc[1:])
    assert short.races["note"][0].startswith(f"No odds for no. {odds['number'][0]},")
    assert short.runners.query("race_no == 1")["odds"].isna().all()
    assert short.bets["race_no"].tolist() == [2]

    generous = day.predict(odds.assign(odds=odds["odds"] * odds["race_no"]))
    assert "bargain" in generous.races["note"][1]
    assert generous.bets["race_no"].tolist() == [1]


def test_a_scratching_leaves_the_field(eve, card, odds):
    outsider = odds.query("race_no == 1").nlargest(1, "odds")
    number = outsider["number"].item()
    prediction = api.predict(card.merge(odds, how="left"), odds_file=outsider.assign(odds="SCR"), **MARKET)
    assert number in prediction.races["scratched"][0]
    left = prediction.runners.query("race_no == 1")
    assert number not in left["number"].tolist()
    assert left["probability"].sum() == pytest.approx(1)
    assert prediction.races["priced"].all()


@pytest.mark.parametrize("left", [0, 1])
def test_a_race_with_under_two_runners_left_does_not_affect_the_others(eve, card, odds, left):
    out = (odds["race_no"] == 2) & (odds.groupby("race_no").cumcount() >= left)
    given = odds.assign(odds=odds["odds"].astype(object).mask(out, "SCR"))
    prediction = api.predict(card, odds_file=given, model="quick", strategy="top-pick")
    assert prediction.bets["race_no"].tolist() == [1]
    assert len(prediction.runners.query("race_no == 2")) == left


def test_your_own_forecasts_have_a_price_below_which_to_pass(eve, card, odds):
    own = card.merge(odds)[["date", "race_no", "number"]].query("race_no == 1")
    own["probability"] = np.append([0.4], np.full(len(own) - 1, 0.6 / (len(own) - 1)))
    prediction = api.predict(card, odds_file=odds, forecasts=own, strategy="top-pick")
    assert prediction.tickets[["selection", "pass_at"]].to_numpy().tolist() == [
        [str(own["number"][0]), pytest.approx(2.5)]
    ]
    assert prediction.races["note"][1] == "your forecasts does not forecast every runner, so no bets."
    assert "--odds preoff" in api.predict(card, forecasts=own, odds="any").races["note"][0]


class Exotic(Strategy):
    def on_race(self, race, bankroll):
        a, b, c, d = race.numbers[:4].tolist()
        yield from Bet.banker("tierce", d, [a, b, c], 10)
        yield from (Bet.on("quinella", pair, 20) for pair in [(a, b), (b, c), (a, c)])
        yield from Bet.box("forecast", [a, b, c], total=10)
        yield from (Bet.win(b, 50), Bet.win(a, 50))


def test_a_users_tickets_are_advised_as_it_made_them_unless_they_are_limited(eve, card, odds):
    run = {"odds_file": odds, "model": "market", "strategy": Exotic, "races": [2]}
    own, limited = api.predict(card, **run), api.predict(card, tickets=1, **run)
    a, b, c, d = own.runners["number"][:4]
    exotic = [["tierce", f"banker {d} with {a}, {b}, {c}", 60], ["forecast", f"box {a}, {b}, {c}", 10]]
    slips = [each.tickets[["pool", "selection", "stake"]].to_numpy().tolist() for each in (own, limited)]
    pairs = [["quinella", f"{one}-{other}", 20] for one, other in [(a, b), (b, c), (a, c)]]
    assert slips[0] == [*pairs, ["win", f"{b}", 50], ["win", f"{a}", 50], *exotic]
    assert slips[1] == [["quinella", f"box {a}, {b}, {c}", 60], ["win", f"{a},{b}", 100], *exotic]
    assert own.bets["ticket"].tolist() == [1, 2, 3, 4, 5, *[6] * 6, *[7] * 6]


def test_stakes_stay_within_the_bankroll(eve, card, odds):
    prediction = api.predict(card, odds_file=odds, model="market", settings={"threshold": -0.9}, bankroll=350)
    assert prediction.runners["stake"].sum() == prediction.bets["stake"].sum() == 350


def test_last_runs_are_the_stored_placings_latest_first(eve, card):
    runners = api.predict(card, **MARKET).runners.merge(card[["race_no", "number", "horse_id"]])
    runner = runners.loc[runners["last_runs"].str.len().idxmax()]
    runs = eve.starters[eve.starters["horse_id"] == runner["horse_id"]].tail(6)[::-1]
    placings = runs["position"].map("{:.0f}".format).where(runs["position"] > 0, runs["status"])
    assert runner["last_runs"] == "/".join(placings)


@pytest.mark.slow
def test_another_circuits_day_has_several_venues_and_its_own_money(keep, simulated, meeting, card, odds):
    japan = replace(load_rules("japan"), book=simulated.rules.book, pools=simulated.rules.pools)
    keep(replace(before(simulated, meeting[0]), rules=japan))
    venue, day = card["race_no"].map({1: "Tokyo", 2: "Kyoto"}), card["date"]
    card = card.merge(odds, how="left").assign(
        venue=venue, race_no=1, off_time=day + pd.to_timedelta(card["race_no"] + 11, "h")
    )
    both = api.predict(card, **MARKET)
    assert both.tickets["venue"].tolist() == ["東京", "京都"]
    assert both.runners["bets"].str.endswith("¥100").sum() == 2
    assert placed(api.predict(card, venues="kyoto", **MARKET).bets) == placed(both.bets[1:])
    assert placed(api.predict(card, where="venue=京都", **MARKET).bets) == placed(both.bets[1:])
    with refused("unknown_name", "'Ascot'"):
        api.predict(card, venues="Ascot", **MARKET)


def test_an_old_history_and_unknown_horses_are_warned_of(eve, keep, card):
    assert api.predict(card, **MARKET).warnings == []
    card = card.drop(columns="off_time")
    (stale,) = api.predict(card.assign(date=pd.Timestamp("2025-01-01")), **MARKET).warnings
    assert f"The stored results end on {eve.days[-1]}" in stale

    keep(replace(eve, starters=eve.starters.assign(horse_id="X" + eve.starters["horse_id"], horse=np.nan)))
    (unknown_horses,) = api.predict(card, **MARKET).warnings
    assert unknown_horses.startswith("Only 0 of the card's")


def test_real_horses_and_absent_races_are_refused(eve, card):
    with refused("no_data", "simulated"):
        api.predict(card.drop(columns="horse_id").assign(horse=[f"REAL HORSE {row}" for row in card.index]))
    with refused("not_found", "race 7", "1, 2"):
        api.predict(card, races=[7])


def test_nothing_need_be_written_to_the_store(eve, home, card, odds, monkeypatch):
    def files():
        return {path: path.stat().st_mtime_ns for path in home.rglob("*") if path.is_file()}

    def refuse(path, *_):
        raise PermissionError(13, "Permission denied", path)

    # Permissions do not bind the root user, so the calls that they would stop are stopped here.
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)
    monkeypatch.setattr(os, "mkdir", refuse)
    monkeypatch.setattr(os, "fsync", refuse)
    was = files()
    assert len(api.predict(card, odds_file=odds, model="quick", strategy="top-pick").bets) == 2
    assert files() == was


def test_watching_survives_a_missing_and_a_half_typed_file(eve, card, odds, tmp_path):
    file = tmp_path / "odds.txt"
    results = RaceDay.open(card, **MARKET).watch(file)
    assert "odds.txt" in str(next(results))
    for text in ("", "1 1 4.5\n1", "1 1 4.5x"):
        file.write_text(text)
        assert isinstance(next(results), GayauError)
    odds.to_csv(file, sep=" ", header=False, index=False)
    assert len(next(results).bets) == 2


def test_the_report_fits_80_columns_and_a_second_call_needs_no_torch(eve, card, odds, tmp_path):
    card.loc[card.merge(odds, how="left").dropna(subset="odds").index[:3], ["horse", "horse_id"]] = [
        ["[red]BOLD", "A"],
        ["=1+1", "B"],
        ["サクラノヒカリ", "C"],
    ]
    card.to_csv(tmp_path / "card.csv", index=False)
    odds.to_csv(tmp_path / "odds.csv", index=False)
    api.predict(tmp_path / "card.csv", model="quick", races=[2])
    command = (
        "predict card.csv --odds-file odds.csv --model quick --strategy top-pick --form --export out.csv"
    )
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "gayau.cli", *command.split()],
        cwd=tmp_path,
        env=os.environ | {"COLUMNS": "80"},
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert "torch" not in done.stderr
    for expected in ("SIMULATED", "[red]BOLD", "last runs", "2 tickets, $200 in all", "no price below which"):
        assert expected in done.stdout
    lines = done.stdout.splitlines()
    assert max(map(cell_len, lines)) <= 80
    assert (
        len({cell_len(line[: line.index("%")]) for line in lines if "BOLD" in line or "サクラ" in line}) == 1
    )
    exported = pd.read_csv(tmp_path / "out.csv")
    assert exported.groupby("race_no")["stake"].sum().tolist() == [100, 100]
    assert not exported["horse"].str.startswith("=").any()


def test_json_is_one_object_with_the_runners_and_the_tickets(eve, card, odds, gayau, tmp_path):
    card.merge(odds, how="left").to_csv(tmp_path / "card.csv", index=False)
    options = "--model", "market", "--strategy", "top-pick", "--pool", "trio", "--json"
    result = json.loads(gayau("predict", "card.csv", *options).stdout)
    assert len(result["runners"]) == len(odds)
    day = f"{card['date'][0]:%Y-%m-%d}"
    assert [(bet["date"], bet["pool"], bet["ticket"]) for bet in result["bets"]] == [
        (day, "trio", 1),
        (day, "trio", 2),
    ]
    assert (result["staked"], result["tickets"][0]["journal"]) == (200, None)


def test_watch_redraws_on_a_save_outlives_a_failed_export_and_stops_on_ctrl_c(
    started, eve, card, odds, tmp_path
):
    card.to_csv(tmp_path / "card.csv", index=False)
    odds.to_csv(tmp_path / "ready.csv", index=False)
    (tmp_path / "odds.csv").write_text("1 1 4.5\n1")
    command = (
        "predict card.csv --odds-file odds.csv --watch --model market --strategy top-pick --export out.csv"
    )
    process = started(*command.split())

    def screen():
        return "".join(takewhile(lambda line: not line.startswith("As of"), process.stdout))

    first = screen()
    (tmp_path / "out.csv").mkdir()
    (tmp_path / "ready.csv").replace(tmp_path / "odds.csv")
    second = screen()
    assert process.poll() is None
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert "row 2" in first
    assert "2 tickets" in second
    assert "Cannot write out.csv" in second


def test_watch_needs_an_odds_file(gayau):
    assert "--odds-file" in gayau("predict", "card.csv", "--watch", status=2).stderr


@pytest.mark.parametrize(
    ("file", "races"),
    [("published/racecards/2026-07-15-HV.json", 9), ("pages/racecard-2026-03-25-HV.html", 1)],
)
def test_real_cards_are_forecast_with_a_warning_of_the_old_history(real_data, hong_kong, keep, file, races):
    recent = {name: frame[frame["date"] >= "2024-02-01"] for name, frame in hong_kong.tables()}
    keep(History.of(Tables.of(**recent)))
    prediction = api.predict(real_data / "hkjc" / file, strategy="top-pick")
    np.testing.assert_allclose(prediction.runners.groupby("race_no")["probability"].sum(), np.ones(races))
    assert "end on 2024-07-14" in prediction.warnings[0]
    assert not prediction.runners["jockey"].str.contains("(", regex=False).any()
    assert len(prediction.tickets) == races


def test_boards_of_a_race_that_is_not_on_the_card_price_no_other(eve, card, odds):
    predictor = Predictor(RunSpec.of("top-pick", model="market"), journal=False)
    loaded = Card.load(card, predictor.stored, [], None, None, None, None)
    boards = FileSource(loaded, odds, eve.rules).read(predictor.stored).odds
    elsewhere = boards.assign(venue=boards["venue"].mask(boards["race_no"] == 2, "ELSEWHERE"))
    result = predictor.predict(FileSource(replace(loaded, odds=elsewhere), None, eve.rules))
    assert result.races["priced"].tolist() == [True, False]


def test_one_race_may_be_named_without_a_list(eve, card):
    for race in (2, "2", np.int64(2)):
        assert api.predict(card, races=race, odds="any", **MARKET).races["race_no"].tolist() == [2]
    with refused("not_found", "race 12"):
        api.predict(card, races="12", odds="any", **MARKET)
