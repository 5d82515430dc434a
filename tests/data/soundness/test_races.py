import numpy as np
import pandas as pd
import pytest

from gayau.data.history import History
from gayau.data.rules import load_rules
from gayau.data.tables import RACE_KEY, Tables
from tests.data.fair_races import fair_races, paid


def judged(runners, circuit=None, dividends=None):
    tables = Tables.of(
        races=runners[RACE_KEY].drop_duplicates(),
        runners=runners,
        dividends=pd.DataFrame() if dividends is None else dividends,
    )
    return History.of(tables, rules=load_rules(circuit))


def states(*arguments, **options):
    return judged(*arguments, **options).races["state"].value_counts().to_dict()


RACES = fair_races(300)
NINTH = RACES.index // 10 == 8


@pytest.mark.parametrize("last", [3, 4, 6])
def test_fields_cut_short_throughout_are_not_excused_by_their_neighbours(last):
    assert states(RACES[RACES["position"] <= last]) == {"incomplete": 300}


def test_a_faulty_season_costs_its_neighbours_nothing():
    race = RACES.index // 10
    history = judged(RACES[(race < 50) | (race >= 250) | (RACES["position"] <= 4)])
    assert history.sound.tolist() == [True] * 50 + [False] * 200 + [True] * 50


def test_an_exchanges_book_is_whole_only_under_its_own_rules():
    books = np.random.default_rng(0).normal(1, 0.027, 300)
    races = fair_races(300, book=books)
    assert (states(races, "exchange"), states(races)) == ({"sound": 300}, {"incomplete": 300})
    assert states(races[races["position"] <= 7], "exchange").get("sound", 0) < 15


@pytest.mark.parametrize(("field", "book"), [(4, 1.07), (10, 1.19), (22, 1.38), (22, 1.19)])
def test_a_bookmakers_book_may_grow_with_the_field(field, book):
    assert states(fair_races(20, field, book), "britain") == {"sound": 20}


def test_a_favourite_held_up_by_the_least_dividend_is_no_missing_starter():
    races = fair_races(40, book=1.26)
    races.loc[NINTH[:400], "win_odds"] = [1.1, *[60] * 9]
    assert states(races, "japan") == {"sound": 40}


def test_the_winner_and_who_was_placed_are_enough():
    races = RACES.assign(
        position=RACES["position"].where(RACES["position"] == 1), placed=RACES["position"] <= 3
    )
    assert states(races) == {"sound": 300}


@pytest.mark.parametrize(
    ("state", "column", "change"),
    [
        ("incomplete", "position", lambda position: position + 1),
        ("incomplete", "position", lambda position: position.replace(10, 11)),
        ("misplaced", "position", lambda position: (position + 1) // 2),
        ("mispriced", "win_odds", lambda odds: (odds / 2).clip(1.2)),
        ("repeated", "horse_id", lambda horses: horses.replace("H80", "H70")),
    ],
)
def test_one_faulty_race_is_left_out(state, column, change):
    races = RACES.copy()
    races.loc[NINTH, column] = change(races.loc[NINTH, column])
    assert states(races) == {"sound": 299, state: 1}


def test_a_race_copied_to_other_days_counts_once():
    copies = [RACES[NINTH].assign(date=pd.Timestamp(f"2024-06-0{day}")) for day in (1, 2, 3)]
    assert states(pd.concat([RACES, *copies])) == {"sound": 300, "repeated": 3}


@pytest.mark.parametrize("pool", ["win", "place"])
def test_a_dividend_in_another_unit_leaves_its_race_out(pool):
    dividends = paid(RACES)
    wrong = (dividends["pool"] == pool) & dividends["date"].eq(RACES["date"][0]) & (dividends["race_no"] == 2)
    dividends.loc[wrong, "dividend"] *= 100
    assert states(RACES, dividends=dividends) == {"sound": 299, "mispriced": 1}


def test_which_starter_has_which_final_odds_decides_no_races_state():
    rearranged = RACES.assign(win_odds=RACES["win_odds"].to_numpy().reshape(-1, 10)[:, ::-1].ravel())
    assert states(rearranged, dividends=paid(RACES)) == {"sound": 300}
