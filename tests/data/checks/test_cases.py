"""Invented files that once gave a confident wrong answer. All but the dead heat are `whole.csv`, changed."""

from pathlib import Path

import pytest

from gayau import api
from gayau.support.errors import GayauError

CASES = Path(__file__).with_name("cases")
WHOLE = 60, -310


def favourites():
    return api.backtest("top-pick", model="market").ledger


def result():
    ledger = favourites()
    return len(ledger), (ledger["payout"] - ledger["stake"]).sum()


@pytest.mark.parametrize(
    ("case", "options"),
    [
        ("whole.csv", {}),
        ("american-odds.csv", {}),
        ("big5.csv", {}),
        ("odds-times-ten.csv", {"odds_unit": "per-10"}),
        ("dividends-per-hundred", {"dividend_stake": 100}),
    ],
)
def test_a_file_that_can_mean_one_thing_gives_the_whole_files_result(case, options):
    api.import_data(CASES / case, **options)
    assert result() == pytest.approx(WHOLE)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("odds-times-ten.csv", "--odds-unit per-10 "),
        ("dividends-per-hundred", "--dividend-stake 100;"),
        ("unclosed-quote.csv", "row 2"),
        ("two-meetings-no-venue.csv", "venue column"),
        ("venue-spelt-twice.csv", "spell it one way"),
        ("result-in-2062.csv", r"row \d+"),
    ],
)
def test_a_file_that_cannot_be_right_is_refused_with_its_cure(case, message):
    with pytest.raises(GayauError, match=message):
        api.import_data(CASES / case)
    assert api.stores() == []


def test_the_first_four_home_are_not_a_field():
    assert "fields are not whole in 60 of 60" in api.import_data(CASES / "first-four-only.csv").remarks[0]
    with pytest.raises(GayauError, match="no race that can be scored"):
        favourites()


def test_a_race_with_words_for_odds_is_left_out_alone():
    imported = api.import_data(CASES / "odds-as-words.csv")
    assert [(finding.kind, finding.races) for finding in imported.check.findings] == [("unpriced", 1)]
    assert any("odds" in remark for remark in imported.remarks)
    assert len(favourites()) == 59


def test_pre_off_odds_that_are_the_final_ones_count_as_hindsight():
    api.import_data(CASES / "preoff-is-final.csv")
    assert favourites()["preoff"].tolist() == [False] * 60


def test_a_short_priced_dead_heater_gets_the_least_dividend():
    api.import_data(CASES / "short-dead-heat.csv")
    assert favourites()[["stake", "payout"]].to_numpy().tolist() == [[100, 105]]


def test_padded_times_are_in_the_afternoon():
    api.import_data(CASES / "padded-times.csv", rules="britain")
    assert favourites()["race_no"].tolist() == [1215, 1325, 1510]


def test_a_rank_by_odds_is_not_the_placing():
    api.import_data(CASES / "rank-header.csv")
    assert result() == (1, -100)
