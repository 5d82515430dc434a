"""Coupled entries, such as 1 and 1A."""

from pathlib import Path

import pandas as pd
import pytest

from gayau import api
from tests.data.invented import import_frames, meetings

COUPLED = pd.read_csv(Path(__file__).parents[2] / "checks/cases/coupled.csv", dtype="str")
PLAIN = meetings(days=1, races=1)[list(COUPLED)].astype("str")
BOTH = pd.concat([PLAIN, COUPLED])


def assert_left_out(imported):
    assert [(finding.kind, finding.races) for finding in imported.check.findings] == [("coupled", 1)]
    assert len(api.tables().runners) == len(BOTH)
    assert api.backtest("top-pick", model="market").ledger["date"].dt.year.tolist() == [2021]


@pytest.mark.parametrize("partner", ["1A", "1a", "1X", "1B"])
def test_a_race_with_a_coupled_entry_feeds_form_and_takes_no_bets(tmp_path, partner):
    assert_left_out(import_frames(tmp_path, BOTH.replace("1A", partner)))


@pytest.mark.parametrize(("header", "mapping"), [("number", {"number": "ignore"}), ("program", None)])
def test_coupled_entries_are_seen_in_a_column_that_is_not_read(tmp_path, header, mapping):
    assert_left_out(import_frames(tmp_path, BOTH.rename(columns={"number": header}), mapping=mapping))


@pytest.mark.slow
def test_coupled_entries_survive_an_export(tmp_path, monkeypatch):
    import_frames(tmp_path, BOTH)
    api.export(tmp_path / "out")
    monkeypatch.setenv("GAYAU_STORE", "again")
    assert_left_out(api.import_data(tmp_path / "out"))


def test_the_horse_that_is_left_of_an_entry_runs_under_its_number(tmp_path):
    positions = ["WV", "1", "2", "3", "4", "5", "6", "7"]
    import_frames(tmp_path, COUPLED.assign(position=positions))
    ledger = api.backtest("top-pick", model="market").ledger
    assert ledger[["combination", "stake", "payout"]].to_numpy().tolist() == [["1", 100, 500]]


def test_without_numbers_an_entry_is_known_by_the_price_that_is_counted_twice(tmp_path):
    assert_left_out(import_frames(tmp_path, BOTH.drop(columns="number")))


def test_two_horses_at_one_bookmakers_price_are_not_an_entry(tmp_path):
    long_book = COUPLED.drop(columns="number").assign(win_odds=[3.5, 3.5, 3.25, 5, 5, 6, 8, 15])
    assert not import_frames(tmp_path, long_book, rules="britain").check.findings
