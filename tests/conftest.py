import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import settings

from gayau import api
from gayau.data.history import History
from gayau.data.store import Store
from gayau.data.tables import Tables

settings.register_profile("gayau", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("gayau")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has an empty store of its own, and starts worker processes only if it asks for them."""
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    monkeypatch.setenv("GAYAU_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GAYAU_STORE", "")
    return tmp_path / "home"


@pytest.fixture
def keep(home):
    """Put a history in the test's store."""

    def keep(history):
        store = Store(home)
        with store.lock():
            store.write(history)
        return history

    return keep


@pytest.fixture
def gayau(tmp_path):
    """Run the command in a real subprocess, expecting an exit status."""

    def run(*arguments, status=0, **environment):
        done = subprocess.run(
            [sys.executable, "-m", "gayau.cli", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | {"COLUMNS": "80"} | environment,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture
def started(tmp_path):
    """Start the command as a terminal would, so that it hears Ctrl-C. Whatever is left of it is killed."""
    processes = []

    def start(*arguments):
        process = subprocess.Popen(
            [sys.executable, "-m", "gayau.cli", *map(str, arguments)],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
            # A test run in the background would otherwise pass on that it ignores Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        processes.append(process)
        return process

    yield start
    for process in processes:
        with process, suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture(scope="session")
def simulated():
    """A small simulated history. Shared, so never change it in place."""
    from gayau.data.simulation import simulate

    return History.of(simulate(races=900))


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data, without which a test is skipped."""
    if not os.environ.get("GAYAU_TEST_DATA"):
        pytest.skip("GAYAU_TEST_DATA does not name the folder of real data")
    return Path(os.environ["GAYAU_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def hong_kong(real_data):
    """The real history, read by pandas alone so that our readers can be checked against it."""
    races, runners, dividends = (
        pd.read_csv(real_data / f"hkjc/history/{name}.csv.gz", parse_dates=["date"], low_memory=False)
        for name in ("races", "runners", "dividends")
    )
    venues = races[["date", "race_no", "venue"]]
    return History.of(
        Tables.of(races=races, runners=runners.merge(venues), dividends=dividends.merge(venues))
    )


@pytest.fixture
def cluster(tmp_path):
    """A real Dask scheduler on loopback with two worker processes, which cannot see the test's store."""
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        local_directory=tmp_path / "dask",
        env={"GAYAU_HOME": str(tmp_path / "elsewhere")},
    ) as running:
        yield running


@pytest.fixture
def quick_fit():
    """Fit the ensemble in this process, at a size that takes a moment, as the model "quick"."""

    def fit(**options):
        return api.fit(**{"name": "quick", "settings": {"members": 2, "epochs": 2}, "jobs": 1} | options)

    return fit


@pytest.fixture(scope="session")
def _fitted_store(simulated, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GAYAU_HOME", str(folder))
        Store(folder).write(simulated)
        api.fit(jobs=1)
        api.fit(name="quick", settings={"members": 2, "epochs": 2}, jobs=1)
    return folder


@pytest.fixture
def fitted_home(home, _fitted_store):
    """The test's store, holding the simulated races with the fits "ensemble" and "quick"."""
    return shutil.copytree(_fitted_store, home, dirs_exist_ok=True)


SLOW_FIXTURES = {"real_data", "gayau", "started", "cluster", "browser", "quick_fit", "_fitted_store"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark as slow every test that uses real data, a subprocess, a browser or a fit."""
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
