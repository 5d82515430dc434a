"""A fit is stale once anything that the user's code read or imported has changed."""

import json
import sqlite3
import sys
from contextlib import closing

import pandas as pd
import pytest

from gayau import api
from gayau.support.file_reads import any_changed, recording_reads
from gayau.support.user_code import Script
from tests.research.forecasts import load_forecasts

HEAD = """
import sqlite3
from pathlib import Path
import pandas as pd
import pyarrow.csv, pyarrow.parquet
HERE = Path(__file__).parent
"""
FEATURES = """
def features(runners):
    return {"mine": runners["draw"] % pd.read_csv(HERE / "data" / "table.csv")["value"][0]}
"""
MODEL = """
import numpy as np

class Column:
    def fit(self, table, won):
        import tuning
        self.name = table.columns[tuning.VALUE]

    def predict_proba(self, table):
        return 1 / (1 + np.exp(table[self.name].to_numpy()))

def model():
    return Column()
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a value to files of several kinds, beside the user's code."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}", prepend=":")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    data = tmp_path / "data"
    data.mkdir()
    (tmp_path / "loader.py").write_text(HEAD + "TABLE = pd.read_csv(f'{HERE}/data/{\"table\"}.csv')")

    def write(value):
        table = pd.DataFrame({"value": [value]})
        table.to_csv(data / "table.csv")
        table.to_parquet(data / "table.parquet")
        (data / f"{value}.txt").touch()
        (tmp_path / "tuning.py").write_text(f"VALUE = {value}")
        with closing(sqlite3.connect(data / "table.db")) as database:
            table.to_sql("t", database, if_exists="replace")

    write(2)
    yield write
    for name in ("tuning", "loader"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    "source",
    [
        "pd.read_csv(HERE / 'data' / ('table' + '.csv'))",
        "pd.read_parquet(HERE / 'data/table.parquet')",
        "pyarrow.parquet.read_table(HERE / 'data' / 'table.parquet')",
        "pyarrow.csv.read_csv(f'{HERE}/data/table.csv')",
        "sqlite3.connect(HERE / 'data' / ('table' + '.db')).close()",
        "list((HERE / 'data').glob('*.txt'))",
        "import tuning",
        "import loader",
    ],
)
def test_each_way_of_reading_is_recorded_even_the_second_time(tmp_path, write, source):
    script = Script(tmp_path / "mine.py", (HEAD + source).encode())
    script.path.write_bytes(script.source)
    script.run()
    with recording_reads() as reads:
        script.run()
    (tmp_path / "unrelated.csv").touch()
    assert not any_changed(reads)
    write(3)
    assert any_changed(reads)


def test_a_file_that_the_code_writes_is_not_watched(tmp_path):
    (tmp_path / "mine.py").write_text(HEAD + "with open(HERE / 'log.txt', 'a') as log: log.write('ran')")
    with recording_reads() as reads:
        Script.read(tmp_path / "mine.py").run()
    Script.read(tmp_path / "mine.py").run()
    assert not any_changed(reads)


def state(name):
    return api.fits().set_index("name")["state"][name]


def test_features_are_made_again_once_their_data_changes(fitted_home, tmp_path, write, quick_fit):
    (tmp_path / "mine.py").write_text(HEAD + FEATURES)
    before = quick_fit(features=tmp_path / "mine.py").forecasts
    write(2)
    assert state("quick") == "current"
    write(3)
    assert state("quick") == "stale"
    assert not api.evaluate("quick").forecasts.equals(before)
    assert state("quick") == "current"


def test_a_fit_whose_reads_were_not_recorded_is_checked_without_training(
    fitted_home, tmp_path, write, quick_fit
):
    (tmp_path / "mine.py").write_text(HEAD + FEATURES)
    quick_fit(features=tmp_path / "mine.py")
    for path in fitted_home.glob("fits/*/no-odds/*.json"):
        path.write_text(json.dumps({k: v for k, v in json.loads(path.read_text()).items() if k != "reads"}))
    assert (state("ensemble"), state("quick")) == ("current", "stale")
    assert api.fit("quick").trained == 0
    assert state("quick") == "current"


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_model_is_trained_again_once_a_module_that_it_imports_changes(fitted_home, tmp_path, write, jobs):
    (tmp_path / "mine.py").write_text(MODEL)
    before = api.fit(tmp_path / "mine.py", name="mine", jobs=jobs)
    assert state("mine") == "current"
    write(13)
    assert state("mine") == "stale"
    after = load_forecasts("mine")
    assert not after.frame(after.races()).equals(before.forecasts)
    assert api.fit("mine", refit=True, jobs=1).forecasts.equals(after.frame(after.races()))
