import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from gayau import api
from gayau.cli.main import app
from gayau.data.store import Store
from tests.data.invented import KEY, assert_same_tables, dividends, import_frames, meetings
from tests.errors import refused

FIRST, LATER = meetings(), meetings(start="2021-10-03", seed=1).assign(venue="HV")


@pytest.mark.slow
def test_undo_takes_back_the_last_import_once(tmp_path, home):
    import_frames(tmp_path, FIRST)
    before = api.tables()
    import_frames(tmp_path, LATER, FIRST.assign(draw=FIRST["number"]))
    (home / "journal.sqlite").touch()
    change = api.undo()
    assert (change.races_before, change.races) == (12, 6)
    assert_same_tables(api.tables(), before)
    assert (home / "journal.sqlite").exists()
    with refused("no_data", "undo"):
        api.undo()


def test_undoing_the_first_import_empties_the_store(tmp_path, home):
    import_frames(tmp_path, FIRST)
    api.undo()
    assert Store(home).manifest() is None
    assert not list((home / "tables").iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("which", [{"venue": "Happy Valley"}, {"start": "2021-10-01"}])
def test_removed_races_leave_no_trace_and_can_be_brought_back(tmp_path, which):
    import_frames(tmp_path, FIRST, dividends(FIRST))
    before = api.tables()
    import_frames(tmp_path, LATER, dividends(LATER))
    both = api.tables()
    assert api.remove(**which).races == 6
    assert_same_tables(api.tables(), before)
    api.undo()
    assert_same_tables(api.tables(), both)
    api.remove(**which)
    import_frames(tmp_path, LATER, dividends(LATER))
    assert_same_tables(api.tables(), both)


def test_removing_every_race_can_be_undone_too(tmp_path):
    import_frames(tmp_path, FIRST)
    assert api.remove(end="2030-01-01").races == 0
    assert api.undo().races == 6


@pytest.mark.parametrize(
    ("which", "kind", "fact"),
    [
        ({}, "invalid_argument", "--venue"),
        ({"venue": "SX"}, "unknown_name", "SX"),
        ({"start": "2022-01-01"}, "no_data", "2021-09-12"),
        ({"start": "2022-01-01", "end": "2021-01-01"}, "conflicting_arguments", "--from"),
    ],
)
def test_a_removal_that_names_no_race_is_refused(tmp_path, which, kind, fact):
    import_frames(tmp_path, FIRST)
    with refused(kind, fact):
        api.remove(**which)


@pytest.mark.slow
def test_each_store_has_its_own_races_and_circuit(tmp_path):
    def run(*arguments):
        return json.loads(CliRunner().invoke(app, [*arguments, "--json"], catch_exceptions=False).stdout)

    import_frames(tmp_path, FIRST)
    LATER[:16].assign(venue="Northfield").to_csv(tmp_path / "abroad.csv", index=False)
    with refused("inconsistent_data", "--store"):
        api.import_data(tmp_path / "abroad.csv", rules="britain")
    run("--store", "UK", "data", "import", str(tmp_path / "abroad.csv"), "--rules", "britain")
    listed = [(s["name"], s["circuit"], s["races"], s["chosen"]) for s in run("data", "stores")["stores"]]
    assert listed == [("default", "Hong Kong", 6, True), ("uk", "Britain and Ireland", 2, False)]


@pytest.mark.slow
def test_a_table_is_refused_by_a_store_of_another_circuit_for_its_venues(tmp_path):
    import_frames(tmp_path, FIRST.assign(venue="Northfield"), rules="britain")
    with refused("inconsistent_data", "HV", "Hong Kong", "--store"):
        import_frames(tmp_path, LATER)


@pytest.mark.parametrize(("name", "kind"), [("../up", "invalid_argument"), ("japn", "unknown_name")])
def test_a_mistyped_store_is_refused_and_not_simulated(monkeypatch, name, kind):
    monkeypatch.setenv("GAYAU_STORE", name)
    with refused(kind, name):
        api.info()


@pytest.mark.slow
def test_an_export_carries_the_circuit_boards_off_times_and_unnumbered_runners(tmp_path, home):
    (tmp_path / "own.toml").write_text('based_on = "japan"\ntitle = "Elsewhere"\ncurrency = "₩"', "utf-8")
    timed = FIRST.assign(off_time=FIRST["date"] + " 1" + FIRST["race_no"].astype(str) + ":30")
    board = FIRST[KEY].assign(pool="win", combination=FIRST["number"], odds=6.5)
    boards = pd.concat([board.assign(read_at=FIRST["date"] + " 09:15:30"), board.assign(odds=6.6)])
    import_frames(tmp_path, timed, boards, LATER.drop(columns="number"), rules=tmp_path / "own.toml")
    before = Store(home).read()[0]
    assert (len(before.odds), before.races["sound_preoff"].sum()) == (96, 6)
    api.export(tmp_path / "out")
    api.use_store("copy")
    api.import_data(tmp_path / "out")
    after = Store.home().read()[0]
    assert_same_tables(after.tables(), before.tables())
    assert (after.rules, after.made_up.sum()) == (before.rules, 6)
