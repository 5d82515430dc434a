from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from gayau.data.history import History
from gayau.data.rules import load_rules
from gayau.data.simulation import simulate
from tests.data.invented import assert_same_tables

RACE = 500


def changed(history, **frames):
    return History.of(replace(history, **frames).tables())


def favourite(history):
    return history.fields.argmax(history.board().market)[RACE]


def test_tables_survive_the_round_trip(simulated):
    again = History.of(simulated.tables())
    for name in ("races", "starters", "withdrawn", "dividends", "odds"):
        pd.testing.assert_frame_equal(getattr(again, name), getattr(simulated, name))


def test_preoff_odds_are_held_as_a_board_and_shown_as_a_column():
    tables = simulate(races=60)
    history = History.of(tables)
    assert "preoff_odds" not in history.starters
    assert history.odds["read_at"].isna().sum() == tables.runners["preoff_odds"].count() > 0
    assert_same_tables(history.tables(), tables)


def test_a_season_runs_from_august_to_july():
    days = np.array(["2016-07-31", "2016-08-01", "2017-07-16", "1999-09-01"], "datetime64[D]")
    rules = load_rules()
    assert list(map(rules.season_name, rules.season_of(days))) == ["2015/16", "2016/17", "2016/17", "1999/00"]


def test_a_race_without_its_favourite_is_incomplete(simulated):
    history = changed(
        simulated, starters=simulated.starters.drop(favourite(simulated)), dividends=simulated.dividends[:0]
    )
    assert history.races["state"][RACE] == "incomplete"
    assert history.sound.sum() == simulated.sound.sum() - 1


def test_a_dividend_on_an_absent_horse_makes_a_race_incomplete(simulated):
    dividends = simulated.dividends.copy()
    dividends.loc[(dividends["race"] == RACE) & (dividends["pool"] == "win"), "combination"] = "19"
    assert changed(simulated, dividends=dividends).races["state"][RACE] == "incomplete"


@pytest.mark.parametrize("price", [np.nan, 500.0, 1.01])
def test_a_preoff_board_with_a_gap_or_a_stale_price_gives_way_to_the_final_odds(simulated, price):
    odds, starters = simulated.odds[simulated.odds["from_runners"]].copy(), simulated.starters
    number = str(starters["number"][favourite(simulated)])
    odds.loc[(odds["race"] == RACE) & (odds["combination"] == number), "odds"] = price
    board, rows = changed(simulated, odds=odds).board(), simulated.fields.rows(np.array([RACE]))
    assert not board.preoff[RACE]
    assert board.preoff[RACE + 1]
    assert (board.odds[rows] == starters["win_odds"][rows]).all()


def test_bookmakers_uneven_overrounds_are_not_taken_for_missing_starters(simulated):
    margin = np.random.default_rng(0).uniform(0.88, 1.12, len(simulated.races))[simulated.fields.race]
    starters = simulated.starters.assign(win_odds=simulated.starters["win_odds"] * margin)
    assert changed(simulated, starters=starters).sound.sum() == simulated.sound.sum()


def test_without_dividends_dead_heaters_share_the_listed_odds(simulated):
    rows = simulated.fields.rows(np.array([RACE]))
    starters = simulated.starters.copy()
    starters.loc[rows, "position"] = [1, 1, *range(3, len(rows) + 1)]
    paid = changed(simulated, starters=starters, dividends=simulated.dividends[:0]).win_dividends[rows]
    assert paid.tolist() == [*(starters["win_odds"][rows[:2]] * 5), *[0] * (len(rows) - 2)]


def test_hong_kong_races_that_lack_a_starter_are_found(hong_kong):
    short = hong_kong.fields.sum(1 / hong_kong.starters["win_odds"].to_numpy()) < 1.17
    assert short.sum() == 43
    assert not hong_kong.sound[short].any()
    # One more paid a dividend on a longshot that is not listed.
    assert (~hong_kong.sound).sum() == 44


def test_hong_kong_win_dividends_add_up_to_the_known_loss(hong_kong):
    races = np.flatnonzero(hong_kong.between(date(2018, 8, 1), date(2020, 7, 31)))
    assert (hong_kong.win_dividends[hong_kong.fields.rows(races)] - 10).sum() == -47_028.50
