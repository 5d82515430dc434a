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
from gayau.support.files.database import Database
from tests.errors import refused
from tests.research.forecasts import load_forecasts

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


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def assert_whole():
    assert api.runs()["kind"].tolist() == ["backtest", "backtest", "sweep", "backtest"]
    for number in range(1, 5):
        assert api.logged_run(number).figures == json.loads((OLD_RUNS / f"{number}.json").read_text())
    result = api.compare(1, 2)
    assert (result.low, result.high) == pytest.approx((-0.16835248, 0.16917601))


@pytest.mark.slow
def test_an_old_log_is_converted_whole_and_its_files_are_set_aside(old_log, capsys):
    before = contents(old_log)
    assert_whole()
    assert not old_log.exists()
    assert contents(old_log.with_name("runs-0.2.0")) == before
    assert capsys.readouterr().err.count("You may delete") == 1


@pytest.mark.slow
def test_old_runs_follow_those_that_are_already_logged(keep, home, simulation):
    keep(simulation)
    api.backtest("top-pick", **SAME_RUN)
    shutil.copytree(OLD_RUNS, home / "runs")
    assert api.runs()["kind"].tolist() == ["backtest", "backtest", "backtest", "sweep", "backtest"]
    assert api.logged_run(4).figures == json.loads((OLD_RUNS / "3.json").read_text()) | {"run_id": 4}


@pytest.mark.slow
def test_old_runs_keep_their_numbers_and_count_as_tries(old_log):
    new, repeated = (api.backtest("top-pick", **SAME_RUN, pools=pool) for pool in ("quinella", "place"))
    assert (new.run_id, repeated.run_id) == (5, 6)
    assert new.tried.variants == repeated.tried.variants == 4


def test_commands_at_once_convert_each_run_once(old_log):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: len(api.runs()), range(8))) == [4] * 8


def test_a_conversion_that_was_killed_before_moving_the_files_adds_nothing_twice(old_log):
    api.runs()
    old_log.with_name("runs-0.2.0").rename(old_log)
    assert_whole()


def test_damage_costs_only_the_damaged_part_and_no_file_is_lost(old_log):
    with (old_log / "log.jsonl").open("ab") as log:
        log.write(b'\n{"id": 5, "wh\xff\n[]')
    (old_log / "3.json").unlink()
    (old_log / "notes.txt").touch()
    money = old_log / "2c7eac2278b5aa8df84eb848.npy"
    money.write_bytes(money.read_bytes()[:-30] + bytes(30))
    (old_log / "5.json").write_text("{}")
    before = contents(old_log)
    assert api.runs()["id"].tolist() == [1, 2, 3, 4]
    with refused("damaged", "run 3", "gayau sweep"):
        api.logged_run(3)
    with refused("damaged", "run 1"):
        api.compare(1, 2)
    assert api.compare(2, 4).races == 170
    assert contents(old_log.with_name("runs-0.2.0")) == before


def test_an_old_log_is_read_where_it_cannot_be_converted(old_log, home, monkeypatch):
    writing = Database.writing

    def read_only(database):
        return writing(replace(database, path=old_log) if database.path.parent == home else database)

    monkeypatch.setattr(Database, "writing", read_only)
    assert_whole()
    assert api.backtest("top-pick", **SAME_RUN).run_id is None
    assert len(list(old_log.iterdir())) == len(list(OLD_RUNS.iterdir()))


@pytest.mark.slow
def test_the_last_settings_of_0_1_0_become_a_named_fit(keep, simulated, home, capsys):
    keep(simulated)
    usual = {"seed": 0, "start": "2020-01-01", "settings": {}, "columns": [], "features": None}
    for model, settings in (("ensemble", usual | {"seed": 4, "settings": QUICK}), ("form", usual)):
        (home / "fits" / model / "preoff").mkdir(parents=True)
        (home / "fits" / model / "settings.json").write_text(json.dumps(settings))
    assert api.fits()[["name", "state"]].to_numpy().tolist() == [["ensemble-0.1.0", "stale"]]
    assert "--model ensemble-0.1.0" in capsys.readouterr().err
    assert load_forecasts("ensemble-0.1.0").settings == {"seed": 4, "settings": QUICK}


def test_the_last_settings_of_0_1_0_survive_when_their_name_is_taken(keep, simulated, home):
    keep(simulated)
    for file, seed in (("ensemble/settings.json", 4), ("ensemble-0.1.0/fit.json", 5)):
        (home / "fits" / file).parent.mkdir(parents=True)
        (home / "fits" / file).write_text(json.dumps({"seed": seed}))
    assert sorted(api.fits()["options"]) == ["--seed 4", "--seed 5"]
