import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from gayau import api
from gayau.api import RaceDay
from gayau.api.journaling import questions
from gayau.api.predicting import advice
from gayau.api.races import open_races
from gayau.cli.reports.html import write_page
from gayau.data.store import FORMAT, Store
from gayau.data.store.journal import Journal, Ticket
from gayau.support.errors import GayauError
from tests.api.meeting import before, card_of, last_meeting, odds_of, placed

MARKET = {"model": "market", "strategy": "top-pick", "journal": True}


@pytest.fixture
def meeting(simulated):
    return last_meeting(simulated)


@pytest.fixture
def day(simulated, keep, meeting):
    keep(before(simulated, meeting[0]))
    return simulated.days[-1].item()


@pytest.fixture
def card(simulated, meeting):
    return card_of(simulated, meeting[:2]).drop(columns="off_time")


@pytest.fixture
def odds(simulated, meeting):
    return odds_of(simulated, meeting[:2])


def swapped(odds):
    """Race 1 gets another favourite."""
    return odds.assign(
        odds=odds["odds"].mask(odds["race_no"] == 1, odds.groupby("race_no")["odds"].transform(np.roll, 1))
    )


def finals(history, races):
    starters = history.starters[history.starters["race"].isin(races)]
    return history.keyed(starters)[["race_no", "number", "win_odds"]]


def standing():
    return api.journal().tickets["ticket"].tolist()


def test_a_redraw_neither_repeats_tickets_nor_keeps_superseded_ones(day, card, odds):
    race_day = RaceDay.open(card, **MARKET)
    for _ in range(2):
        assert race_day.predict(odds).tickets["journal"].tolist() == [1, 2] == standing()
    moved = race_day.predict(swapped(odds))
    assert standing() == [3, 2]
    assert placed(api.journal().bets) == placed(moved.bets)
    api.predict(card, odds_file=odds, **MARKET | {"pools": "place"})
    assert standing() == [3, 4, 2, 5]
    api.predict(card, odds_file=odds, races=[2], **MARKET | {"strategy": "ev", "settings": {"threshold": 9}})
    assert standing() == [3, 4, 2, 5]


def test_what_was_bet_stands_when_its_odds_leave_the_file_or_its_race_is_off(fitted_home, day, card, odds):
    run = MARKET | {"model": "quick"}
    first = api.predict(card, odds_file=swapped(odds), **run)
    later = api.predict(card, odds_file=odds.query("race_no == 2"), **run | {"stake": 50})
    assert later.tickets["journal"].isna().tolist() == [True, False]
    assert placed(api.journal().bets) == placed(pd.concat([first.bets[:1], later.bets[1:]]))
    api.predict(card.assign(off_time="19:00"), odds_file=odds, **MARKET)
    assert standing() == [1, 3]


def test_advice_to_pass_stands_too_once_the_race_is_off(day, card, odds):
    api.predict(card, odds_file=odds, **MARKET | {"where": "race_no=2"})
    late = api.predict(card.assign(off_time="19:00"), odds_file=odds, **MARKET)
    assert standing() == [1]
    assert "no number in the journal" in late.warnings[-1]


def test_a_first_call_part_way_through_a_meeting_records_no_race_that_is_off(day, card, odds, monkeypatch):
    now = datetime.combine(day, time(19, 15))
    monkeypatch.setattr(advice, "datetime", SimpleNamespace(now=lambda zone: now))
    api.predict(card.assign(off_time=card["race_no"].map({1: "19:00", 2: "19:30"})), odds_file=odds, **MARKET)
    assert api.journal().tickets["race_no"].tolist() == [2]


def test_a_rehearsal_on_an_old_card_is_redrawn_until_its_results_are_stored(day, card, odds, keep, simulated):
    card = card.assign(off_time="19:00")
    api.predict(card, odds_file=swapped(odds), **MARKET)
    last = api.predict(card, odds_file=odds, **MARKET)
    keep(simulated)
    api.predict(card, odds_file=swapped(odds), **MARKET)
    assert placed(api.journal().bets) == placed(last.bets)


def test_a_card_without_its_venue_doubles_no_ticket(day, card, odds):
    for each in (card, card.drop(columns="venue"), card):
        api.predict(each, odds_file=odds, **MARKET)
        assert standing() == [1, 2]


def test_a_box_that_was_struck_out_does_not_come_back_smaller(day, card, odds):
    class Boxes(api.Strategy):
        def on_race(self, race, bankroll):
            return api.Bet.box("quinella", race.numbers[: int(self.stake / 10)], 10)

    run = MARKET | {"strategy": Boxes(), "races": [1], "odds_file": odds}
    api.predict(card, stake=40, **run)
    api.journal_remove(1)
    api.predict(card, stake=30, **run)
    assert standing() == []


def test_a_days_bets_keep_that_days_rebate_and_commission(keep, simulated):
    keep(simulated)
    days = np.unique(simulated.days)[-2:]
    for day, terms in zip(days, ({"rebate": True, "commission": 0.5}, {}), strict=True):
        races = np.flatnonzero(simulated.days == day)
        api.predict(
            card_of(simulated, races),
            **MARKET,
            **terms,
            odds="any",
            stake=10_000,
            odds_file=finals(simulated, races),
        )
    paid = api.journal().bets.merge(simulated.keyed(simulated.dividends), how="left")
    first, won = paid["date"] == days[0], paid["dividend"].notna()
    assert paid["rebate"].tolist() == (1000 * (first & ~won)).tolist()
    winnings = (paid["dividend"] * 1000 - 10_000) * np.where(first, 0.5, 1)
    assert paid["payout"].tolist() == pytest.approx((10_000 + winnings).fillna(0).tolist())


def test_a_ticket_on_a_race_that_never_came_is_pointed_out(keep, simulated):
    keep(simulated)
    api.journal_add(simulated.days[0].item(), 99, "win", 1, 10)
    assert "later races are stored, but not its own" in api.journal().warnings[0]


def test_a_ticket_that_was_struck_out_is_not_recorded_again(day, card, odds):
    race_day = RaceDay.open(card, **MARKET)
    race_day.predict(odds)
    with pytest.raises(GayauError, match="no ticket 9"):
        api.journal_remove(1, 9)
    assert api.journal_remove(1)["race_no"].tolist() == [1]
    assert race_day.predict(odds).tickets["journal"].isna().tolist() == [True, False]
    assert standing() == [2]


def test_kellys_cap_counts_the_days_other_tickets_but_not_the_ones_it_replaces(day, card, odds):
    own = card.merge(odds)[["date", "race_no", "number"]].assign(probability=1.0)
    own["probability"] /= own.groupby("race_no")["number"].transform("size")
    run = {"forecasts": own, "odds_file": odds, "strategy": "kelly", "bankroll": 10_000, "journal": True}
    run["settings"] = {"day_cap": 0.03, "fraction": 1}

    def staked(race):
        return api.predict(card, races=[race], **run).bets["stake"].sum()

    assert [staked(1), staked(1), staked(2)] == [300, 300, 0]
    api.journal_remove(*standing())
    api.journal_add(day, 1, "place", int(odds["number"][0]), 200)
    assert staked(2) == 100


def test_tickets_are_paid_the_official_dividends_and_rebates_once_results_arrive(
    day, keep, simulated, meeting
):
    only = simulated.only(np.arange(len(simulated.races)) == meeting[0])
    order = only.starters.sort_values("position")["number"].tolist()
    paid = only.dividends.groupby("pool")["dividend"].first()
    api.journal_add(day, 1, "win", order[0], 10, odds=50)
    api.journal_add(day, 1, "QIN", f"banker {order[0]} with {order[1]}, {order[5]}", 10)
    api.journal_add(day, 1, "trio", order[:4], 10, flexi=True)
    api.journal_add(day, 1, "win", order[5:7], 5000)
    api.journal_add(day, 1, "win", 99, 10)
    figures = api.journal().figures()
    assert [figures[name] for name in ("bets", "staked", "returned", "profit", "open")] == [0, 0, 0, 0, 10]

    keep(simulated)
    journal = api.journal(rebate=True)
    returned = [paid["win"], paid["quinella"], paid["trio"] / 4, 1000, np.nan]
    assert journal.tickets["returned"].tolist() == pytest.approx(returned, abs=0.01, nan_ok=True)
    assert journal.warnings[0].startswith("Ticket 5 stays open: its race has no such runner")
    assert (journal.moves.bets, journal.moves.shortened) == (1, 1)
    assert journal.moves.change == pytest.approx(paid["win"] / 500 - 1, abs=0.02)
    assert [each.word for each in journal.expected] == ["unknown"]
    assert api.journal(end=simulated.days[0].item()).bets.empty


@pytest.mark.parametrize(
    ("ticket", "message"),
    [
        ((1, "win", "1", 0), "stake of 0"),
        ((1, "win", "1", float("nan")), "stake of nan"),
        ((1, "lay", "1", 10), "No pool of Hong Kong is called 'lay'"),
        (("first", "win", "1", 10), "'first' is not a race number"),
        ((1, "trio", "1-2", 10), "not a trio ticket"),
        ((1, "win", "77", 10), "no such runner"),
    ],
)
def test_a_ticket_that_cannot_be_right_is_refused(keep, simulated, ticket, message):
    keep(simulated)
    with pytest.raises(GayauError, match=message):
        api.journal_add(simulated.days[-1].item(), *ticket)
    assert standing() == []


@pytest.mark.parametrize(("winners", "word"), [(None, "within"), (False, "below"), (True, "above")])
def test_results_are_held_against_the_backtest_of_earlier_days(keep, simulated, winners, word):
    keep(simulated)
    ledger = api.backtest("top-pick", model="market").ledger.tail(200)
    ledger = ledger if winners is None else ledger[(ledger["payout"] > 0) == winners]
    choices = json.dumps({"strategy": "top-pick", "model": "market", "bankroll": 300})
    (expected,) = questions.expectations(open_races(), ledger.assign(strategy="top-pick", choices=choices))
    earlier = api.backtest("top-pick", model="market", end=ledger["date"].min() - pd.Timedelta(days=1))
    assert (expected.word, expected.backtest_roi) == (word, pytest.approx(earlier.summary.totals.roi))


@pytest.mark.parametrize(("backing", "word"), [(1.25, "against"), (0.8, "for"), (1, "neither")])
def test_a_move_is_called_only_when_it_is_clear(backing, word):
    market = 0.1 * backing * np.tile([0.9, 1.1], 20)
    closing = pd.DataFrame(
        {"race": range(40), "stake": 10.0, "payout": 0.0, "market": market, "odds": 0.8 / market}
    )
    moves = questions.moves(closing.assign(market=0.1, odds=8.0, price=np.nan), closing)
    assert moves.word == word
    assert [moves.change, moves.against_expected] == pytest.approx([1 / backing - 1] * 2)


def test_it_survives_a_kill_two_writers_and_an_undo_and_is_exported(day, home, keep, simulated, tmp_path):
    api.journal_add(day, 1, "win", 1, 10)
    killed = (
        "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('PRAGMA cache_size = 1');"
        "db.execute('UPDATE tickets SET bets = zeroblob(999999)'); os.kill(os.getpid(), 9)"
    )
    subprocess.run([sys.executable, "-c", killed, home / "journal.sqlite"], check=False)
    assert (home / "journal.sqlite-journal").exists()
    assert standing() == [1]

    ticket = Ticket((day, 2, ""), "win", "1", {"1": [10]})
    with ThreadPoolExecutor(4) as writers:
        assert sorted(writers.map(Journal.of(Store(home)).add, [ticket] * 20)) == list(range(2, 22))
    keep(simulated)
    api.undo()
    assert len(api.journal().open) == 21
    written = api.export(tmp_path / "out")
    assert written[tmp_path / "out/journal.csv"] == 21


def test_it_survives_a_migration(home):
    shutil.copytree(Path(__file__).parents[2] / "data/store/format_1/hong_kong", home)
    Journal.of(Store(home)).add(Ticket((date(2030, 1, 1), 1, "ST"), "win", "1", {"1": [10]}))
    assert standing() == [1]
    assert Store(home).manifest().format == FORMAT


def test_the_commands_report_as_a_backtest_does_and_answer_both_questions(
    day, card, odds, keep, simulated, gayau, tmp_path
):
    api.predict(card, odds_file=odds, **MARKET)
    added = gayau("journal", "add", day, 1, "quinella", "box 1,2,3", 20).stdout
    assert "Added ticket 3" in added
    assert "box 1, 2, 3, 3 x $20" in added
    keep(simulated)
    report = gayau("journal", "--list", "--export", "bets.csv", "--html", "page.html").stdout
    for expected in ("95% interval", "As expected?", "Prices?", "Verdict: unproven", "Every bet is settled"):
        assert expected in report
    assert pd.read_csv(tmp_path / "bets.csv")["stake"].sum() == 260
    assert "As expected?" in (tmp_path / "page.html").read_text()
    figures = json.loads(gayau("journal", "--json").stdout)
    assert (figures["bets"], figures["staked"], figures["open"]) == (5, 260, 0)
    assert figures["profit"] == pytest.approx(figures["returned"] - 260)


def test_an_empty_journal_has_a_page_too(day, tmp_path):
    write_page(api.journal(), tmp_path / "page.html")
    assert "The journal is empty" in (tmp_path / "page.html").read_text()
