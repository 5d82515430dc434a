"""Invented races as Betfair publishes them."""

import pandas as pd
import pytest

from gayau import api
from tests.errors import refused

pytestmark = pytest.mark.slow

HORSES = ["Horse A", "Horse B", "Horse C", "Horse D"]
MONTHLY = {
    "LOCAL_MEETING_DATE": "2024-08-01",
    "SCHEDULED_RACE_TIME": "15:25:00",
    "ACTUAL_OFF_TIME": "15:26:06",
    "TRACK": "Sandown",
    "RACE_NO": 6,
    "WIN_MARKET_NAME": "R6 1600m Hcap",
    "SELECTION_ID": [1, 2, 3, 4],
    "TAB_NUMBER": [1, 2, 4, 5],
    "SELECTION_NAME": HORSES,
    "WIN_RESULT": ["LOSER", "WINNER", "LOSER", "LOSER"],
    "WIN_BSP": [2, 4, 8, 8],
    "PLACE_RESULT": ["LOSER", "WINNER", "WINNER", "LOSER"],
    "PLACE_BSP": [1.25, 1.7, 3.3, 3.3],
    "WIN_BSP_VOLUME": 900,
    "WIN_PREPLAY_LAST_PRICE_TAKEN": [2.02, 4.1, 8.2, 7.8],
    "WIN_INPLAY_MIN_PRICE_TAKEN": [1.5, 1.01, 3, 7],
    "BEST_AVAIL_BACK_AT_SCHEDULED_OFF": [2.1, 3.7, 7.6, 8.2],
}
DAILY = {
    "EVENT_ID": 1,
    "MENU_HINT": "GB / Ffos Las 4th Mar",
    "EVENT_NAME": "2m4f Hcap Hrd",
    "EVENT_DT": "04-03-2024 14:10",
    "SELECTION_NAME": [*HORSES, "Horse E (IRE)"],
    "WIN_LOSE": [0, 1, 0, 0, 0],
    "BSP": [2, 4, 8, 8, ""],
    "PPWAP": 3,
    "MORNINGWAP": 3.5,
    "IPMIN": 1.01,
}
PLACE = {
    "EVENT_ID": 2,
    "EVENT_NAME": "To Be Placed",
    "WIN_LOSE": [0, 1, 1, 0, 0],
    "BSP": [1.25, 1.7, 3.3, 3.3, ""],
}


def imported(tmp_path, *files):
    paths = [tmp_path / f"{n}.csv" for n in range(len(files))]
    for path, markets in zip(paths, files, strict=True):
        pd.concat(map(pd.DataFrame, markets)).to_csv(path, index=False)
    assert not api.import_data(*paths).own_columns
    return api.tables()


def assert_result(tables):
    runners = tables.runners[:4]
    assert tables.races.loc[0, ["places", "handicap"]].tolist() == [2, 1]
    assert runners["horse"].tolist() == HORSES
    assert set(runners["status"]) == {"finished"}
    assert runners["position"].fillna(0).tolist() == [0, 1, 0, 0]
    assert runners["placed"].tolist() == [0, 1, 1, 0]
    assert runners["win_odds"].tolist() == [2, 4, 8, 8]
    assert runners["place_odds"].tolist() == [1.25, 1.7, 3.3, 3.3]
    assert runners["preoff_odds"].isna().all()


def test_a_month_gives_its_settled_place_market_and_the_board_at_the_scheduled_off(tmp_path):
    tables = imported(tmp_path, [MONTHLY | {"PLACE_RESULT": "", "PLACE_BSP": ""}, MONTHLY])
    assert_result(tables)
    assert str(tables.races["off_time"][0]) == "2024-08-01 15:26:06"
    assert tables.odds["odds"].tolist() == MONTHLY["BEST_AVAIL_BACK_AT_SCHEDULED_OFF"]
    assert set(tables.odds["read_at"].astype(str)) == {"2024-08-01 15:25:00"}


def test_a_race_that_went_off_early_has_no_board(tmp_path):
    assert imported(tmp_path, [MONTHLY | {"ACTUAL_OFF_TIME": "15:24:50"}]).odds.empty


def test_a_horse_is_known_by_its_name_since_its_id_changes_with_its_number(tmp_path):
    later = {"LOCAL_MEETING_DATE": "2024-08-15", "SELECTION_ID": [5, 6, 7, 8], "WIN_BSP": [4, 2, 8, 8]}
    assert imported(tmp_path, [MONTHLY, MONTHLY | later]).runners["horse_id"].nunique() == 4


def test_a_days_win_and_place_files_make_one_race_without_a_board(tmp_path):
    three_places = {"EVENT_ID": 3, "EVENT_NAME": "3 TBP", "WIN_LOSE": [1, 1, 1, 0, 0], "BSP": 1.3}
    tables = imported(tmp_path, [DAILY | three_places, DAILY | PLACE], [DAILY])
    assert_result(tables)
    assert tables.races.loc[0, ["venue", "race_no", "distance", "jumps"]].tolist() == [
        "FFOS LAS",
        1410,
        4023,
        1,
    ]
    assert str(tables.races["off_time"][0]) == "2024-03-04 14:10:00"
    assert tables.runners.loc[4, ["horse", "status"]].tolist() == ["Horse E", "WV"]
    assert tables.odds.empty


def test_a_place_file_alone_says_what_to_do(tmp_path):
    with refused("no_data", "Win file"):
        imported(tmp_path, [DAILY | PLACE])


def test_a_daily_file_names_an_australian_race_as_the_monthly_one_does(tmp_path):
    numbered = [f"{n}. {horse}" for n, horse in zip([1, 2, 4, 5, 6], [*HORSES, "Horse E"], strict=True)]
    win = DAILY | {"MENU_HINT": "Sandown (AUS) 1st Aug", "EVENT_DT": "01-08-2024 06:25"}
    win |= {"EVENT_NAME": "R6 1600m Hcap", "SELECTION_NAME": numbered}
    trot = win | {"EVENT_ID": 9, "MENU_HINT": "Melton (AUS) 1st Aug", "EVENT_NAME": "R7 1720m Trot M"}
    tables = imported(tmp_path, [win, trot], [win | PLACE])
    assert str(tables.races["off_time"][0]) == "2024-08-01 15:25:00"
    assert_result(imported(tmp_path, [MONTHLY]))
    assert len(api.tables().races) == 1
