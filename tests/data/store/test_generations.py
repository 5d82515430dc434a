"""The store is whole after a kill, a full disk or two commands at once, and says so if it is damaged."""

import json
import os
import subprocess
import sys

import pytest

from gayau import api
from gayau.data.store import Store
from tests.data.invented import assert_same_tables, import_frames, meetings
from tests.data.killing import kill_at_each_step
from tests.errors import refused

pytestmark = pytest.mark.slow

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and resource limits")


FULL_DISK = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))
from gayau.cli.main import main
main()
"""


@pytest.fixture
def later(tmp_path):
    """Three meetings are stored, and this file holds three more."""
    import_frames(tmp_path, meetings())
    meetings(start="2021-10-03", seed=1).to_csv(tmp_path / "later.csv")
    return tmp_path / "later.csv"


@posix
def test_an_import_killed_at_any_step_leaves_the_old_races_or_the_new(later, home, monkeypatch):
    kill_at_each_step(api.import_data, later, events=("os.rename", "os.rmdir"))
    races = []
    for copy in sorted(home.parent.glob("home-*")):
        monkeypatch.setenv("GAYAU_HOME", str(copy))
        races.append(api.info().races)
    assert races == sorted(races)
    assert (races[8], set(races)) == (6, {6, 12})
    monkeypatch.setenv("GAYAU_HOME", f"{home}-008")
    assert api.import_data(later).check.info.races == 12


@posix
def test_a_full_disk_leaves_the_store_as_it_was(later, home):
    before, files = api.tables(), sorted(home.rglob("*"))
    done = subprocess.run(
        [sys.executable, "-c", FULL_DISK, "data", "import", later], capture_output=True, text=True
    )
    assert done.returncode == 2
    assert "Cannot write" in done.stderr
    assert_same_tables(api.tables(), before)
    assert sorted(home.rglob("*")) == files


def test_two_imports_at_once_take_turns_and_both_are_kept(later, tmp_path, home):
    meetings(start="2021-11-07", seed=2).to_csv(tmp_path / "other.csv")
    command = [sys.executable, "-m", "gayau.cli", "data", "import"]
    with Store(home).lock():
        both = [
            subprocess.Popen([*command, file], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
            for file in (later, tmp_path / "other.csv")
        ]
        assert all("Waiting" in process.stderr.readline() for process in both)
        assert api.info().races == 6
    assert [(process.communicate()[1], process.returncode) for process in both] == [("", 0)] * 2
    assert api.info().races == 18


@pytest.mark.parametrize("file", ["store.json", "starters.parquet", "aliases.parquet"])
def test_a_damaged_store_is_named_and_not_written_over(later, home, file):
    [path] = home.rglob(file)
    path.write_bytes(path.read_bytes()[:40])
    with refused("damaged", file):
        api.import_data(later)
    assert len(path.read_bytes()) == 40


def test_a_newer_store_asks_for_a_newer_gayau(later, home):
    manifest = json.loads((home / "store.json").read_text())
    (home / "store.json").write_text(json.dumps(manifest | {"format": 99}))
    for command in (api.info, lambda: api.import_data(later)):
        with refused("storage", "format 99"):
            command()
