"""A circuit is added to a copy of the source by one new folder and one edited list."""

import json
import re
import shutil
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pandas as pd
import pytest

from gayau import data
from tests.data import invented
from tests.data.invented_sets import zipped

SOURCE = Path(data.__file__).resolve().parents[1]
PACKAGES = [path.parent for path in SOURCE.glob("*/py.typed")]
RESULTS = invented.meetings(days=12).assign(venue="PSD")
LAST_DAY = RESULTS["date"].max()
ODDS = {"1": 1.6, "2": 3.2, "3": 5.5, "4": 8.5}
HORSES = [f"PAPER KITE {letter}" for letter in "ABCD"]


def scroll(runners):
    columns = ["date", "venue", "race_no", "number", "horse", "win_odds", "position"]
    return json.dumps({"scroll": json.loads(runners[columns].to_json(orient="values"))})


@pytest.fixture
def off_time():
    return (datetime.now(UTC) + timedelta(minutes=20)).astimezone(ZoneInfo("Atlantic/Azores"))


@pytest.fixture
def atlantis(tmp_path, monkeypatch, off_time):
    """Make subprocesses run a copy of the source that has the circuit, and serve the circuit's sites."""
    copy = tmp_path / "source/gayau"
    for package in PACKAGES:
        shutil.copytree(package, copy / package.name)
    shutil.copytree(Path(__file__).with_name("atlantis"), copy / "data/circuits/atlantis")
    listing = copy / "data/rules/__init__.py"
    listing.write_text(re.sub(r"(?m)^(CIRCUITS = .*)\)$", r'\1, "atlantis")', listing.read_text()))

    replies = {
        "plato": zipped({"old.json": scroll(RESULTS[RESULTS["date"] < LAST_DAY])}),
        "results": scroll(RESULTS[RESULTS["date"] == LAST_DAY]),
        "card": json.dumps(
            {"scroll": [["2022-01-02", "PSD", 1, n, HORSES[n - 1], ODDS[str(n)], None] for n in range(1, 5)]}
        ),
        "meeting": json.dumps({"off": off_time.isoformat(timespec="minutes"), "horses": HORSES}),
        "odds": json.dumps(ODDS),
    }
    with invented.serving(lambda request: replies[request.path.split("/")[1]]) as url:
        monkeypatch.setenv("PYTHONPATH", str(copy.parent))
        monkeypatch.setenv("ATLANTIS_URL", url)
        monkeypatch.setenv("GAYAU_GITHUB_URL", url)
        yield


@pytest.fixture
def run(atlantis, gayau):
    return lambda *arguments: json.loads(gayau(*arguments, "--json").stdout)


def test_its_files_are_imported_and_backtested_and_its_live_odds_recorded_and_bet_on(
    run, started, tmp_path, off_time
):
    (tmp_path / "results.json").write_text(scroll(RESULTS))
    imported = run("data", "import", "results.json")
    assert (imported["circuit"], imported["read"]) == ("Atlantis", {"scrolls": 1})
    assert run("data", "info")["venues"] == {"POSEIDONIA": 24}

    favourite = "--model", "market", "--strategy", "top-pick"
    assert run("backtest", *favourite)["bets"] == 24

    recording = started("data", "record", off_time.date())
    assert any("Recording race 1" in line for line in recording.stderr)
    recording.send_signal(signal.SIGINT)
    recording.communicate(timeout=60)
    assert recording.returncode == 0
    assert run("data", "stores")["stores"][0]["recordings"]

    [bet] = run("predict", off_time.date(), "--live", *favourite)["bets"]
    assert (bet["venue"], bet["race_no"], bet["combination"]) == ("POSEIDONIA", 1, "1")

    watching = started("predict", off_time.date(), "--live", *favourite)
    assert any(HORSES[0] in line for line in watching.stdout)


def test_its_tables_take_a_date_order_and_its_spellings_apply_only_to_its_own_races(run, gayau, tmp_path):
    def stored(store):
        run("--store", store, "data", "export", store)
        races = pd.read_csv(tmp_path / store / "races.csv")
        return set(races[["date", "venue", "going"]].itertuples(index=False, name=None))

    races = invented.meetings(days=1).assign(date="04.01.2021", venue="ST", going="Good")
    races = races[["date", "venue", "race_no", "going", "number", "horse", "win_odds", "position"]]
    races.to_csv(tmp_path / "own.csv", index=False)
    headers = ["day", "ring", "heat", "underfoot", "cloth", "steed", "price", "came home"]
    races.to_csv(tmp_path / "tablet.csv", index=False, header=headers)

    assert "--date-order" in gayau("data", "import", "tablet.csv", status=2).stderr
    imports = {"tablet": ["tablet.csv"], "own": ["own.csv", "--rules", "atlantis"], "hk": ["own.csv"]}
    for store, arguments in imports.items():
        run("--store", store, "data", "import", *arguments, "--date-order", "dmy")
    assert stored("tablet") == stored("own") == {("2021-01-04", "SUNKEN TEMPLE", "FIRM")}
    assert stored("hk") == {("2021-01-04", "ST", "GOOD")}


def test_its_archive_is_downloaded_and_its_results_and_cards_fetched(run):
    assert run("data", "import", "atlantis")["added"]["races"] == 22
    assert run("data", "fetch")["added"]["races"] == 2
    assert len(run("predict", "2022-01-02", "--model", "market")["runners"]) == 4


@pytest.mark.slow
def test_loading_rules_imports_no_reader_and_loading_readers_no_slow_library():
    script = """
import sys
from gayau.data.rules import CIRCUITS, load_rules
[load_rules(name) for name in CIRCUITS]
assert not [name for name in sys.modules if name.startswith(("gayau.data.circuits", "gayau.data.importing"))]
from gayau.data.circuits.circuit import published_formats
published_formats()
assert not {"lxml", "httpx"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
