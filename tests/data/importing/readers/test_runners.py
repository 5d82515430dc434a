"""Tables that could be taken for what they are not."""

import numpy as np
import pandas as pd
import pytest

from gayau import api
from gayau.data.store import Store
from tests.data.invented import KEY, assert_same_tables, dividends, import_frames, meetings, result_page
from tests.errors import refused

RUNNERS = meetings().sort_values([*KEY, "number"], ignore_index=True)
ODDS = RUNNERS["win_odds"].mask(RUNNERS.index == 0, 1.5)
AMERICAN = np.where(ODDS < 2, -100 / (ODDS - 1), 100 * (ODDS - 1)).round().astype(int)


@pytest.mark.parametrize(
    ("written", "unit"),
    [
        ([f"{quote:+}" for quote in AMERICAN], None),
        (AMERICAN, None),
        (ODDS * 10, "per-10"),
        (ODDS * 100, "per-100"),
        (ODDS - 1, "to-1"),
        (100 / ODDS, "percent"),
    ],
)
def test_odds_in_another_unit_become_decimal(tmp_path, written, unit):
    import_frames(tmp_path, RUNNERS.assign(win_odds=written), odds_unit=unit)
    assert api.tables().runners["win_odds"].tolist() == ODDS.tolist()


@pytest.mark.parametrize("cell", ["+450", "-999"])
def test_an_american_price_among_decimal_ones_is_refused(tmp_path, cell):
    with refused("invalid_cell", "row 5", cell):
        import_frames(tmp_path, RUNNERS.assign(win_odds=ODDS.astype(str).mask(RUNNERS.index == 3, cell)))


def test_dividends_weights_and_distances_are_converted(tmp_path):
    paid = dividends(RUNNERS)
    runners = RUNNERS.assign(carried_weight=57, body_weight="500kg", distance=6)
    with refused("invalid_cell", "--distance-unit"):
        import_frames(tmp_path, runners)
    per_one = paid.assign(dividend=paid["dividend"] / 10)
    with refused("invalid_cell", "--dividend-stake"):
        import_frames(tmp_path, runners, per_one, distance_unit="furlongs")
    import_frames(tmp_path, runners, per_one, distance_unit="furlongs", dividend_stake=1)
    tables = api.tables()
    assert sorted(tables.dividends["dividend"]) == sorted(paid["dividend"])
    assert tables.runners.loc[0, ["carried_weight", "body_weight"]].tolist() == pytest.approx(
        [125.66, 1102.3], 1e-4
    )
    assert tables.races["distance"][0] == 1207


@pytest.mark.parametrize("placing", [8, None])
def test_words_for_a_price_cost_only_their_race(tmp_path, placing):
    runners = RUNNERS.astype(object)
    runners.loc[runners["position"].eq(8).idxmax(), ["win_odds", "position"]] = "No Odds", placing
    imported = import_frames(tmp_path, runners)
    assert (imported.check.info.sound, imported.added["runners"]) == (5, len(RUNNERS))
    assert "'No Odds' is not a price. Without a starter's odds, 1 race cannot" in imported.remarks[0]


def test_a_column_of_words_is_not_odds(tmp_path):
    with refused("invalid_cell", "'long'"):
        import_frames(tmp_path, RUNNERS.assign(win_odds="long"))


@pytest.mark.parametrize("lacking", [["venue"], ["venue", "number"]])
def test_two_meetings_without_a_venue_are_refused_even_from_two_files(tmp_path, lacking):
    other = meetings(seed=1).assign(horse=lambda runners: "OTHER " + runners["horse"])
    with refused("inconsistent_data", "venue column"):
        import_frames(
            tmp_path, *(runners.drop(columns=["horse_id", *lacking]) for runners in (RUNNERS, other))
        )


def test_a_dead_heat_is_not_two_meetings(tmp_path):
    runners = RUNNERS.assign(position=RUNNERS["position"].replace({2: 1, 4: 3}))
    assert import_frames(tmp_path, runners.drop(columns=["venue", "number"])).added["races"] == 6


def test_a_race_under_two_spellings_of_its_venue_is_refused(tmp_path):
    again = RUNNERS[:8].assign(venue="Northfield Park", win_odds=ODDS + 0.1)
    with refused("inconsistent_data", "'Northfield Park'", "NORTHFIELD."):
        import_frames(tmp_path, pd.concat([RUNNERS.assign(venue="Northfield"), again]))


def test_a_card_may_be_in_the_future_but_a_result_may_not(tmp_path):
    later = RUNNERS[:8].assign(date="2162-01-15")
    with refused("invalid_cell", "row 50, column 'date': '2162-01-15'"):
        import_frames(tmp_path, pd.concat([RUNNERS, later]))
    assert import_frames(tmp_path, later.drop(columns="position")).added["races"] == 1


def test_every_row_is_accounted_for(tmp_path):
    paid = dividends(RUNNERS)
    reserve = RUNNERS[:1].assign(number=None, horse="SPARE", horse_id="SPARE", win_odds=None, position=None)
    quaddies = paid[:3].assign(pool="Quaddie", combination="1/2")
    unwon = paid[:1].assign(pool="trio", combination="1-2-3", dividend="NOT WIN")
    rows = import_frames(
        tmp_path, pd.concat([RUNNERS, RUNNERS[:2], reserve]), pd.concat([paid, quaddies, unwon])
    ).rows
    assert (rows.read, rows.used) == (len(RUNNERS) + len(paid) + 7, len(RUNNERS) + len(paid))
    assert list(rows.left_out.items())[:2] == [
        ("of pools without dividends in the circuit's rules", 3),
        ("repeats of an earlier row", 2),
    ]


@pytest.mark.slow
def test_a_dry_run_says_what_an_import_would_do_and_stores_nothing(tmp_path, home):
    planned = import_frames(tmp_path, RUNNERS, dry_run=True)
    assert Store(home).manifest() is None
    assert planned.added == import_frames(tmp_path, RUNNERS).added != import_frames(tmp_path, RUNNERS).added


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"Course": '"A" Course'}, ["", None, "A"]),
        ({"Track": "B+2", "Course": "Ascot"}, ["ASCOT", None, "B+2"]),
        ({"Track": "Kempton (AW)", "Course": "All Weather"}, ["KEMPTON", "AWT", None]),
        ({"venue": "ST", "track": 'TURF - "C+3" Course'}, ["ST", "TURF", "C+3"]),
    ],
)
def test_course_and_track_are_recognised_by_their_cells(tmp_path, columns, expected):
    import_frames(tmp_path, RUNNERS.drop(columns="venue").assign(**columns))
    race = api.tables().races.loc[0, ["venue", "surface", "rail"]]
    assert [None if pd.isna(cell) else cell for cell in race] == expected


def test_a_race_may_be_written_with_its_number_in_the_season(tmp_path):
    import_frames(tmp_path, RUNNERS.assign(race_no=RUNNERS["race_no"].astype(str) + "(306)"))
    assert api.tables().races["race_no"].tolist() == [1, 2] * 3


def test_a_column_whose_cells_do_not_fit_its_header_stays_the_users_own(tmp_path):
    runners = RUNNERS.assign(Age="3yo+", Sex="g", Places=RUNNERS["number"], Time="1:09.39", Rtg=52)
    assert import_frames(tmp_path, runners).own_columns == ["Age", "Places", "Time"]
    assert api.tables().runners.loc[0, ["sex", "rating"]].tolist() == ["gelding", 52]


@pytest.mark.slow
def test_replace_keeps_the_stored_columns_that_the_file_lacks(tmp_path):
    import_frames(
        tmp_path,
        RUNNERS.assign(speed=RUNNERS.index, distance=1200, draw=RUNNERS["number"]),
        dividends(RUNNERS),
    )
    corrected = RUNNERS.drop(columns=["jockey", "number"]).assign(
        race_class=4, draw=[None, *RUNNERS["number"][1:]]
    )
    wins = dividends(RUNNERS).query("pool == 'win'")
    assert not any(import_frames(tmp_path, corrected, wins, replace=True).added.values())
    tables = api.tables()
    assert tables.runners["speed"].tolist() == RUNNERS.index.tolist()
    assert tables.runners[["number", "jockey"]].equals(RUNNERS[["number", "jockey"]])
    assert tables.runners["draw"].isna().tolist() == [True] + [False] * 47
    assert (tables.races["distance"] == 1200).all()


@pytest.mark.slow
def test_a_store_takes_its_circuit_from_the_rules_or_the_format(tmp_path, home):
    with refused("no_data"):
        api.import_data(rules="britain")
    import_frames(tmp_path, RUNNERS.assign(venue="Ascot"))
    assert api.import_data(rules="britain").changed
    import_frames(tmp_path, RUNNERS.assign(venue="Ascot", off_time=RUNNERS["date"] + "T12:00Z"))
    assert Store(home).rules().name == "britain"
    assert api.tables().races["off_time"].dt.hour.tolist() == [13] * 6
    (tmp_path / "page.html").write_text(result_page(meetings(start="2022-01-02")[:8]))
    with refused("inconsistent_data", "--store NAME"):
        api.import_data(tmp_path / "page.html")


def test_results_may_say_only_who_won_and_who_was_placed(tmp_path):
    runners = RUNNERS.assign(won=RUNNERS["position"] == 1, placed=RUNNERS["position"] <= 3)
    assert import_frames(tmp_path, runners.drop(columns="position")).check.info.sound == 6
    stored = api.tables().runners
    assert stored["position"].eq(1).equals(runners["won"])
    assert stored["placed"].eq(1).equals(runners["placed"])


@pytest.mark.slow
def test_an_export_with_made_up_numbers_and_boards_imports_to_the_same_tables(tmp_path, monkeypatch):
    later = meetings(start="2022-09-11", seed=1).drop(columns="number")
    boards = RUNNERS[[*KEY, "number"]].assign(early=ODDS + 1, late=ODDS + 2)
    import_frames(
        tmp_path, RUNNERS.assign(off="13:05"), later, boards, mapping={"early": "win", "late": "win@5m"}
    )
    tables = api.tables()
    api.export(tmp_path / "out")
    monkeypatch.setenv("GAYAU_HOME", str(tmp_path / "other"))
    assert api.import_data(tmp_path / "out").skipped == {}
    assert_same_tables(api.tables(), tables)
