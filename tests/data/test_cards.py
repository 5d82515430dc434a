import json

import pandas as pd
import pytest

from gayau import api
from gayau.data.cards import read_card
from gayau.data.readers.odds import read_odds
from gayau.data.store import Store
from gayau.data.tables import AFTER_THE_OFF
from gayau.support.errors import GayauError
from tests.data import invented
from tests.data.invented import KEY, bring, in_chinese, meetings

PAST = meetings()
TONIGHT = meetings(days=1, start="2021-10-10", seed=1).sort_values([*KEY, "number"], ignore_index=True)
NAMES = ["horse_id", "jockey", "trainer"]


def test_a_cards_odds_are_current_ones_and_its_results_are_not_read(home):
    runners = read_card(TONIGHT, Store(home)).runners
    assert runners["preoff_odds"].tolist() == TONIGHT["win_odds"].tolist()
    assert runners[[*AFTER_THE_OFF, "win_odds"]].isna().all(axis=None)


def test_a_chinese_card_gets_the_stored_identities(tmp_path, home):
    bring(tmp_path, PAST, in_chinese(PAST))
    card = in_chinese(TONIGHT).drop(columns="名次")
    card.loc[0, ["馬名", "騎師"]] = "新馬 (Z900)", "新人"
    runners = read_card(card, Store(home)).runners
    assert runners[NAMES][1:].equals(TONIGHT[NAMES][1:])
    assert runners.loc[0, NAMES[:2]].tolist() == ["Z900", "新人"]


def test_a_card_with_better_ids_than_the_store_still_uses_the_stores(tmp_path, home):
    bring(tmp_path, PAST.drop(columns="horse_id"))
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
    with pytest.raises(GayauError, match="no horse numbers"):
        read_card(card.drop(columns="number"), Store(home))


@pytest.fixture
def typed(tmp_path):
    def typed(text):
        (tmp_path / "odds.txt").write_text(text)
        return read_odds(tmp_path / "odds.txt", TONIGHT.assign(preoff_odds=9.0, status=None))

    return typed


@pytest.mark.parametrize(
    "text",
    [
        "race,number,odds\n1,1,3.5\n1,2,SCR\n",
        "1 1 5/2\n\n1  2 scr",
        "1，1，３.５\n1，2，退出",
        "Race No Odds\nR1 1 3,5\nR1 2 WV\n",
        "Odds;Horse;Race;No.\n3,5;KITE;1;1\n退出;REED;1;2\n",
    ],
)
def test_typed_odds_price_and_scratch_their_runners_and_leave_the_rest(typed, text):
    runners = typed(text)
    assert runners["preoff_odds"].fillna(0).tolist() == [3.5, 0, *[9] * 14]
    assert runners["status"].fillna("").tolist() == ["", "WV", *[""] * 14]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 1 4\n1 15 4", "row 2: the card has no such runner"),
        ("1 1 4\n\n1 1 5", "row 3: an earlier row prices this runner"),
        ("1 1 0.4", "row 1, column 'odds': '0.4' is not odds"),
        ("1 1 4\n1 two 4", "row 2: '1 two 4' cannot be read"),
        ("race,odds\n1,4", "no column for number"),
    ],
)
def test_a_mistyped_line_of_odds_is_named(typed, text, message):
    with pytest.raises(GayauError, match=message):
        typed(text)


def test_the_real_cards_are_read_whole(real_data, home):
    page = read_card(real_data / "hkjc/pages/racecard-2026-03-25-HV.html", Store(home))
    assert page.runners.loc[2, ["jockey", "carried_weight"]].tolist() == ["C L Chau", 131]
    assert page.races.iloc[0, :6].tolist() == [pd.Timestamp("2026-03-25"), 1, "HV", "Class 5", "40-0", 2200]
    meeting = read_card(real_data / "hkjc/published/racecards/2026-07-15-HV.json", Store(home))
    assert (len(page.runners), len(meeting.races), len(meeting.runners)) == (12, 9, 107)
