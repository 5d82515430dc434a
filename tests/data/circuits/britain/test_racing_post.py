"""Invented races as the Racing Post's scrapers save them."""

import numpy as np
import pandas as pd
import pytest

from gayau import api
from gayau.data.circuits.britain.racing_post import minutes_of_day

pytestmark = pytest.mark.slow

RACING_DATA = {
    "RaceId": 1,
    "RaceName": "Test Handicap Hurdle",
    "CourseName": "Navan (IRE)",
    "Off": "03/04/2024 23:45:00",
    "RaceType": "Hurdle",
    "Class": "Class 4",
    "Pattern": "",
    "Distance": "2m½f",
    "Going": "Soft",
    "Surface": "Turf",
    "HorseId": [11, 12, 13, 14],
    "HorseName": ["Horse A", "Horse B", "Horse C", "Horse D"],
    "JockeyName": ["Jockey A", "Jockey B", "Jockey C", "Jockey D"],
    "Age": 6,
    "HeadGear": ["tp1", "", "b", ""],
    "RaceCardNumber": [1, 2, 3, 4],
    "StallNumber": "",
    "Weight": "11-1",
    "WeightInPounds": 177,
    "FractionalOdds": ["EvensF", "11/4", "4/1", "7/1"],
    "OfficialRating": 110,
    "RacingPostRating": [120, 110, 110, ""],
    "ResultStatus": [*["CompletedRace"] * 3, "PulledUp"],
    "FinishingPosition": [1, 2, 2, 0],
    "OverallBeatenDistance": [0, 1.5, 0, 0],
    "RaceTimeInSeconds": [240, 240.3, 240, 240],
}
RPSCRAPE = {
    "date": "2024-03-04",
    "region": "IRE",
    "course": "Navan",
    "off": "11:45",
    "race_name": "Test Handicap Hurdle",
    "type": "Hurdle",
    "class": "Class 4",
    "dist": "2m½f",
    "going": "Soft",
    "ran": 4,
    "num": [1, 2, 3, 4],
    "pos": [1, 2, 2, "PU"],
    "draw": "",
    "ovr_btn": [0, 1.5, 1.5, "-"],
    "horse": ["Horse A (IRE)", "Horse B (GB)", "Horse C (FR)", "Horse D (IRE)"],
    "age": 6,
    "sex": ["G", "M", "G", "H"],
    "lbs": 155,
    "hg": ["tp1", "", "b", ""],
    "time": ["4:0.00", "4:0.30", "4:0.30", "-"],
    "secs": [240, 240.3, 240.3, "-"],
    "dec": [2, 3.75, 5, 8],
    "jockey": ["Jockey A", "Jockey B", "Jockey C", "Jockey D"],
    "prize": [5000, 1500, 1500, ""],
    "or": 110,
    "rpr": [120, 110, 110, "–"],
}


def imported(tmp_path, *races):
    pd.concat(map(pd.DataFrame, races)).to_csv(tmp_path / "results.csv", index=False)
    report = api.import_data(tmp_path / "results.csv")
    assert not report.own_columns
    return api.tables()


@pytest.mark.parametrize("race", [RACING_DATA, RPSCRAPE])
def test_both_scrapers_give_the_same_race_and_nothing_that_was_awarded_after_it(tmp_path, race):
    tables = imported(tmp_path, race)
    assert tables.races.loc[0, ["venue", "race_no", "distance", "jumps", "handicap"]].tolist() == [
        *("NAVAN", 1145, 3319, 1, 1)
    ]
    assert str(tables.races["off_time"][0]) == "2024-03-04 11:45:00"
    assert tables.races["prize"].isna().all()
    runners = tables.runners
    assert runners["horse"].tolist() == RACING_DATA["HorseName"]
    assert runners["win_odds"].tolist() == [2, 3.75, 5, 8]
    assert runners["status"][3] == "PU"
    assert runners["gear"].tolist() == ["TT/CP1", "--", "B", "--"]
    assert set(runners["carried_weight"]) == {155}
    assert set(runners["rating"]) == {110}
    np.testing.assert_equal(runners["lengths_behind"].to_numpy(), [0, 1.5, 1.5, np.nan])
    np.testing.assert_equal(runners["finish_time"].to_numpy(), [240, 240.3, 240.3, np.nan])


def test_a_runner_listed_twice_is_one_and_one_id_at_two_courses_is_two_races(tmp_path):
    elsewhere = {"CourseName": "Ayr", "HorseId": [21, 22, 23, 24], "HorseName": [*"EFGH"]}
    tables = imported(tmp_path, RACING_DATA | {"RacingPostRating": ""}, RACING_DATA, RACING_DATA | elsewhere)
    assert (len(tables.races), len(tables.runners)) == (2, 8)


@pytest.mark.parametrize(
    "race", [RPSCRAPE | {"ran": 12}, RPSCRAPE | {"pos": [1, 2, 3, 9]}, RPSCRAPE | {"num": [1, 1, 2, 3]}]
)
def test_a_field_that_is_not_whole_keeps_its_form_and_loses_its_odds(tmp_path, race):
    tables = imported(tmp_path, race | {"region": "USA", "course": "Saratoga"})
    assert tables.races["venue"].tolist() == ["SARATOGA (USA)"]
    assert len(tables.runners) == 4
    assert tables.runners["win_odds"].isna().all()


@pytest.mark.parametrize(
    ("country", "shown", "meant"),
    [("GB", 2, 14), ("GB", 23, 11), ("IRE", 20, 20), ("HK", 17, 5), ("USA", 12, 24)],
)
def test_the_hour_is_the_one_at_which_the_country_races(country, shown, meant):
    assert minutes_of_day(np.array([60 * shown + 15]), pd.Series([country])) == 60 * meant + 15


@pytest.mark.parametrize(
    "result",
    [
        {"Result": ["Winner", "Placed", "Loser", "Loser"]},
        {"Won": [1, 0, 0, 0], "Place Result": ["WINNER", "WINNER", "LOSER", "LOSER"]},
    ],
)
def test_a_users_own_table_may_be_written_as_british_cards_are(tmp_path, result):
    own = {"Date": "2024-03-04", "Course": "Kempton (AW)", "Time": "2:10", "Race Name": "Test Handicap"}
    own |= {
        "Distance": "1m2½f",
        "Horse": RPSCRAPE["horse"],
        "Weight": "9-7",
        "SP": RACING_DATA["FractionalOdds"],
    }
    pd.DataFrame(own | result).to_csv(tmp_path / "own.csv", index=False)
    api.import_data(tmp_path / "own.csv", rules="britain")
    races, runners = api.tables().races, api.tables().runners
    assert races.loc[0, ["venue", "race_no", "distance", "handicap"]].tolist() == ["KEMPTON", 1410, 2112, 1]
    assert runners.loc[0, ["horse", "country", "carried_weight", "win_odds"]].tolist() == [
        "Horse A",
        "IRE",
        133,
        2,
    ]
    assert runners["position"].fillna(0).tolist() == [1, 0, 0, 0]
    assert runners["placed"].tolist() == [1, 1, 0, 0]


def test_a_horse_is_found_without_its_country_but_namesakes_of_two_countries_are_two(tmp_path):
    imported(tmp_path, RPSCRAPE)
    later = {"date": "2024-04-01", "horse": ["Horse A (FR)", "Horse B", "Horse C (FR)", "Horse E"]}
    ids = imported(tmp_path, RPSCRAPE | later | {"dec": [8, 5, 3.75, 2]}).runners["horse_id"].to_numpy()
    assert (ids[:4] == ids[4:]).tolist() == [False, True, True, False]


def test_an_older_rpscrape_file_names_its_course_and_race_differently(tmp_path):
    older = {
        header.title(): cells for header, cells in RPSCRAPE.items() if header not in ("race_name", "secs")
    }
    tables = imported(tmp_path, older | {"Name": "Test Handicap", "Course": "great-leighs-aw"})
    assert tables.races.loc[0, ["venue", "surface", "handicap"]].tolist() == ["GREAT LEIGHS", "AWT", 1]
    assert tables.runners["finish_time"][1] == 240.3
