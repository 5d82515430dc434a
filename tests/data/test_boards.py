from datetime import time, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gayau.data.boards import parse_at
from gayau.data.history import History
from gayau.data.tables import Tables
from tests.errors import refused

FINAL = np.array([2.5, 4.0, 5.0, 7.0, 9.0, 15.0, 25.0, 60.0])
EARLY, LATE = np.roll(FINAL, 1), np.roll(FINAL, 2)
KEY = {"date": pd.Timestamp("2024-01-07"), "race_no": 1}


def reading(clock, odds, pool="win", day="2024-01-07"):
    moment = pd.Timestamp(f"{day} {clock}") if clock else pd.NaT
    named = odds if isinstance(odds, dict) else {str(n): price for n, price in enumerate(odds, 1)}
    return pd.DataFrame({"combination": list(named), "odds": list(named.values())}).assign(
        **KEY, pool=pool, read_at=moment
    )


def race(*readings, off="14:00", final=FINAL, withdrawn=(), paid=(), **columns):
    numbers = np.arange(1, 9)
    field = pd.DataFrame({"number": numbers, "win_odds": final, "position": numbers, **columns})
    runners = pd.concat([field, pd.DataFrame({"number": withdrawn, "status": "WV"})]).assign(**KEY)
    tables = Tables.of(
        races=pd.DataFrame([KEY | {"off_time": off and pd.Timestamp(f"2024-01-07 {off}")}]),
        runners=runners,
        odds=pd.concat(readings or [pd.DataFrame()]),
        dividends=pd.DataFrame(list(paid), columns=["pool", "combination", "dividend"]).assign(**KEY),
    )
    return History.of(tables)


TWO = reading("13:55", LATE), reading("12:00", EARLY)


@pytest.mark.parametrize(
    ("odds", "at", "prices", "preoff", "minutes"),
    [
        ("preoff", None, LATE, True, 5),
        ("preoff", "5m", LATE, True, 5),
        ("preoff", "6m", EARLY, True, 120),
        ("preoff", "12:00", EARLY, True, 120),
        ("preoff", "11:59", np.nan, True, np.nan),
        ("any", "3h", FINAL, False, np.nan),
        ("any", None, LATE, True, 5),
        ("none", None, np.nan, True, np.nan),
        ("final", None, FINAL, False, np.nan),
    ],
)
def test_each_choice_of_odds_and_time_picks_its_board(odds, at, prices, preoff, minutes):
    board = race(*TWO).board(odds, at)
    np.testing.assert_array_equal(board.odds, prices)
    np.testing.assert_array_equal([board.preoff, board.minutes], [[preoff], [minutes]])


@pytest.mark.parametrize(
    "unsound",
    [
        reading("14:00", LATE),
        reading("14:01", LATE),
        reading("13:55", FINAL),
        reading("13:55", LATE[:7]),
        reading("13:55", [*LATE, 200]),
        reading("13:55", LATE * 1.2),
        reading("13:55", LATE * 0.8),
    ],
    ids=["at the off", "after it", "a copy", "partial", "an unlisted horse", "too long", "too short"],
)
def test_an_unsound_board_gives_way_to_the_one_before(unsound):
    board = race(TWO[1], unsound).board("preoff")
    assert board.odds.tolist() == EARLY.tolist()
    assert len(board.so_far(0)) == 1


def test_without_an_off_time_race_day_counts_and_the_next_does_not():
    history = race(reading("23:00", EARLY), reading("00:10", LATE, day="2024-01-08"), off=None)
    assert history.board("preoff").odds.tolist() == EARLY.tolist()
    with refused("no_data", "--at", "off_time"):
        history.board("preoff", "10m")


@pytest.mark.parametrize("copy", [FINAL, FINAL + (FINAL > 10) * 0.6, [*FINAL[:7], 70]])
def test_untimed_odds_that_copy_the_final_ones_are_hindsight(copy):
    history = race(preoff_odds=copy)
    assert not history.board("any").preoff[0]
    assert np.isnan(history.board("preoff").odds).all()


def test_an_untimed_board_is_not_known_to_precede_any_time():
    history = race(preoff_odds=EARLY)
    assert history.board("preoff").odds.tolist() == EARLY.tolist()
    assert np.isnan(history.board("preoff", "23:00").odds).all()


def test_preoff_odds_give_way_to_an_untimed_board_and_are_still_exported():
    history = race(reading("12:00", LATE).assign(read_at=pd.NaT), preoff_odds=EARLY)
    assert history.board("preoff").odds.tolist() == LATE.tolist()
    assert history.tables().runners["preoff_odds"].tolist() == EARLY.tolist()


def test_a_listed_withdrawal_shortens_the_other_prices_once():
    before = race(reading("12:00", [*EARLY / 0.8, 1 / (0.2 * (1 / EARLY).sum())]), withdrawn=[9])
    lingering = race(reading("12:00", [*EARLY, 4.0]), withdrawn=[9])
    for history in (before, lingering):
        assert history.board("preoff").odds == pytest.approx(EARLY)


def test_the_boards_so_far_stop_at_the_cut_off():
    history = race(*TWO, reading("12:00", EARLY / 2, "place"), reading("13:55", LATE / 2, "place"))
    assert history.board("preoff").so_far(0).to_numpy().tolist() == [EARLY.tolist(), LATE.tolist()]
    board = history.board("preoff", "10m")
    assert board.so_far(0).index.tolist() == [pd.Timestamp("2024-01-07 12:00")]
    assert board.pool("place")["odds"].tolist() == (EARLY / 2).tolist()
    assert history.board("none").pool("place").empty


def test_another_pools_final_odds_are_no_board():
    paid, quoted = [("quinella", "1-2", 64.5)], {"1-2": 6.4, "1-3": 9.0}
    assert race(reading(None, quoted, "quinella"), paid=paid).board().pool("quinella").empty
    assert (
        len(race(reading(None, quoted | {"1-2": 7.0}, "quinella"), paid=paid).board().pool("quinella")) == 2
    )
    with_final = race(reading("13:55", FINAL), reading("13:55", LATE / 2, "place"))
    assert with_final.board().pool("place").empty


@pytest.mark.slow
@settings(max_examples=15)
@given(st.permutations(range(8)), st.permutations(range(8)), st.floats(0.5, 2))
def test_nothing_from_after_the_off_moves_the_board(prices, placings, scale):
    position = np.where(np.array(placings) == 7, np.nan, np.add(placings, 1))
    history = race(
        reading("12:00", EARLY + 0.01 * EARLY**2 / 8),
        final=FINAL[list(prices)] * scale + 0.3,
        position=position,
    )
    assert history.board("preoff").read_at[0] == np.datetime64("2024-01-07T12:00")


def test_times_are_read_as_people_type_them():
    assert [parse_at(at) for at in ("10m", "1h30m", " 90 Mins", "9:05")] == [
        timedelta(minutes=10),
        *[timedelta(minutes=90)] * 2,
        time(9, 5),
    ]
    for wrong in ("10", "-5m", "25:00", "soon"):
        with refused("invalid_argument", "--at"):
            parse_at(wrong)
