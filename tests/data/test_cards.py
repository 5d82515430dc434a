import json

import pandas as pd
import pytest

from gayau import api
from gayau.data.cards import read_card
from gayau.data.store import Store
from gayau.data.tables import AFTER_THE_OFF
from tests.data import invented
from tests.data.invented import KEY, import_frames, in_chinese, meetings
from tests.errors import refused

PAST = meetings()
TONIGHT = meetings(days=1, start="2021-10-10", seed=1).sort_values([*KEY, "number"], ignore_index=True)
NAMES = ["horse_id", "jockey", "trainer"]


def test_a_cards_odds_are_current_ones_and_its_results_are_not_read(home):
    runners = read_card(TONIGHT, Store(home)).runners
    assert runners["preoff_odds"].tolist() == TONIGHT["win_odds"].tolist()
    assert runners[[*AFTER_THE_OFF, "win_odds"]].isna().all(axis=None)


@pytest.mark.slow
def test_a_chinese_card_gets_the_stored_identities(tmp_path, home):
    import_frames(tmp_path, PAST, in_chinese(PAST))
    card = in_chinese(TONIGHT).drop(columns="名次")
    card.loc[0, ["馬名", "騎師"]] = "新馬 (Z900)", "新人"
    runners = read_card(card, Store(home)).runners
    assert runners[NAMES][1:].equals(TONIGHT[NAMES][1:])
    assert runners.loc[0, NAMES[:2]].tolist() == ["HK_2015_Z900", "新人"]


@pytest.mark.slow
def test_a_card_with_better_ids_than_the_store_still_uses_the_stores(tmp_path, home):
    import_frames(tmp_path, PAST.drop(columns="horse_id"))
    (tmp_path / "card.json").write_text(json.dumps(invented.meeting_json(TONIGHT, run=False)))
    runners = read_card(tmp_path / "card.json", Store(home)).runners
    assert set(runners["horse_id"]) == set(api.tables().runners["horse_id"])


def test_a_page_gives_the_race_takes_off_allowances_and_leaves_out_reserves(tmp_path, home):
    race = TONIGHT[:8].assign(carried_weight=130)
    race.loc[0, "jockey"] = "C Learner (-7)"
    race.loc[1, "horse"] += " (Scratched)"
    (tmp_path / "card.html").write_text(invented.card_page(race))
    card = read_card(tmp_path / "card.html", Store(home))
    facts = card.races.loc[0, ["race_class", "rating_band", "distance", "surface", "going", "prize"]]
    assert facts.tolist() == ["Class 4", "60-40", 1650, "AWT", "GOOD", 900_000]
    assert card.runners.loc[0, ["jockey", "carried_weight"]].tolist() == ["C Learner", 123]
    assert card.runners["status"].fillna("").tolist() == ["", "WV", *[""] * 6]


def test_a_typed_card_marks_scratchings_and_reserves(home):
    card = TONIGHT[:8].drop(columns="position").astype({"number": object, "win_odds": object})
    card.loc[0, "win_odds"], card.loc[7, ["number", "win_odds"]] = "SCR", ["R1", None]
    assert read_card(card, Store(home)).runners["status"].fillna("").tolist() == ["WV", *[""] * 6]
    with refused("missing_column", "number"):
        read_card(card.drop(columns="number"), Store(home))


@pytest.mark.slow
def test_a_cards_names_are_matched_again_once_the_store_changes(tmp_path, home):
    card = in_chinese(TONIGHT).drop(columns="名次")
    import_frames(tmp_path, PAST)
    assert not read_card(card, Store(home)).runners["jockey"].equals(TONIGHT["jockey"])
    import_frames(tmp_path, in_chinese(PAST))
    for _ in range(2):
        assert read_card(card, Store(home)).runners[NAMES].equals(TONIGHT[NAMES])


def test_the_real_cards_are_read_whole(real_data, home):
    page = read_card(real_data / "hkjc/pages/racecard-2026-03-25-HV.html", Store(home))
    assert page.runners.loc[2, ["jockey", "carried_weight"]].tolist() == ["C L Chau", 131]
    assert page.races.iloc[0, :6].tolist() == [pd.Timestamp("2026-03-25"), 1, "HV", "Class 5", "40-0", 2200]
    meeting = read_card(real_data / "hkjc/published/racecards/2026-07-15-HV.json", Store(home))
    assert (len(page.runners), len(meeting.races), len(meeting.runners)) == (12, 9, 107)
