"""The stores in `format_1` hold invented races. gayau 0.1.0 wrote them, and gave the profits checked here."""

import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

from gayau import api
from gayau.data.store import Store
from gayau.support.errors import GayauError
from tests.data.invented import assert_same_tables, bring, meetings
from tests.data.killing import kill_at_each_step

WRITTEN = Path(__file__).with_name("format_1")


@pytest.fixture
def old(home):
    return shutil.copytree(WRITTEN / "hong_kong", home)


def format_of(folder):
    return json.loads((folder / "store.json").read_text())["format"]


def favourites(**options):
    ledger = api.backtest("top-pick", model="market", odds="any", **options).ledger
    return len(ledger), (ledger["payout"] - ledger["stake"]).sum(), ledger["preoff"].sum()


def test_first_use_migrates_and_gives_the_same_result(old):
    (old / "runs.log").write_text("another command's")
    assert favourites() == (12, 45, 12)
    assert format_of(old) == 3
    assert len(list((old / "tables").iterdir())) == 1
    assert (old / "runs.log").read_text() == "another command's"
    with pytest.raises(GayauError, match="no change to undo"):
        api.undo()


def test_every_cell_is_kept_even_where_the_users_column_has_a_new_columns_name(old):
    [before] = map(pd.read_parquet, old.rglob("starters.parquet"))
    tables = api.tables()
    kept = tables.runners.merge(tables.races).rename(columns={"age": "ours", "age_": "age"})
    pd.testing.assert_frame_equal(kept[before.columns[1:]], before.iloc[:, 1:])
    assert tables.races["handicap"].tolist() == [1, 0, 1] * 4
    assert (len(tables.dividends), tables.odds["odds"].tolist()) == (9, [12.5])
    assert Store(old).read()[0].made_up.tolist() == [False] * 9 + [True] * 3


def test_an_import_may_be_the_first_use_and_is_undone_to_the_migrated_races(old, tmp_path):
    assert bring(tmp_path, meetings()).check.info.races == 18
    api.undo()
    assert favourites() == (12, 45, 12)


def test_a_store_that_cannot_be_written_is_converted_as_it_is_read(old):
    # A folder in the lock's place stops even a user whom permissions do not.
    (old / ".lock").mkdir()
    assert api.info().races == 12
    assert format_of(old) == 1


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
def test_a_migration_killed_at_any_step_loses_nothing(old, monkeypatch):
    kill_at_each_step(api.info, events=("os.rename", "os.remove", "os.rmdir"), every=3)
    whole, copies = api.tables(), sorted(old.parent.glob("home-*"))
    assert {format_of(copy) for copy in copies[:-1]} == {1, 3}
    for copy in copies:
        monkeypatch.setenv("GAYAU_HOME", str(copy))
        assert_same_tables(api.tables(), whole)


def test_another_countrys_races_are_kept_and_work_as_before_given_their_rules(home, tmp_path):
    shutil.copytree(WRITTEN / "abroad", home)
    rules = tmp_path / "tote.toml"
    rules.write_text("unit = 1\n\n[pools.win]\npaid_out = 0.95\n")
    assert (api.info().races, api.info().sound) == (30, 0)
    assert favourites(rules=rules) == (30, -1138, 0)
    api.import_data(rules=rules)
    rules.unlink()
    assert favourites() == (30, -1138, 0)
