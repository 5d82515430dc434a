import numpy as np
import pandas as pd
import pytest

from gayau import api
from gayau.data.store import Store
from tests.data.invented import KEY, dividends, import_frames, in_chinese, meetings
from tests.errors import refused

RACE = '13/09/2021,1,Class 4 - 1200M - (60-40),Good,TURF - "A" Course'
SCRAPE = f"""\
Date,Race,Class,Going,Course,Plc.,Horse No.,Horse,Jockey,Act. Wt.,LBW,Finish Time,Win Odds,Speed,Mood
{RACE},1 DH,4,KITE(H130),A Rider (-2),120,-,1:09.39,5/2,81.5,calm
{RACE},1 DH,2,REED(CE055),B Rider,133,-,1:09.39,evens,77,
{RACE},3,1,MOSS(J001),C Rider,126,2-3/4,1:09.85,4.5,,keen
{RACE},PU,3,FERN(J002),D Rider,126,---,---,9,,
{RACE},WV-A,5,SEDGE(J003),E Rider,126,---,---,---,,
{RACE},WV,,RUSH(J004),---,126,---,---,---,,
"""


def test_a_scrape_of_the_result_pages_is_read_cell_by_cell(tmp_path):
    (tmp_path / "scrape.csv").write_text(SCRAPE)
    api.import_data(tmp_path / "scrape.csv")
    tables = api.tables()
    race = tables.races.iloc[0]
    assert race[["race_class", "distance", "rating_band", "going", "surface", "rail"]].tolist() == [
        *("Class 4", 1200, "60-40", "GOOD", "TURF", "A")
    ]
    expected = {
        "horse": ["MOSS", "REED", "FERN", "KITE", "SEDGE"],
        "horse_id": ["J001", "E055", "J002", "H130", "J003"],
        "jockey": ["C Rider", "B Rider", "D Rider", "A Rider", "E Rider"],
        "carried_weight": [126, 133, 126, 120, 126],
        "status": ["finished", "finished", "PU", "finished", "WV-A"],
        "position": [3, 1, None, 1, None],
        "lengths_behind": [2.75, 0, None, 0, None],
        "finish_time": [69.85, 69.39, None, 69.39, None],
        "win_odds": [4.5, 2, 9, 3.5, None],
        "Speed": [None, 77, None, 81.5, None],
        "Mood": ["keen", None, None, "calm", None],
    }
    pd.testing.assert_frame_equal(tables.runners[list(expected)], pd.DataFrame(expected), check_dtype=False)


def test_five_columns_are_enough_and_made_up_numbers_do_not_show_the_result(tmp_path):
    runners = meetings(days=10, field=20, races=1)
    imported = import_frames(tmp_path, runners[["date", "race_no", "horse", "win_odds", "position"]])
    stored = api.tables().runners
    assert imported.check.info.sound == 10
    assert stored["horse_id"].nunique() == 20
    assert stored.groupby("horse")["number"].nunique().eq(1).all()


def test_dividends_cannot_be_tied_to_made_up_numbers(tmp_path):
    runners = meetings()
    with refused("missing_column", "horse numbers"):
        import_frames(tmp_path, runners.drop(columns="number"), dividends(runners))


def test_two_venues_may_race_on_one_day(tmp_path):
    first, second = meetings(days=1), meetings(days=1, seed=1).assign(venue="Ascot", horse_id=None)
    both = pd.concat([first, second.assign(horse="OTHER " + second["horse"])])
    assert import_frames(tmp_path, both.rename(columns={"venue": "Course"})).added["races"] == 4
    with refused("ambiguous", "row 2", "venue column"):
        import_frames(tmp_path, dividends(first))
    with refused("inconsistent_data", "venue column"):
        import_frames(tmp_path, both.drop(columns="venue"))


@pytest.mark.parametrize(
    ("header", "cells", "numbers"),
    [("Time", ["12:55", "1:30"], [1255, 1330]), ("race_id", [700_001, 700_002], [700_001, 700_002])],
)
def test_a_race_may_be_identified_by_its_off_time_or_its_id(tmp_path, header, cells, numbers):
    runners = meetings(days=1)
    import_frames(tmp_path, runners.assign(race_no=np.repeat(cells, 8)).rename(columns={"race_no": header}))
    assert api.tables().races["race_no"].tolist() == numbers


def test_simplified_chinese_headers_are_recognised(tmp_path):
    headers = ["日期", "场次", "马场", "名次", "马号", "马名", "骑师", "练马师", "独赢赔率"]
    imported = import_frames(tmp_path, in_chinese(meetings()).set_axis(headers, axis=1))
    assert (imported.check.info.sound, imported.own_columns) == (6, [])


def test_an_import_names_the_columns_that_it_did_not_recognise(tmp_path):
    assert import_frames(tmp_path, meetings().rename(columns={"win_odds": "Tote"})).own_columns == ["Tote"]


def test_an_ambiguous_date_order_is_refused_until_it_is_given(tmp_path):
    runners = meetings(days=1).assign(date="03/04/2021")
    with refused("ambiguous", "row 2, column 'date': '03/04/2021'", "--date-order"):
        import_frames(tmp_path, runners)
    assert str(import_frames(tmp_path, runners, date_order="mdy").check.info.first) == "2021-03-04"


def test_map_settles_headers_that_no_alias_covers(tmp_path):
    runners = meetings().rename(columns={"date": "When", "win_odds": "Tote"}).assign(Status="x")
    with refused("missing_column", "date", "--map"):
        import_frames(tmp_path, runners)
    with refused("unknown_name", "Did you mean 'win_odds'"):
        import_frames(tmp_path, runners, mapping={"Tote": "winods"})
    mapping = {"when": "date", "win_odds": "Tote", "Status": "ignore"}
    with refused("unknown_name", "'Totte'"):
        import_frames(tmp_path, runners, mapping=mapping | {"Totte": "draw"})
    info = import_frames(tmp_path, runners, mapping=mapping).check.info
    assert (info.sound, info.own_columns) == (6, [])


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        *[("win_odds", "0.5"), ("win_odds", "-3"), ("position", "soon"), ("number", "")],
        *[("date", "2021-02-30"), ("date", "0000-01-01"), ("date", "9999-12-31")],
    ],
)
def test_a_bad_cell_is_named_and_the_store_stays_as_it_was(tmp_path, home, column, cell):
    import_frames(tmp_path, meetings())
    before = Store(home).manifest()
    runners = meetings(start="2022-09-11", seed=1).astype(object)
    runners.loc[5, column] = cell
    with refused("invalid_cell", f"table-0.csv, row 7, column '{column}'"):
        import_frames(tmp_path, runners)
    assert Store(home).manifest() == before


def test_a_runner_of_a_race_that_the_races_table_lacks_is_an_error(tmp_path):
    runners = meetings()
    races = runners[[*KEY, "venue"]].drop_duplicates().assign(distance=1200)
    with refused("inconsistent_data", "table-1.csv, row 2"):
        import_frames(tmp_path, races[1:], runners.drop(columns="venue"))


@pytest.mark.slow
def test_the_tables_may_come_one_at_a_time(tmp_path):
    runners = meetings()
    races = runners[[*KEY, "venue"]].drop_duplicates().assign(distance=1200)
    odds = (
        dividends(runners)
        .rename(columns={"dividend": "odds"})
        .query("pool == 'quinella'")
        .assign(combination="7-8")
    )
    for table in (races, dividends(runners), runners.drop(columns="venue"), odds):
        info = import_frames(tmp_path, table).check.info
    assert (info.sound, info.dividends, info.odds, info.venues) == (6, 30, 6, {"ST": 6})


@pytest.mark.slow
def test_a_column_of_ones_own_can_be_added_to_stored_runners(tmp_path):
    runners = meetings()
    import_frames(tmp_path, runners)
    import_frames(tmp_path, runners[[*KEY, "number"]].assign(speed=runners["number"] * 1.5, state="keen"))
    stored = api.tables().runners
    assert np.array_equal(stored["speed"], stored["number"] * 1.5)
    assert api.info().own_columns == ["speed", "state_"]
