"""Invented files that once gave a confident wrong answer. Most are `WHOLE` with one change."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gayau import api
from tests.data.fair_races import fair_races, paid
from tests.data.invented import KEY, import_frames
from tests.errors import refused

CASES = Path(__file__).with_name("cases")
WHOLE = fair_races(60).drop(columns="horse_id").assign(horse=lambda rows: [f"HORSE {n}" for n in rows.index])
ODDS = WHOLE["win_odds"]
FIRST_RACE = WHOLE[:10]
WINS = paid(WHOLE).query("pool == 'win'")
TIMES_TEN = WHOLE.assign(win_odds=10 * ODDS)
PER_HUNDRED = WINS.assign(dividend=10 * WINS["dividend"])
AMERICAN = [f"{quote:+.4f}" for quote in np.where(ODDS < 2, -100 / (ODDS - 1), 100 * (ODDS - 1))]


def favourites():
    return api.backtest("top-pick", model="market").ledger


def assert_same_result_as_whole():
    backed = WHOLE.loc[WHOLE.groupby(KEY)["win_odds"].idxmin()]
    payouts = 100 * backed["win_odds"] * (backed["position"] == 1)
    assert favourites()["payout"].tolist() == pytest.approx(payouts.tolist())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tables", "options"),
    [
        pytest.param([WHOLE], {}, id="whole"),
        pytest.param([WHOLE.assign(win_odds=AMERICAN)], {}, id="American odds"),
        pytest.param([TIMES_TEN], {"odds_unit": "per-10"}, id="odds times ten"),
        pytest.param([WHOLE, PER_HUNDRED], {"dividend_stake": 100}, id="dividends per hundred"),
    ],
)
def test_a_file_with_one_possible_meaning_gives_the_right_result(tmp_path, tables, options):
    import_frames(tmp_path, *tables, **options)
    assert_same_result_as_whole()


@pytest.mark.slow
def test_a_file_in_big5_gives_the_right_result(tmp_path):
    horses = WHOLE["horse"].str.replace("HORSE ", "金光")
    WHOLE.drop(columns="horse").assign(馬名=horses).to_csv(tmp_path / "t.csv", index=False, encoding="big5")
    api.import_data(tmp_path / "t.csv")
    assert api.tables().runners["horse"].tolist() == horses.tolist()
    assert_same_result_as_whole()


OTHER_MEETING = fair_races(10, seed=1).rename(columns={"horse_id": "horse"})


@pytest.mark.parametrize(
    ("tables", "kind", "fact"),
    [
        ([TIMES_TEN], "inconsistent_data", "--odds-unit per-10 "),
        ([WHOLE, PER_HUNDRED], "inconsistent_data", "--dividend-stake 100;"),
        (
            [pd.concat([WHOLE, OTHER_MEETING]).drop(columns=["venue", "number"])],
            "inconsistent_data",
            "venue column",
        ),
        (
            [pd.concat([WHOLE.assign(venue="Northfield"), FIRST_RACE.assign(venue="Northfield Park")])],
            "inconsistent_data",
            "'Northfield Park'",
        ),
        ([pd.concat([WHOLE, FIRST_RACE.assign(date=pd.Timestamp("2162-01-15"))])], "invalid_cell", "row 602"),
    ],
    ids=["odds times ten", "dividends per hundred", "two meetings", "venue spelt twice", "future result"],
)
def test_a_file_that_cannot_be_right_is_refused_and_nothing_is_stored(tmp_path, tables, kind, fact):
    with refused(kind, fact):
        import_frames(tmp_path, *tables)
    assert api.stores() == []


def test_an_unclosed_quotation_mark_is_refused_and_nothing_is_stored(tmp_path):
    text = WHOLE.assign(comment="ran on").to_csv(index=False)
    (tmp_path / "t.csv").write_text(text.replace("ran on", '"ran on', 1))
    with refused("not_a_table", "t.csv, row 2"):
        api.import_data(tmp_path / "t.csv")
    assert api.stores() == []


def test_the_first_four_finishers_are_not_a_whole_field(tmp_path):
    assert (
        "fields are not whole in 60 of 60" in import_frames(tmp_path, WHOLE.query("position <= 4")).remarks[0]
    )
    with refused("no_data", "gayau data check"):
        favourites()


def test_a_race_with_words_for_odds_is_left_out_alone(tmp_path):
    imported = import_frames(
        tmp_path, WHOLE.assign(win_odds=ODDS.astype(str).mask(WHOLE.index == 3, "No Odds"))
    )
    assert [(finding.kind, finding.races) for finding in imported.check.findings] == [("unpriced", 1)]
    assert any("'No Odds'" in remark for remark in imported.remarks)
    assert len(favourites()) == 59


def test_pre_off_odds_that_are_the_final_ones_count_as_hindsight(tmp_path):
    import_frames(tmp_path, WHOLE.assign(preoff_odds=ODDS))
    assert favourites()["preoff"].tolist() == [False] * 60


def test_a_short_priced_dead_heater_gets_the_minimum_dividend():
    api.import_data(CASES / "short-dead-heat.csv")
    assert favourites()[["stake", "payout"]].to_numpy().tolist() == [[100, 105]]


def test_padded_times_are_in_the_afternoon():
    api.import_data(CASES / "padded-times.csv", rules="britain")
    assert favourites()["race_no"].tolist() == [1215, 1325, 1510]


def test_a_rank_by_odds_is_not_the_placing():
    api.import_data(CASES / "rank-header.csv")
    assert favourites()[["stake", "payout"]].to_numpy().tolist() == [[100, 0]]
