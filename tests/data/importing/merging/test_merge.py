import json

import numpy as np
import pandas as pd
import pytest

from gayau import api
from gayau.data.store import Store
from tests.data.invented import (
    KEY,
    assert_same_tables,
    dividends,
    import_frames,
    in_chinese,
    meeting_json,
    meetings,
)

pytestmark = pytest.mark.slow

RUNNERS = meetings(days=4)
DAYS = RUNNERS["date"].unique()
NAMES = ["horse_id", "horse", "jockey", "trainer"]


def on(*days):
    return RUNNERS[RUNNERS["date"].isin(DAYS[list(days)])]


def stored():
    """The stored runners, row for row with RUNNERS."""
    return api.tables().runners.sort_values([*KEY, "position"], ignore_index=True)


def publish(folder, runners, run=True):
    (folder / "meeting.json").write_text(json.dumps(meeting_json(runners, run)))
    return api.import_data(folder / "meeting.json")


def test_importing_twice_does_not_even_rewrite_the_store(tmp_path, home):
    tables = on(0, 1), in_chinese(on(1, 2)), dividends(on(0, 1))
    import_frames(tmp_path, *tables)
    before = Store(home).manifest()
    assert not import_frames(tmp_path, *tables).changed
    assert Store(home).manifest() == before


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0), (2, 1, 0)])
def test_identities_hold_across_ids_brands_names_and_languages_in_any_order(tmp_path, order):
    sources = [on(0, 1), in_chinese(on(1, 2)), on(3).drop(columns=["horse_id", "number"])]
    for source in order:
        import_frames(tmp_path, sources[source])
    assert stored()[NAMES].to_numpy().tolist() == RUNNERS[NAMES].to_numpy().tolist()


def test_a_chinese_name_that_was_learnt_is_known_without_its_brand(tmp_path):
    import_frames(tmp_path, on(0), in_chinese(on(0)))
    later = in_chinese(on(1, 2, 3))
    import_frames(tmp_path, later.assign(馬名=later["馬名"].str[:-7]))
    assert stored()[NAMES].to_numpy().tolist() == RUNNERS[NAMES].to_numpy().tolist()


def test_a_brand_or_name_reused_years_later_is_another_horse(tmp_path):
    old = meetings(days=2, start="1998-09-13", seed=5)
    import_frames(
        tmp_path, RUNNERS, in_chinese(old), in_chinese(meetings(days=2, start="2009-09-13", seed=6))
    )
    import_frames(tmp_path, meetings(days=2, start="1987-09-13", seed=7).drop(columns="horse_id"))
    assert api.info().horses == 4 * 16


def test_names_spelt_another_way_join_those_that_they_run_with(tmp_path):
    import_frames(tmp_path, RUNNERS)
    respelt = on(0, 1).assign(jockey=on(0, 1)["jockey"].str.replace("A ", "Ann "))
    import_frames(tmp_path, respelt.assign(trainer=respelt["trainer"].str.upper()))
    assert stored()["jockey"].tolist() == RUNNERS["jockey"].str.replace("A ", "Ann ").tolist()
    assert stored()["trainer"].tolist() == RUNNERS["trainer"].tolist()


def test_a_correction_changes_its_own_cells_and_joins_nobody(tmp_path):
    names_only = RUNNERS.drop(columns="horse_id")
    import_frames(tmp_path, names_only)
    corrected = names_only.copy()
    corrected.loc[0, ["win_odds", "jockey", "horse"]] = 7.7, "C Newcomer", "PAPER KYTE"
    imported = import_frames(tmp_path, corrected[:1])
    assert stored()[["win_odds", "jockey", "horse"]].equals(corrected[["win_odds", "jockey", "horse"]])
    assert imported.check.info.horses == 17
    assert imported.disagreements


def test_a_horse_now_said_to_have_fallen_loses_its_placing(tmp_path):
    import_frames(tmp_path, RUNNERS)
    import_frames(tmp_path, RUNNERS.loc[[7], [*KEY, "number"]].assign(position="FE"))
    fallen = api.tables().runners.query("status == 'FE'")
    assert fallen["position"].isna().tolist() == [True]


def test_a_runner_is_removed_only_by_replace(tmp_path):
    import_frames(tmp_path, RUNNERS, dividends(RUNNERS))
    assert not import_frames(tmp_path, on(0).drop(7)).changed
    assert import_frames(tmp_path, on(0).drop(7), replace=True).added == {
        "races": 0,
        "runners": -1,
        "dividends": 0,
        "odds": 0,
    }


def test_a_horse_whose_number_is_corrected_is_not_listed_twice(tmp_path):
    import_frames(tmp_path, RUNNERS)
    assert import_frames(tmp_path, RUNNERS[7:8].assign(number=9)).added["runners"] == 0
    assert stored()["number"][7] == 9


def test_real_numbers_take_the_place_of_made_up_ones(tmp_path):
    import_frames(tmp_path, RUNNERS.drop(columns=["number", "horse_id"]).assign(speed=RUNNERS.index))
    import_frames(tmp_path, in_chinese(RUNNERS), dividends(RUNNERS))
    assert stored()["number"].tolist() == RUNNERS["number"].tolist()
    assert stored()["speed"].tolist() == RUNNERS.index.tolist()


@pytest.mark.parametrize("own_first", [True, False])
def test_ones_own_table_beats_a_published_set_which_fills_its_gaps(tmp_path, own_first):
    own = RUNNERS.drop(columns="trainer").assign(carried_weight=111)
    steps = [lambda: import_frames(tmp_path, own), lambda: publish(tmp_path, RUNNERS)]
    [_, last] = [step() for step in (steps if own_first else steps[::-1])]
    assert (stored()["carried_weight"] == 111).all()
    assert stored()["trainer"].tolist() == RUNNERS["trainer"].tolist()
    [disagreement] = last.disagreements
    assert (disagreement.column, disagreement.cells) == ("carried_weight", len(RUNNERS))
    assert "2021-09-12 ST race 1 no. 1: 111 (" in disagreement.example


def test_each_cell_remembers_its_own_source(tmp_path):
    header = "date,race_no,horse_no,horse_name,gear,commentary"
    (tmp_path / "low.csv").write_text(f"{header},act_wt\n{DAYS[0]},1,{RUNNERS['number'][0]},,B,Led,100\n")
    import_frames(tmp_path, on(0).drop(columns="carried_weight"))
    api.import_data(tmp_path / "low.csv")
    assert stored()["carried_weight"][0] == 100
    publish(tmp_path, on(0).assign(win_odds=on(0)["win_odds"] + 0.1))
    assert not api.import_data(tmp_path / "low.csv").changed
    assert stored()[["carried_weight", "win_odds"]].equals(
        on(0)[["carried_weight", "win_odds"]].astype(float)
    )


def test_odds_capped_at_99_give_way_to_longer_ones(tmp_path):
    publish(tmp_path, on(0).assign(win_odds=150))
    import_frames(tmp_path, on(0).assign(win_odds=99))
    assert (stored()["win_odds"] == 150).all()


def test_a_result_overrules_its_card_and_drops_the_horses_that_did_not_run(tmp_path):
    card = on(0).drop(columns=["position", "win_odds"]).assign(gear="B", jockey="C Replaced")
    card.loc[0, ["horse_id", "horse"]] = "HK_2020_Z998", "GAVE WAY TO A RESERVE"
    scratched = card[:1].assign(number=9, horse_id="HK_2020_Z999", horse="SCRATCHED")
    assert import_frames(tmp_path, pd.concat([card, scratched])).check.info.sound == 0
    assert publish(tmp_path, on(0)).check.info.sound == 2
    assert stored()[NAMES].to_numpy().tolist() == on(0)[NAMES].to_numpy().tolist()
    assert stored()["gear"].isna().tolist() == [True] + [False] * 15


def test_part_of_a_pool_counts_as_none_and_never_spoils_a_whole_one(tmp_path):
    first_rows = dividends(RUNNERS).drop_duplicates([*KEY, "pool"])
    imported = import_frames(tmp_path, RUNNERS, first_rows)
    assert imported.check.info.pools == {"win": 8, "quinella": 8}
    assert "8 pools lack some of their dividends" in imported.remarks[0]
    import_frames(tmp_path, dividends(RUNNERS))
    import_frames(tmp_path, first_rows.query("pool == 'place'").assign(dividend=33.0))
    places = api.tables().dividends.query("pool == 'place'")["dividend"]
    assert (len(places), (places == 33).sum()) == (24, 8)


@pytest.mark.parametrize(("tied", "whole"), [(1, {"quinella"}), (2, {"win"}), (3, {"win", "quinella"})])
def test_a_dead_heat_needs_its_further_dividends(tmp_path, tied, whole):
    race = meetings(days=1, races=1)
    paid = dividends(race)
    race["position"] = race["position"].replace(tied + 1, tied)
    assert import_frames(tmp_path, race, paid).check.info.pools.keys() == whole | (
        {"place"} if tied < 3 else set()
    )


def test_a_corrected_pool_takes_the_place_of_the_stored_one(tmp_path):
    import_frames(tmp_path, RUNNERS, dividends(RUNNERS))
    import_frames(tmp_path, dividends(on(0))[:1].assign(combination=str(RUNNERS["number"][5])))
    wins = api.tables().dividends.query("pool == 'win'")
    assert (len(wins), wins["combination"].iloc[0]) == (8, str(RUNNERS["number"][5]))


def test_the_same_races_under_other_dates_are_counted_once(tmp_path):
    import_frames(tmp_path, RUNNERS)
    before = api.tables()
    shifted = RUNNERS.assign(date=pd.to_datetime(RUNNERS["date"]) - pd.Timedelta(days=400))
    imported = import_frames(
        tmp_path, shifted.assign(horse_id=RUNNERS["horse_id"].factorize()[0], horse=None)
    )
    assert "8 races given again under another date" in imported.remarks[0]
    assert_same_tables(api.tables(), before)
    info = import_frames(tmp_path, shifted, replace=True).check.info
    assert (info.races, str(info.first)) == (8, "2020-08-08")


def test_the_same_race_under_another_venue_is_one_race(tmp_path):
    publish(tmp_path, RUNNERS)
    info = import_frames(tmp_path, on(0).assign(venue="HV"), dividends(on(0))).check.info
    assert (info.venues, info.dividends) == ({"ST": 6, "HV": 2}, 10)


def test_the_same_race_under_another_number_is_one_race(tmp_path):
    import_frames(tmp_path, RUNNERS)
    before = api.tables()
    import_frames(tmp_path, RUNNERS.assign(race_no=RUNNERS["race_no"] + 500))
    assert_same_tables(api.tables(), before)


def test_dividends_without_a_venue_follow_their_own_races_when_a_set_names_another(tmp_path):
    (tmp_path / "set.json").write_text(json.dumps(meeting_json(RUNNERS)))
    RUNNERS.assign(venue="HV").to_csv(tmp_path / "mine.csv")
    dividends(RUNNERS).to_csv(tmp_path / "paid.csv")
    info = api.import_data(*(tmp_path / name for name in ("set.json", "mine.csv", "paid.csv"))).check.info
    assert (info.venues, info.dividends) == ({"HV": 8}, 40)


def test_adding_a_meeting_leaves_earlier_rows_as_they_were(tmp_path):
    import_frames(tmp_path, in_chinese(on(0, 1, 2)))
    before = api.tables().runners
    import_frames(tmp_path, in_chinese(on(3)))
    assert api.tables().runners[: len(before)].equals(before)
    assert np.array_equal(stored()["win_odds"], RUNNERS["win_odds"])


def test_preoff_odds_survive_other_imports_and_change_like_any_other_column(tmp_path):
    runners = meetings(days=1)
    import_frames(tmp_path, runners.assign(preoff_odds=7.0))
    import_frames(tmp_path, runners, replace=True)
    assert set(api.tables().runners["preoff_odds"]) == {7}
    import_frames(tmp_path, runners.assign(preoff_odds=8.0))
    assert set(api.tables().runners["preoff_odds"]) == {8}
    api.undo()
    assert set(api.tables().runners["preoff_odds"]) == {7}
    assert api.tables().odds.empty
