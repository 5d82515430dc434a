import pytest

from gayau import api
from tests.data import invented_sets as sets
from tests.data.invented import KEY, assert_same_tables, meetings

pytestmark = pytest.mark.slow

RUNNERS = sets.timed(meetings(days=2))


@pytest.fixture
def bring(tmp_path):
    def bring(files):
        (tmp_path / "set.zip").write_bytes(sets.zipped(files))
        return api.import_data(tmp_path / "set.zip")

    return bring


def stored():
    return api.tables().runners.sort_values([*KEY, "position"], ignore_index=True)


@pytest.mark.parametrize(
    ("form", "race_class", "distance"),
    [(sets.by_race, "Group Three", 1400), (sets.by_season, "Class 4", 1200)],
)
def test_a_scrape_of_the_english_pages_is_read(bring, form, race_class, distance):
    assert bring(form(RUNNERS)).check.info.sound == 4
    columns = ["number", "horse", "jockey", "carried_weight", "win_odds", "lengths_behind", "finish_time"]
    assert stored()[columns].to_numpy().tolist() == RUNNERS[columns].to_numpy().tolist()
    assert stored()["horse_id"].tolist() == RUNNERS["horse_id"].str[-4:].tolist()
    assert api.tables().races[["race_class", "distance"]].to_numpy().tolist() == [[race_class, distance]] * 4


def test_a_neck_that_is_given_as_a_nose_is_told_by_the_clock(bring):
    bring(sets.json_meetings(RUNNERS))
    assert stored()["lengths_behind"].tolist() == RUNNERS["lengths_behind"].tolist()


def test_a_section_is_read_without_its_sub_splits(bring):
    bring(sets.chinese_meetings(RUNNERS))
    assert (stored()["section_2"] == 23.07).all()


def test_each_cell_comes_from_its_best_source_in_any_order(bring, monkeypatch, tmp_path):
    forms = [
        sets.json_meetings(RUNNERS.assign(finish_time=69.0)),
        sets.anonymous(RUNNERS),
        sets.by_race(RUNNERS),
    ]
    merged = []
    for order in (forms, forms[::-1]):
        monkeypatch.setenv("GAYAU_HOME", str(tmp_path / f"home-{len(merged)}"))
        for files in order:
            bring(files)
        merged.append(api.tables())
    assert_same_tables(*merged)
    assert stored()["lengths_behind"].tolist() == RUNNERS["lengths_behind"].tolist()
    facts = merged[0].races[["race_class", "distance", "rail"]].drop_duplicates()
    assert facts.to_numpy().tolist() == [["Group Three", 1400, "B+2"]]


def test_records_add_what_was_known_before_each_run_and_nothing_else(bring):
    bring(sets.json_meetings(RUNNERS))
    bring(sets.records(RUNNERS))
    runners, brands = stored(), RUNNERS["horse_id"].str[-4:]
    assert runners["rating"].tolist() == brands.str[1:].astype(int).tolist()
    assert runners["sire"].tolist() == ("Sire " + brands).tolist()
    assert {*runners["country"], *runners["dam_sire"]} == {"NZ", "Grandsire A"}
    assert runners[["sex", "gear"]].isna().all(axis=None)
    assert {*api.tables().races["distance"], *api.tables().races["race_class"]} == {
        1650,
        "Class 4 (Restricted)",
    }
    assert not bring(sets.records(RUNNERS) | sets.json_meetings(RUNNERS)).changed


def test_a_race_keeps_no_record_unless_every_starter_has_one(bring):
    lost = RUNNERS["horse_id"] == RUNNERS["horse_id"][0]
    imported = bring(sets.json_meetings(RUNNERS) | sets.records(RUNNERS[~lost]))
    his_races = lost.groupby([RUNNERS[name] for name in KEY]).transform("any")
    for column in ("rating", "country", "sire", "dam_sire"):
        assert stored()[column].isna().tolist() == his_races.tolist()
    assert any("rating of 2 races" in remark for remark in imported.remarks)


def test_a_profile_is_not_given_to_an_earlier_horse_of_the_same_brand(bring):
    earlier = sets.timed(meetings(days=1, start="2009-09-13", seed=3))
    bring(sets.by_race(earlier) | sets.json_meetings(RUNNERS) | sets.records(RUNNERS))
    assert stored()["sire"].notna().tolist() == [False] * len(earlier) + [True] * len(RUNNERS)
