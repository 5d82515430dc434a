"""The stores in `format_1` hold invented races. gayau 0.1.0 wrote them, and gave the profits checked here."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from gayau import api
from gayau.data.store import Store
from gayau.support.errors import GayauError
from tests.data.invented import assert_same_tables, bring, meetings
from tests.data.invented_race_days import LAST, NEXT, TODAY, assert_stored, written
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


@pytest.fixture
def misled(home):
    """gayau 0.2.0 imported LAST, and then each of these in turn (see `invented_race_days`).

    LAST's placeholder at the wrong venue and at TODAY's, TODAY, NEXT, and TODAY's placeholder on top of NEXT.
    """
    return shutil.copytree(WRITTEN.with_name("format_2"), home)


MENDED = LAST, TODAY, NEXT[NEXT["race_no"] == 2]


def test_placeholders_are_removed_whether_alone_or_fused(misled, capsys):
    assert_stored(*MENDED)
    assert format_of(misled) == 3
    assert "placeholder" in capsys.readouterr().err


def test_a_race_that_its_placeholder_overwrote_comes_whole_with_the_next_import(misled, tmp_path):
    api.import_data(written(tmp_path, NEXT))
    assert_stored(LAST, TODAY, NEXT)


def test_handicaps_that_were_stored_as_no_are_mended(misled):
    assert api.tables().races["handicap"].fillna(-1).tolist() == [1, -1, 1, -1, -1]


def test_the_last_import_of_format_2_can_still_be_undone(misled):
    api.info()
    api.undo()
    assert_stored(LAST, TODAY, NEXT)


def test_a_store_of_format_2_that_cannot_be_written_is_mended_as_it_is_read(misled):
    (misled / ".lock").mkdir()
    assert_stored(*MENDED)
    history, manifest = Store(misled).read()
    assert (format_of(misled), len(Store(misled).notes(manifest)["origins"])) == (2, len(history.races))
    assert manifest.generation != Store(misled).manifest().generation


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
def test_mending_killed_at_any_step_loses_nothing(misled, monkeypatch):
    kill_at_each_step(api.info, events=("os.rename", "os.remove", "os.rmdir"), every=4)
    copies = sorted(misled.parent.glob("home-*"))
    assert {format_of(copy) for copy in copies[:-1]} == {2, 3}
    for copy in copies:
        monkeypatch.setenv("GAYAU_HOME", str(copy))
        assert_stored(*MENDED)


def store_as_format_2(home, history, **notes):
    store = Store(home)
    store.write(history, store.notes() | notes)
    (home / "store.json").write_text((home / "store.json").read_text().replace('"format": 3', '"format": 2'))


def test_people_whom_a_placeholder_joined_are_parted_by_the_next_import(home, tmp_path, capsys):
    folder = written(tmp_path, TODAY)
    [results] = folder.rglob("results_*")
    pd.read_csv(results).assign(jockey=["潘頓", *"甲乙丙丁戊己庚辛"] * 2).to_csv(results, index=False)
    api.import_data(folder)
    clean, history = api.tables(), Store(home).read()[0]
    joined = replace(history, starters=history.starters.replace({"jockey": {"甲": "Z Purton"}}))
    aliases = pd.DataFrame({"role": ["jockey"], "alias": "甲", "name": "Z Purton"})
    store_as_format_2(home, joined, aliases=aliases)
    api.import_data(folder)
    assert "甲 and Z Purton" in capsys.readouterr().err
    assert_same_tables(api.tables(), clean)


def test_a_placeholders_terms_leave_the_real_race_with_the_next_import(home, tmp_path):
    folder = written(tmp_path, TODAY)
    api.import_data(folder)
    clean, history = api.tables(), Store(home).read()[0]
    history.races.loc[0, "race_class"] = "Class 5"
    store_as_format_2(home, history)
    api.import_data(folder)
    assert_same_tables(api.tables(), clean)


def test_a_fused_race_loses_the_terms_that_repeat_its_placeholders(misled):
    [path] = (misled / "tables" / Store(misled).manifest().generation).glob("races.parquet")
    pd.read_parquet(path).assign(distance=1200.0).to_parquet(path)
    races = api.tables().races
    assert races["distance"].isna().tolist() == [False, False, True, False, False]


def test_off_times_in_the_small_hours_are_reported_once(home, tmp_path, capsys):
    bring(tmp_path, meetings(days=1))
    history = Store(home).read()[0]
    history.races["off_time"] = history.races["date"] + pd.to_timedelta(["01:25:00", "12:15:00"])
    store_as_format_2(home, history)
    api.info()
    api.info()
    assert capsys.readouterr().err.count("pm read as am") == 1


def test_a_store_that_needs_no_mending_keeps_its_files(home, tmp_path):
    bring(tmp_path, meetings())
    before = Store(home).manifest()
    (home / "store.json").write_text((home / "store.json").read_text().replace('"format": 3', '"format": 2'))
    assert Store(home).read()[1] == before
