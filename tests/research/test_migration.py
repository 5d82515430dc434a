"""gayau 0.2.0 wrote `runs_0_2_0` on its simulation, and gave the figures that are checked here."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from gayau import api
from gayau.data.history import History
from gayau.data.simulation import DEFAULT_EDGE, simulate
from gayau.research.pipeline import load_forecasts
from gayau.support.files.database import Database
from tests.errors import refused

OLD_RUNS = Path(__file__).parent / "runs_0_2_0"
SAME_RUN = {"model": "market", "odds": "final", "end": "2020-10-31"}
QUICK = {"members": 2, "epochs": 2}


@pytest.fixture(scope="module")
def simulation():
    return History.of(simulate(), planted_edge=DEFAULT_EDGE)


@pytest.fixture
def old_log(keep, home, simulation):
    keep(simulation)
    return shutil.copytree(OLD_RUNS, home / "runs")


def assert_whole():
    assert api.runs()["kind"].tolist() == ["backtest", "backtest", "sweep", "backtest"]
    for number in range(1, 5):
        assert api.logged_run(number).figures == json.loads((OLD_RUNS / f"{number}.json").read_text())
    result = api.compare(1, 2)
    assert (result.low, result.high) == pytest.approx((-0.16835248, 0.16917601))


def test_an_old_log_is_converted_whole_and_its_files_are_deleted(old_log):
    assert_whole()
    assert not old_log.exists()


def test_old_runs_keep_their_numbers_and_count_as_tries(old_log):
    new, repeated = (api.backtest("top-pick", **SAME_RUN, pools=pool) for pool in ("quinella", "place"))
    assert (new.run_id, repeated.run_id) == (5, 6)
    assert new.tried.variants == repeated.tried.variants == 4


def test_commands_at_once_convert_each_run_once(old_log):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: len(api.runs()), range(8))) == [4] * 8


def test_a_conversion_that_was_killed_before_deleting_adds_nothing_twice(old_log):
    api.runs()
    shutil.copytree(OLD_RUNS, old_log)
    assert_whole()


def test_damage_costs_only_the_damaged_part_and_other_files_stay(old_log):
    with (old_log / "log.jsonl").open("ab") as log:
        log.write(b'\n{"id": 5, "wh\xff\n[]')
    (old_log / "3.json").unlink()
    (old_log / "notes.txt").touch()
    money = old_log / "2c7eac2278b5aa8df84eb848.npy"
    money.write_bytes(money.read_bytes()[:-30] + bytes(30))
    assert api.runs()["id"].tolist() == [1, 2, 3, 4]
    with refused("damaged", "run 3", "gayau sweep"):
        api.logged_run(3)
    with refused("damaged", "run 1"):
        api.compare(1, 2)
    assert api.compare(2, 4).races == 170
    assert [path.name for path in old_log.iterdir()] == ["notes.txt"]


def test_an_old_log_is_read_where_it_cannot_be_converted(old_log, home, monkeypatch):
    writing = Database.writing

    def read_only(database):
        return writing(replace(database, path=old_log) if database.path.parent == home else database)

    monkeypatch.setattr(Database, "writing", read_only)
    assert_whole()
    assert api.backtest("top-pick", **SAME_RUN).run_id is None
    assert len(list(old_log.iterdir())) == len(list(OLD_RUNS.iterdir()))


def test_the_last_settings_of_0_1_0_become_a_named_fit(keep, simulated, home, capsys):
    keep(simulated)
    usual = {"seed": 0, "start": "2020-01-01", "settings": {}, "columns": [], "features": None}
    for model, settings in (("ensemble", usual | {"seed": 4, "settings": QUICK}), ("form", usual)):
        (home / "fits" / model / "preoff").mkdir(parents=True)
        (home / "fits" / model / "settings.json").write_text(json.dumps(settings))
    assert api.fits()[["name", "state"]].to_numpy().tolist() == [["ensemble-0.1.0", "stale"]]
    assert "--model ensemble-0.1.0" in capsys.readouterr().err
    assert load_forecasts("ensemble-0.1.0").settings == {"seed": 4, "settings": QUICK}
