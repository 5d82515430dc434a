"""Boards with their times."""

from datetime import datetime

import pandas as pd
import pytest

from gayau import api
from gayau.data.importing.cells import dates
from tests.data.invented import KEY, import_frames, meetings
from tests.errors import refused

RUNNERS = meetings(days=1).sort_values([*KEY, "number"], ignore_index=True)
WHO = RUNNERS[[*KEY, "number"]]
EARLY, LATE, PLACE = ((RUNNERS["win_odds"] * by).round(1) + 1 for by in (0.9, 0.8, 0.2))
BOARDS = pd.concat(
    WHO.assign(read_at=f"2021-09-12 {time}", pool=pool, odds=odds)
    for time, pool, odds in (("11:00", "win", EARLY), ("12:50", "win", LATE), ("12:50", "place", PLACE))
).rename(columns={"number": "combination"})


def assert_boards():
    order = ["race_no", "read_at", "pool", "combination"]
    stored = api.tables().odds[[*order, "odds"]].sort_values(order, ignore_index=True)
    expected = BOARDS.astype({"read_at": "datetime64[us]", "combination": "str"})[list(stored)]
    pd.testing.assert_frame_equal(stored, expected.sort_values(order, ignore_index=True))
    assert api.tables().runners["win_odds"].equals(RUNNERS["win_odds"])


@pytest.mark.parametrize(
    "written",
    [
        lambda time: time.tz_localize("Asia/Hong_Kong").tz_convert("UTC").isoformat(),
        lambda time: time.tz_localize("Asia/Hong_Kong").timestamp(),
        lambda time: f"{time:%d %b %Y %I:%M %p}",
        lambda time: f"{time:%H:%M}",
        lambda time: (time - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1),
    ],
    ids=["UTC", "epoch", "words", "clock", "serial"],
)
def test_a_boards_time_becomes_local(tmp_path, written):
    import_frames(tmp_path, RUNNERS, BOARDS.assign(read_at=pd.to_datetime(BOARDS["read_at"]).map(written)))
    assert_boards()


@pytest.mark.parametrize("time", ["read_at", "Time"])
def test_a_row_may_have_a_column_for_each_pool(tmp_path, time):
    rows = pd.concat([WHO.assign(at="11:00", Win=EARLY), WHO.assign(at="12:50", Win=LATE, Place=PLACE)])
    import_frames(tmp_path, RUNNERS)
    assert import_frames(tmp_path, rows.rename(columns={"at": time})).rows.used == len(rows)
    assert_boards()


@pytest.mark.parametrize("late", ["12:50", "10m"])
def test_results_may_have_a_column_for_each_time(tmp_path, late):
    runners = RUNNERS.assign(a=EARLY, b=LATE, c=PLACE, off="1:00")
    mapping = {"a": "win@11:00", "b": f"odds@{late}", "c": f"place@{late}"}
    assert import_frames(tmp_path, runners, mapping=mapping).own_columns == []
    assert_boards()


@pytest.mark.slow
def test_a_board_that_is_timed_from_the_off_needs_off_times(tmp_path):
    import_frames(tmp_path, RUNNERS)
    boards = WHO.assign(**{"11:00": EARLY, "win@10m": LATE, "place@10m": PLACE})
    with refused("missing_column", "row 2", "off_time"):
        import_frames(tmp_path, boards)
    import_frames(tmp_path, RUNNERS[KEY].drop_duplicates().assign(off_time="13:00"))
    import_frames(tmp_path, boards)
    assert_boards()


def test_results_that_say_when_they_were_collected_keep_their_final_odds(tmp_path):
    imported = import_frames(tmp_path, RUNNERS.assign(timestamp="2021-09-13 08:00"))
    assert (imported.check.info.sound, imported.added["odds"], imported.own_columns) == (2, 0, ["timestamp"])


def test_a_timestamp_without_odds_makes_no_board(tmp_path):
    races = RUNNERS[KEY].drop_duplicates().assign(distance=1200, timestamp="2021-09-13 08:00")
    card = RUNNERS.drop(columns=["win_odds", "position"]).assign(timestamp="2021-09-13 08:00")
    assert list(import_frames(tmp_path, races, card).added.values())[:4] == [2, 16, 0, 0]


def test_boards_of_races_that_are_not_stored_are_counted(tmp_path):
    rows = import_frames(tmp_path, RUNNERS, pd.concat([BOARDS, BOARDS[:8].assign(race_no=9)])).rows
    assert rows.left_out == {"of races that are not stored": 8}
    assert_boards()


@pytest.mark.slow
def test_an_off_time_is_the_races_number_too_where_it_has_none(tmp_path):
    import_frames(
        tmp_path,
        RUNNERS.assign(race_no=RUNNERS["race_no"].map({1: "12:55", 2: "1:30"})).rename(
            columns={"race_no": "Off"}
        ),
    )
    races = api.tables().races
    assert races["race_no"].tolist() == [1255, 1330]
    assert races["off_time"].dt.strftime("%d %H:%M").tolist() == ["12 12:55", "12 13:30"]


def test_summer_time_is_the_circuits():
    assert dates.parse_time("2024-07-01T13:30:00.5Z", zone="Europe/London") == datetime(2024, 7, 1, 14, 30)
