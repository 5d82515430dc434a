import pandas as pd
import pytest

from gayau import api
from gayau.data.simulation import simulate
from gayau.data.store import Store
from tests.data.invented import assert_same_tables, dividends, import_frames, meetings
from tests.errors import refused

pytestmark = pytest.mark.slow


def test_an_export_imports_to_identical_tables(tmp_path, monkeypatch):
    runners = meetings().drop(columns="horse_id").assign(note="=A1", speed=1 / 3, gear="--")
    runners.loc[0, "horse"] = "=1+1"
    import_frames(
        tmp_path, runners, dividends(runners), dividends(runners).rename(columns={"dividend": "odds"})[:3]
    )
    before = api.tables()
    assert [path.name for path in api.export(tmp_path / "out")] == [f"{name}.csv" for name, _ in before][:4]
    monkeypatch.setenv("GAYAU_HOME", str(tmp_path / "other"))
    api.import_data(tmp_path / "out")
    assert_same_tables(api.tables(), before)
    assert "=1+1" in before.runners["horse"].tolist()


def test_simulated_files_leave_the_store_alone_and_import_whole(tmp_path, home):
    api.simulate(tmp_path / "sim", races=60, edge=0, seed=3)
    assert Store(home).manifest() is None
    imported = api.import_data(tmp_path / "sim")
    assert (imported.check.info.simulated, imported.remarks) == (True, [])
    made = simulate(races=60, edge=0, seed=3)
    pd.testing.assert_frame_equal(api.tables().runners, made.runners, check_exact=True)
    assert len(api.tables().dividends) == len(made.dividends)


def test_simulated_races_are_never_mixed_with_real_ones_or_with_each_other(tmp_path):
    for seed, races in ((1, 60), (2, 40)):
        api.simulate(tmp_path / "sim", races=races, seed=seed)
        assert api.import_data(tmp_path / "sim").check.info.races == races
    info = import_frames(tmp_path, meetings()).check.info
    assert (info.simulated, info.races) == (False, 6)
    with refused("inconsistent_data", "--store"):
        api.import_data(tmp_path / "sim")


def test_a_simulation_is_not_written_over_real_tables(tmp_path):
    meetings().to_csv(tmp_path / "runners.csv")
    with refused("storage", "runners.csv"):
        api.simulate(tmp_path, races=20)


def test_an_export_replaces_an_earlier_one_but_no_other_data(tmp_path, monkeypatch):
    runners = meetings()
    first = runners["date"] == runners["date"].min()
    import_frames(tmp_path, runners[first])
    api.export(tmp_path / "backup")
    import_frames(tmp_path, runners)
    assert api.export(tmp_path / "backup")[tmp_path / "backup/runners.csv"] == len(runners)

    kept = {path: path.read_bytes() for path in (tmp_path / "backup").iterdir()}
    monkeypatch.setenv("GAYAU_HOME", str(tmp_path / "other"))
    import_frames(tmp_path, runners[first])
    with refused("storage", "races.csv"):
        api.export(tmp_path / "backup")
    assert {path: path.read_bytes() for path in kept} == kept
