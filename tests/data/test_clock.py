"""Times of day without a date, and often without am or pm."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gayau import api
from gayau.data.clock import match_race_number
from gayau.data.importing.readers.columns import race_keys
from gayau.data.importing.readers.odds_file import read_odds
from gayau.data.importing.sheets.files import read_table
from gayau.data.locating import find_races
from gayau.data.store import Store
from tests.data.invented import import_frames, meetings

COLUMNS = {"date": "date", "venue": "venue", "race_no": "time"}
DAY = pd.Timestamp("2024-01-06")


def race_numbers(times, venue="Ayr", date="2024-01-06"):
    sheet = read_table(pd.DataFrame({"date": date, "venue": venue, "time": times}))
    return race_keys(sheet, COLUMNS)["race_no"].tolist()


def timed(*times, header="time"):
    """One meeting whose races go by these times."""
    runners = meetings(days=1, races=len(times), field=4, start=DAY).assign(venue="ST")
    return runners.assign(**{header: np.repeat(times, 4)}).drop(columns="race_no")


@pytest.mark.parametrize(
    ("times", "numbers"),
    [
        ("12:15 01:25 03:10", [1215, 1325, 1510]),
        ("01:25:00 03:10:00 12:15:00", [1325, 1510, 1215]),
        ("02:00 02:35", [1400, 1435]),
        ("09:50 11:20 12:25 04:25", [950, 1120, 1225, 1625]),
        ("9:50 11:20 12:25 4:25", [950, 1120, 1225, 1625]),
        ("7:15 8:45 9:45 10:15 10:50", [1915, 2045, 2145, 2215, 2250]),
        ("01:25 02:00 02:35", [1325, 1400, 1435]),
        ("7:15 10:50", [1915, 2250]),
        ("07:15 10:50", [715, 1050]),
        ("2:30 8:30 11:30", [1430, 2030, 1130]),
        ("07:30 09:30 11:30 12:05 01:10", [1930, 2130, 2330, 2405, 2510]),
        ("08:30 09:05 10:15", [830, 905, 1015]),
        ("9:50 15:40", [950, 1540]),
        ("22:50 23:30 00:00 00:40", [2250, 2330, 2400, 2440]),
        ("11:45pm 12:20am", [2345, 2420]),
        ("01:25am 03:10am", [125, 310]),
    ],
)
def test_a_meetings_times_are_resolved_together(times, numbers):
    assert race_numbers(times.split()) == numbers


def test_a_24_hour_table_keeps_its_small_hours():
    venues = ["Flemington", "Flemington", "Ayr", "Ayr"]
    assert race_numbers(["01:25", "03:10", "12:15", "14:00"], venues) == [125, 310, 1215, 1400]


def test_a_padded_table_that_would_run_late_into_the_night_is_left_as_written():
    times, venues = ["01:13", "02:35", "07:15", "09:15", "10:45"], [*"AABBB"]
    assert race_numbers(times, venues) == [113, 235, 715, 915, 1045]
    assert race_numbers(["12:40", *times], ["A", *venues]) == [1240, 1313, 1435, 1915, 2115, 2245]


def test_small_hours_that_are_dated_by_the_calendar_end_the_night_before():
    dates = ["2024-01-05", "2024-01-06", "2024-01-06"]
    assert race_numbers(["23:30", "00:10", "23:30"], date=dates) == [2330, 10, 2330]


@pytest.mark.slow
@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(9 * 60, 20 * 60), st.lists(st.integers(20, 45), min_size=5, max_size=9), st.randoms())
def test_a_meeting_on_a_12_hour_clock_is_read_in_its_running_order(first, intervals, random):
    offs = (first + np.cumsum([0, *intervals])).tolist()
    random.shuffle(offs)
    numbers = race_numbers([f"{DAY + pd.Timedelta(minutes=off):%I:%M}" for off in offs])
    assert np.argsort(numbers).tolist() == np.argsort(offs).tolist()


def test_numbered_races_get_afternoon_off_times(tmp_path):
    imported = import_frames(
        tmp_path, timed("12:15", "01:25", header="off").assign(race_no=np.repeat([1, 2], 4))
    )
    [remark] = imported.remarks
    assert "'01:25' is read as 13:25" in remark
    assert "add am or pm" in remark
    assert api.tables().races["off_time"].dt.strftime("%H:%M").tolist() == ["12:15", "13:25"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("off", "times", "read"),
    [
        ("13:25", ["12:50", "01:20"], ["12:50", "13:20"]),
        ("01:25", ["01:00", "01:20"], ["13:00", "13:20"]),
        ("13:25", ["1:00", "1:20"], ["13:00", "13:20"]),
        ("13:25", ["07:00", "12:00"], None),
        ("13:25", ["03:00", "13:00"], None),
        ("19:15", ["01:00", "03:00"], None),
        ("19:15", ["01:00", "10:00", "12:00"], None),
        ("7:15", ["01:00", "10:00", "12:00"], None),
    ],
)
@pytest.mark.parametrize("layout", ["rows", "columns"])
def test_board_times_are_resolved_apart_from_off_times(tmp_path, off, times, read, layout):
    runners = timed(off)
    who, odds = runners[["date", "time", "number"]], runners["win_odds"]
    rows = pd.concat([who.assign(read_at=time, win=odds) for time in times])
    boards = rows if layout == "rows" else who.assign(**dict.fromkeys(times, odds))
    remarks = [
        remark for remark in import_frames(tmp_path, runners, boards).remarks if "'time'" not in remark
    ]
    assert len(remarks) == (read is not None)
    assert api.tables().odds["read_at"].dt.strftime("%H:%M").unique().tolist() == (read or times)


def test_one_race_is_found_by_its_time_on_either_clock():
    races = pd.DataFrame({"date": DAY, "race_no": [1210, 1325, 2250, 125], "venue": ["A", "A", "A", "B"]})
    asked = pd.DataFrame({"date": DAY, "race_no": [125, 1050, 10, 125], "venue": ["A", "A", "A", "B"]})
    assert find_races(asked, races).tolist() == [1, 2, -1, 3]
    assert [match_race_number(number, races["race_no"]) for number in (1050, 125, 10)] == [2250, 125, None]


@pytest.mark.parametrize(("time", "race_no"), [("01:25", 1325), ("10:50", 2250)])
def test_an_odds_file_names_its_race_on_a_12_hour_clock(time, race_no):
    card = pd.DataFrame({"date": DAY, "race_no": [1325, 2250], "venue": "A", "number": 1, "horse": None})
    given = read_odds(pd.DataFrame({"race": [time], "number": 1, "odds": 3.5}), card)
    assert given.boards["race_no"].tolist() == [race_no]


def test_results_of_a_day_with_misread_times_are_unknown_until_the_next(tmp_path):
    import_frames(tmp_path, timed("2024-01-06 12:15", "2024-01-06 01:25", "2024-01-06 03:10"))
    assert Store.home().read()[0].known_from.tolist() == [3, 3, 3]


@pytest.mark.slow
def test_importing_again_renames_races_that_were_stored_in_the_small_hours(tmp_path):
    import_frames(tmp_path, timed("2024-01-06 12:15", "2024-01-06 01:25", "2024-01-06 03:10"))
    assert api.tables().races["race_no"].tolist() == [125, 310, 1215]
    import_frames(tmp_path, timed("12:15", "01:25", "03:10"))
    races = api.tables().races
    assert races["race_no"].tolist() == [1215, 1325, 1510]
    assert races["off_time"].dt.hour.tolist() == [12, 13, 15]
