import shutil

import pandas as pd
import pytest

from gayau.papers.football.matches import PRICES, RESULTS, read_matches
from tests.errors import refused
from tests.papers.football.invented import article_file, season_file

HEADER = "Div,Date,HomeTeam,AwayTeam,FTHG,FTAG,Referee,B365H,B365D,B365A,WHH,WHD,WHA\n"


def read(tmp_path, rows, header=HEADER):
    (tmp_path / "season.csv").write_bytes((header + rows).encode("cp1252"))
    return read_matches(tmp_path / "season.csv")


def test_ragged_rows_stray_bytes_and_both_spellings_of_the_year_are_read(tmp_path):
    frame = read(
        tmp_path,
        "E0,02/09/21,Ash,Elm,2,0,\xa0Ref,1.5,4,7,1.4,4,8,,,,\nE0,01/09/2021,Oak,Yew,1,1,Ref,2,3,4\n,,,,\n",
    ).frame
    assert frame["date"].dt.strftime("%Y-%m-%d").tolist() == ["2021-09-01", "2021-09-02"]
    assert [RESULTS[result] for result in frame["result"]] == ["draw", "home"]
    assert frame[PRICES].to_numpy().tolist() == [[2, 3, 4], [1.5, 4, 7]]


def test_rows_without_a_result_or_all_three_prices_are_left_out_and_counted(tmp_path):
    matches = read(
        tmp_path,
        "E0,01/09/21,Ash,Elm,0,3,,1.4,4,8\nE0,02/09/21,Oak,Yew,1,1,,2,,3\nE0,03/09/21,Fir,Box,,,,2,3,4\n",
    )
    assert matches.frame[["result", *PRICES]].to_numpy().tolist() == [[RESULTS.index("away"), 1.4, 4, 8]]
    assert matches.left_out == 2


def test_a_folder_and_its_zip_give_each_match_once(tmp_path):
    folder = tmp_path / "seasons"
    folder.mkdir()
    for name, year in (("b.csv", 2020), ("a.csv", 2021), ("copy.csv", 2021)):
        season_file(folder / name, year, 30)
    (folder / "notes.txt").write_text("Key to the columns")
    frame = read_matches(folder).frame
    assert len(frame) == 60
    assert frame["date"].is_monotonic_increasing
    pd.testing.assert_frame_equal(read_matches(shutil.make_archive(folder, "zip", folder)).frame, frame)


def test_separator_decimal_comma_and_letter_case_do_not_matter(tmp_path):
    clean = article_file(tmp_path / "clean.csv")
    pd.read_csv(clean).rename(columns=str.upper).to_csv(tmp_path / "b.csv", sep=";", decimal=",", index=False)
    pd.testing.assert_frame_equal(read_matches(tmp_path / "b.csv").frame, read_matches(clean).frame)


def test_the_articles_result_codes_are_home_away_draw(tmp_path):
    given = pd.read_csv(article_file(tmp_path / "a.csv"))
    read = read_matches(tmp_path / "a.csv").frame.merge(given, on=["home", "away", "volume_st_a"])
    assert set(zip(read["final_result"], read["result"], strict=True)) == {(1, 0), (2, 2), (3, 1)}


@pytest.mark.parametrize(
    ("header", "rows", "refusal"),
    [
        (HEADER, "E0,01/09/21,Ash,Elm,two,0,,2,3,4\n", ("invalid_cell", "row 2", "FTHG")),
        (HEADER, "E0,,Ash,Elm,2,0,,2,3,4\n", ("invalid_cell", "row 2", "Date")),
        ("Date,HomeTeam,AwayTeam\n", "01/09/21,Ash,Elm\n", ("missing_column", "season.csv", "fthg")),
        ("Date,HomeTeam,AwayTeam,FTHG,FTAG\n", "01/09/21,Ash,Elm,1,0\n", ("missing_column", "b365h")),
        ("horse,odds\n", "Dobbin,3\n", ("no_data", "season.csv")),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, header, rows, refusal):
    with refused(*refusal):
        read(tmp_path, rows, header)


def test_the_two_kinds_of_file_are_not_mixed(tmp_path):
    article_file(tmp_path / "a.csv")
    season_file(tmp_path / "b.csv", 2020)
    with refused("inconsistent_data", str(tmp_path)):
        read_matches(tmp_path)


def test_the_published_files_are_read_whole(real_data):
    article = read_matches(real_data / "football/betsentiment-2018.csv").frame
    assert (len(article), article["late_odds"].mean()) == (200, 0.65)
    assert len(read_matches(real_data / "football/premier-league.zip").frame) == 18 * 380
