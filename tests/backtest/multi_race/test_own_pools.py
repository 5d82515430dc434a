"""Pools over several races that exist only as an entry in a user's rules, with their dividends."""

import pandas as pd
import pytest

from gayau.api import Bet
from gayau.data.history import History
from gayau.data.tables import Tables
from gayau.strategies.ev import ExpectedValue
from gayau.strategies.top_pick import TopPick
from tests.backtest.multi_race.meetings import journalled, meeting, replayed, taken_as_sound, winnings
from tests.backtest.racing import card_of, run, tote
from tests.errors import refused

PICK_4 = """
[pools.pick4]
legs = 4
paid_out = 0.8
size = 1e12
lesser_prizes = [{ title = "three of four", wins = ["win", "win", "win", "any"], share = 0.25 }]
"""
WIN_5 = "[pools.win5]\nlegs = 5\npaid_out = 0.7\nsize = 1e12\njackpot = true"
WIN_5_LEGS = "HV 1/ST 1/HV 2/ST 2/ST 3"


@pytest.fixture(scope="module")
def pick_4():
    return meeting((4, "pick4", "1/1/1/1", 2000), (4, "pick4", "1/1/1/F", 90), races=4, rules=PICK_4)


@pytest.fixture(scope="module")
def two_venues():
    """Three races at each of two venues, in turn. Horse 2 wins HV's races, and horse 1 wins ST's."""
    sha_tin = meeting((3, "win5", "2/1/2/1/1", 50_000, WIN_5_LEGS), races=3, rules=WIN_5)
    valley = meeting(races=3, orders=dict.fromkeys((1, 2, 3), (2,)))
    tables = {
        name: pd.concat([own.assign(venue="ST"), other.assign(venue="HV")], ignore_index=True)
        for (name, own), (_, other) in zip(sha_tin.tables(), valley.tables(), strict=True)
    }
    races, runners = tables["races"], tables["runners"]
    minutes = 60 * races["race_no"] + 30 * (races["venue"] == "ST")
    races["off_time"] = races["date"] + pd.to_timedelta(720 + minutes, "min")
    runners["horse"] = runners["horse_id"] = runners["venue"] + " " + runners["horse"]
    return taken_as_sound(History.of(Tables.of(**tables), rules=sha_tin.rules))


def test_a_pick_4_pays_its_own_prizes(pick_4):
    ledger = replayed(pick_4, Bet.ticket("pick4", "1,2/1/1/1,5", 10))
    assert winnings(ledger) == {"1/1/1/1": 2000, "1/1/1/5": 90}
    assert journalled(pick_4, "pick4", "1/2/3/4", "1/1/1/8")["payout"].item() == 90


def test_a_pick_4_is_priced_by_its_own_take(pick_4):
    quote = card_of(tote(pick_4), 0).quote("pick4", "F/F/F/F")
    assert quote["probability"].sum() == pytest.approx(1)
    assert quote["probability"] @ (1 + quote["value"]) == pytest.approx(0.8, abs=0.08)


def test_the_built_in_strategies_bet_a_pick_4(pick_4):
    assert winnings(run(tote(pick_4), TopPick(10), pools="pick4").ledger) == {"1/1/1/1": 2000}
    fancied = tote(pick_4, [0.65, *[0.05] * 7])
    assert winnings(run(fancied, ExpectedValue(), pools="pick4").ledger)["1/1/1/1"] == 20_000


def test_a_pool_that_the_rules_lack_is_refused_by_name():
    with refused("unknown_name", "pick4"):
        run(tote(meeting()), TopPick(10), pools="pick4")


def test_a_win5_has_its_legs_at_both_venues(two_venues):
    legs = card_of(tote(two_venues), 0).legs("win5")
    assert "/".join(f"{card.venue} {card.race_no}" for card in legs) == WIN_5_LEGS


def test_a_win5_is_bet_once_and_paid_across_venues(two_venues):
    ledger = run(tote(two_venues), Bet.ticket("win5", "1,2/1,2/2/1/1", 10)).ledger
    assert (len(ledger), set(ledger["legs"]), winnings(ledger)) == (4, {WIN_5_LEGS}, {"2/1/2/1/1": 50_000})
    assert ledger["horses"][0].startswith("HV HORSE 1.1 / ST HORSE 1.1 / HV HORSE 2.2")
    assert journalled(two_venues, "win5", WIN_5_LEGS, "2/1/2/1/1")["payout"].item() == 50_000
    assert run(tote(two_venues), TopPick(10), pools="win5").ledger["combination"].tolist() == ["1/1/1/1/1"]


def test_a_formula_across_venues_keeps_each_parlays_own_races(two_venues):
    bets = Bet.ticket("all_up", "3x3 2/1/1", 10, legs="HV 1/ST 2/ST 3")
    ledger = run(tote(two_venues), bets, two_venues.races.index[:1].to_numpy()).ledger
    assert ledger["payout"].tolist() == [100, 100, 62.5]
    assert ledger["horses"][2] == "ST HORSE 2.1 / ST HORSE 3.1"
