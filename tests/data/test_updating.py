import numpy as np
import pandas as pd
import pytest

from gayau import api
from gayau.data.tables import RACE_KEY
from tests.data.fair_races import fair_races, paid
from tests.data.invented import import_frames
from tests.errors import refused

RACES = fair_races(2)
BOARD = RACES[[*RACE_KEY, "number"]].assign(odds=RACES["win_odds"] * np.tile([1.1, 0.92], 10))


@pytest.mark.parametrize("header", ["time", "scraped_at", "Updated", "datetime"])
def test_any_time_beside_prices_makes_them_a_board(tmp_path, header):
    import_frames(tmp_path, RACES)
    assert import_frames(tmp_path, BOARD.assign(**{header: "2022-01-02 12:30"})).added["odds"] == 20
    tables = api.tables()
    assert set(tables.odds["read_at"]) == {pd.Timestamp("2022-01-02 12:30")}
    assert tables.runners["win_odds"].tolist() == RACES["win_odds"].tolist()


@pytest.mark.slow
def test_odds_without_results_rewrite_the_final_odds_only_when_told_to(tmp_path):
    import_frames(tmp_path, RACES)
    assert "20 of its odds differ from the final ones" in import_frames(tmp_path, BOARD).remarks[0]
    assert api.tables().runners["win_odds"].tolist() == RACES["win_odds"].tolist()
    import_frames(tmp_path, BOARD, replace=True)
    runners = api.tables().runners
    assert runners["win_odds"].tolist() == pytest.approx(BOARD["odds"].tolist())
    assert runners["position"].tolist() == RACES["position"].tolist()


@pytest.mark.slow
def test_pool_sizes_come_back_from_an_export(tmp_path, monkeypatch):
    sizes = RACES[RACE_KEY].drop_duplicates().assign(read_at="12:30", pool="win", size=[2e6, 3e6])
    import_frames(tmp_path, RACES, sizes)
    import_frames(tmp_path, paid(RACES))
    before = api.tables().pool_sizes
    assert before["size"].tolist() == [2e6, 3e6]
    api.export(tmp_path / "out")
    monkeypatch.setenv("GAYAU_STORE", "other")
    assert api.import_data(tmp_path / "out").skipped == {}
    pd.testing.assert_frame_equal(api.tables().pool_sizes, before)


@pytest.mark.slow
def test_the_form_of_an_id_does_not_show_which_horses_ran_again(tmp_path):
    early = RACES.assign(horse_id=[f"B{n:03}" for n in range(20)], date=pd.Timestamp("2002-01-02"))
    import_frames(tmp_path, early)
    assert api.tables().runners["horse_id"].tolist() == early["horse_id"].tolist()
    later = fair_races(1, seed=1).assign(horse_id=[f"HK_2001_B{n:03}" for n in range(10)])
    import_frames(tmp_path, later.assign(date=pd.Timestamp("2003-01-02")))
    ids = [f"HK_2001_B{n:03}" for n in range(20)]
    assert api.tables().runners["horse_id"].tolist() == ids + ids[:10]

    corrected = early.assign(horse_id=[*ids[:-1], "HK_2002_B019"])
    assert import_frames(tmp_path, corrected).added["runners"] == 0
    assert api.tables().runners["horse_id"][19] == "HK_2002_B019"


def test_a_combination_that_became_a_date_is_refused_as_that(tmp_path):
    dividends = paid(RACES).query("pool == 'quinella'").assign(combination="02-Jan")
    with refused("invalid_cell", "02-Jan", "spreadsheet"):
        import_frames(tmp_path, RACES, dividends)


@pytest.mark.parametrize(("pool", "factor"), [("win", 1.2), ("place", 2), ("quinella", 2.5)])
def test_dividends_that_would_make_any_bet_pay_are_refused(tmp_path, pool, factor):
    races = fair_races(60)
    dividends = paid(races)
    dividends.loc[dividends["pool"] == pool, "dividend"] *= factor
    with refused("inconsistent_data", f"{pool} dividends"):
        import_frames(tmp_path, races, dividends)


def test_another_circuits_courses_are_noticed(tmp_path):
    assert "which has no course ASCOT" in import_frames(tmp_path, RACES.assign(venue="Ascot")).remarks[0]
    with refused("inconsistent_data", "東京", "Japan"):
        import_frames(tmp_path, fair_races(2, seed=1).assign(venue="Tokyo"))


@pytest.mark.parametrize(
    ("written", "cause"),
    [(lambda place: place - 1, "one runner placed 0"), (lambda place: 1 * (place <= 3), "several winners")],
)
def test_placings_that_would_crown_the_wrong_horse_are_refused(tmp_path, written, cause):
    races = fair_races(10)
    with refused("ambiguous", cause):
        import_frames(tmp_path, races.assign(position=written(races["position"])))


def test_a_placing_of_99_is_a_starter_that_lost(tmp_path):
    assert import_frames(tmp_path, RACES.replace({"position": {10: 99}})).check.info.sound == 2
