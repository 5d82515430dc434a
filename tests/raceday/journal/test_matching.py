from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest

from gayau import api
from gayau.raceday import timing
from tests.errors import refused

pytestmark = pytest.mark.slow

CASE = Path(__file__).parent / "made-up-numbers"
DAY, RACE = "2024-03-04", "2:10"


@pytest.fixture(autouse=True)
def past(home):
    api.import_data(CASE / "past.csv", rules="britain")


@pytest.fixture
def advised():
    """The favourite is no. 1 on the card, Paper Kite, whom gayau would number 2 by its name."""
    api.predict(CASE / "card.csv", strategy="top-pick", model="market", journal=True)


@pytest.fixture
def results(tmp_path):
    def store(change=lambda table: table):
        change(pd.read_csv(CASE / "results.csv")).to_csv(tmp_path / "results.csv", index=False)
        api.import_data(tmp_path / "results.csv")

    return store


def returned():
    return api.journal().tickets["returned"].fillna(-1).tolist()


def test_a_ticket_is_settled_on_its_horse_where_numbers_are_made_up(advised, results):
    results()
    journal = api.journal()
    assert returned() == [375]
    assert journal.bets[["combination", "horses"]].to_numpy().tolist() == [["1", "Paper Kite"]]
    assert journal.ledger["combination"].tolist() == ["1"]


def test_a_ticket_stays_on_its_horse_when_the_real_numbers_arrive(advised, results):
    results()
    results(lambda table: table.assign(No=range(1, 6)))
    assert returned() == [375]


def test_a_ticket_added_by_hand_takes_its_horse_from_the_card_or_the_option(advised, results):
    api.journal_add(DAY, RACE, "win", 2, 10)
    api.journal_add(DAY, RACE, "win", 9, 10, horses="PAPER KITE (IRE)")
    results()
    assert returned() == [375, 0, 37.5]
    with refused("unknown_name", "'Paper Kit'"):
        api.journal_add(DAY, RACE, "win", 1, 10, horses="Paper Kit")


def test_a_ticket_whose_horse_is_unknown_stays_open(results):
    api.journal_add(DAY, RACE, "win", 2, 10)
    results()
    api.journal_add(DAY, RACE, "win", 2, 10)
    assert returned() == [-1, -1]
    assert "--horse" in api.journal().warnings[0]


@pytest.mark.parametrize("numbered", [False, True])
def test_a_non_runner_that_the_results_leave_out_is_refunded(advised, results, numbered):
    def without_it(table):
        table = table.assign(No=range(1, 6)) if numbered else table
        return table[1:].assign(SP=["Evs", "11/4", "4/1", "6/1"], Pos=[1, 2, 3, 4])

    results(without_it)
    assert api.journal().bets[["payout", "outcome"]].to_numpy().tolist() == [[100, "refunded"]]


def test_a_horse_that_the_results_spell_otherwise_is_not_taken_for_a_non_runner(advised, results):
    results(lambda table: table.replace("Paper Kite (IRE)", "Papper Kite"))
    assert returned() == [-1]


def test_a_delay_that_renames_a_race_neither_doubles_its_ticket_nor_loses_it(results, monkeypatch):
    card, run = pd.read_csv(CASE / "card.csv"), {"strategy": "top-pick", "model": "market", "journal": True}
    for off, minute in (("2:10", 9), ("2:15", 12)):
        monkeypatch.setattr(timing, "local_time", lambda rules, m=minute: datetime(2024, 3, 4, 14, m))
        tickets = api.predict(card.assign(Time=off), **run).tickets
    assert tickets[["race_no", "frozen", "journal"]].to_numpy().tolist() == [[1415, True, 1]]
    results(lambda table: table.assign(Time="2:15"))
    assert returned() == [375]


def test_a_ticket_is_not_paid_on_a_race_of_other_horses(advised, results):
    results(lambda table: table.assign(No=range(1, 6), Horse="Other " + table["Horse"]))
    assert returned() == [-1]
    assert "other horses" in api.journal().warnings[0]


def test_a_card_with_coupled_entries_gets_no_bets_and_a_ticket_on_one_awaits_the_dividends(results):
    numbers = ["1", "1A", "2", "3", "4"]
    card = pd.read_csv(CASE / "card.csv").assign(No=numbers)
    prediction = api.predict(card, strategy="top-pick", model="market", races=["02:10"])
    assert prediction.tickets.empty
    assert prediction.races["note"].item() == "Coupled entries, such as 1 and 1A, so no bets."
    results(lambda table: table.assign(No=numbers, Pos=[3, 1, 2, 5, 4]))
    api.journal_add(DAY, RACE, "win", 1, 10)
    assert returned() == [-1]
    assert "coupled entries" in api.journal().warnings[0]


def test_a_course_that_did_not_race_on_a_stored_day_is_refused(results):
    results(
        lambda table: pd.concat(
            [
                table,
                table.assign(
                    Course="Ayr", Horse="Other " + table["Horse"], Time="3:00", SP=table["SP"][::-1].array
                ),
            ]
        )
    )
    with refused("unknown_name", DAY, "'Ascot'"):
        api.journal_add(DAY, RACE, "win", 1, 10, venue="Ascot")
