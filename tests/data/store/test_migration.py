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
from tests.data.invented import assert_same_tables, import_frames, meetings
from tests.data.invented_race_days import LAST, NEXT, TODAY, assert_stored, written
from tests.data.killing import kill_at_each_step
from tests.errors import refused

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
    with refused("no_data", "undo"):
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
    assert import_frames(tmp_path, meetings()).check.info.races == 18
    api.undo()
    assert favourites() == (12, 45, 12)


def test_a_store_that_cannot_be_written_is_converted_as_it_is_read(old):
    # A folder in the lock's place stops even a user whom permissions do not.
    (old / ".lock").mkdir()
    assert api.info().races == 12
    assert format_of(old) == 1


@pytest.mark.slow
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
def format_2_store(home):
    """gayau 0.2.0 imported LAST, and then each of these in turn (see `invented_race_days`).

    LAST's placeholder at the wrong venue and at TODAY's, TODAY, NEXT, and TODAY's placeholder on top of NEXT.
    """
    return shutil.copytree(WRITTEN.with_name("format_2"), home)


REPAIRED = LAST, TODAY, NEXT[NEXT["race_no"] == 2]


def test_placeholders_are_removed_whether_alone_or_fused(format_2_store, capsys):
    assert_stored(*REPAIRED)
    assert format_of(format_2_store) == 3
    assert "placeholder" in capsys.readouterr().err


@pytest.mark.slow
def test_a_race_that_its_placeholder_overwrote_comes_whole_with_the_next_import(format_2_store, tmp_path):
    api.import_data(written(tmp_path, NEXT))
    assert_stored(LAST, TODAY, NEXT)


def test_handicaps_that_were_stored_as_no_are_repaired(format_2_store):
    assert api.tables().races["handicap"].fillna(-1).tolist() == [1, -1, 1, -1, -1]


def test_the_last_import_of_format_2_can_still_be_undone(format_2_store):
    api.info()
    api.undo()
    assert_stored(LAST, TODAY, NEXT)


def test_a_store_of_format_2_that_cannot_be_written_is_repaired_as_it_is_read(format_2_store):
    (format_2_store / ".lock").mkdir()
    assert_stored(*REPAIRED)
    history, manifest = Store(format_2_store).read()
    assert (format_of(format_2_store), len(Store(format_2_store).notes(manifest)["origins"])) == (
        2,
        len(history.races),
    )
    assert manifest.generation != Store(format_2_store).manifest().generation


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs fork")
def test_a_repair_killed_at_any_step_loses_nothing(format_2_store, monkeypatch):
    kill_at_each_step(api.info, events=("os.rename", "os.remove", "os.rmdir"), every=4)
    copies = sorted(format_2_store.parent.glob("home-*"))
    assert {format_of(copy) for copy in copies[:-1]} == {2, 3}
    for copy in copies:
        monkeypatch.setenv("GAYAU_HOME", str(copy))
        assert_stored(*REPAIRED)


def store_as_format_2(home, history, **notes):
    store = Store(home)
    store.write(history, store.notes() | notes)
    (home / "store.json").write_text((home / "store.json").read_text().replace('"format": 3', '"format": 2'))


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_placeholders_terms_leave_the_real_race_with_the_next_import(home, tmp_path):
    folder = written(tmp_path, TODAY)
    api.import_data(folder)
    clean, history = api.tables(), Store(home).read()[0]
    history.races.loc[0, "race_class"] = "Class 5"
    store_as_format_2(home, history)
    api.import_data(folder)
    assert_same_tables(api.tables(), clean)


def test_a_fused_race_loses_the_terms_that_repeat_its_placeholders(format_2_store):
    [path] = (format_2_store / "tables" / Store(format_2_store).manifest().generation).glob("races.parquet")
    pd.read_parquet(path).assign(distance=1200.0).to_parquet(path)
    races = api.tables().races
    assert races["distance"].isna().tolist() == [False, False, True, False, False]


@pytest.mark.slow
def test_a_fused_race_is_repaired_once_an_import_brings_the_previous_meeting(home, tmp_path):
    api.import_data(written(tmp_path, LAST), written(tmp_path, TODAY))
    history = Store(home).read()[0]
    extra = history.starters.query("race == 0 and number > 9").nlargest(1, "position")
    starters = pd.concat([history.starters, extra.assign(race=2)]).sort_values(["race", "number"])
    fused = replace(history, starters=starters).subset(history.races.index >= 2)
    store_as_format_2(home, fused, origins=Store(home).notes()["origins"][2:])
    assert len(api.tables().runners) == len(TODAY) + 1
    api.import_data(written(tmp_path, LAST))
    assert_stored(LAST, TODAY)


def write_in_layout_of_format_2(home, history):
    folder = home / "tables" / Store(home).manifest().generation
    for name in ("starters", "withdrawn"):
        runners = history.with_preoff_odds(getattr(history, name))
        runners.drop(columns="dam_sire").to_parquet(folder / f"{name}.parquet")
    history.rows()["odds"].to_parquet(folder / "odds.parquet")


def test_preoff_odds_stored_among_the_runners_are_read_as_a_board(home, simulated):
    Store(home).write(simulated)
    write_in_layout_of_format_2(home, simulated)
    history = Store(home).read()[0]
    pd.testing.assert_frame_equal(history.odds, simulated.odds)
    assert list(history.starters) == list(simulated.starters)


def test_off_times_in_the_small_hours_are_reported_once(home, tmp_path, capsys):
    import_frames(tmp_path, meetings(days=1))
    history = Store(home).read()[0]
    history.races["off_time"] = history.races["date"] + pd.to_timedelta(["01:25:00", "12:15:00"])
    store_as_format_2(home, history)
    api.info()
    api.info()
    assert capsys.readouterr().err.count("pm read as am") == 1


def test_a_store_that_needs_no_repair_is_rewritten_once_in_the_current_layout(home, tmp_path):
    runners = meetings()
    import_frames(tmp_path, runners.assign(preoff_odds=runners["win_odds"] + 1))
    before, history = api.tables(), Store(home).read()[0]
    store_as_format_2(home, history)
    write_in_layout_of_format_2(home, history)
    assert_same_tables(api.tables(), before)
    migrated = Store(home).manifest()
    assert "from_runners" in pd.read_parquet(home / "tables" / migrated.generation / "odds.parquet")
    assert Store(home).read()[1] == migrated
