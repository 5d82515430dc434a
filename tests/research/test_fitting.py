from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from gayau import api
from gayau.data.history import History
from gayau.data.tables import Tables
from tests.errors import refused
from tests.research.forecasts import load_forecasts

LAGGED = """
def features(runners):
    return {"last_position": runners.groupby("horse_id")["position"].shift()}
"""


def before(history, race):
    day = history.races["date"][race]
    return History.of(Tables.of(**{name: frame[frame["date"] < day] for name, frame in history.tables()}))


def test_the_seed_alone_decides_the_forecasts(keep, simulated, quick_fit):
    keep(simulated)
    first = quick_fit().forecasts
    pd.testing.assert_frame_equal(quick_fit(refit=True, jobs=2).forecasts, first, check_exact=True)
    assert not quick_fit(seed=1).forecasts.equals(first)
    assert np.allclose(first.groupby(["date", "race_no"])["probability"].sum(), 1)


def test_a_cluster_gives_the_local_forecasts(keep, simulated, quick_fit, cluster):
    keep(simulated)
    remote = quick_fit(scheduler=cluster.scheduler_address).forecasts
    pd.testing.assert_frame_equal(remote, quick_fit(refit=True).forecasts, check_exact=True)


def test_a_new_meeting_trains_nothing_and_moves_no_forecast(keep, simulated, quick_fit):
    keep(before(simulated, 899))
    old = quick_fit()
    keep(simulated)
    new = quick_fit()
    assert (old.trained, new.trained) == (old.folds, 0)
    assert len(new.forecasts) > len(old.forecasts)
    assert np.allclose(new.forecasts["probability"][: len(old.forecasts)], old.forecasts["probability"])


def test_a_corrected_result_retrains_only_the_folds_after_it(keep, simulated, quick_fit):
    keep(simulated)
    quick_fit()
    starters, rows = simulated.starters.copy(), simulated.fields.rows(np.array([500]))
    starters.loc[rows, "position"] = np.roll(starters["position"][rows], 1)
    keep(replace(simulated, starters=starters))
    fit = quick_fit()
    assert 0 < fit.trained < fit.folds


def test_a_stale_fit_is_redone_with_its_own_settings_and_says_so(keep, simulated, quick_fit, capsys):
    keep(before(simulated, 899))
    quick_fit(seed=7)
    keep(simulated)
    loaded = load_forecasts("quick")
    assert "stale" in capsys.readouterr().err
    assert loaded.settings == {"seed": 7, "settings": {"members": 2, "epochs": 2}}
    assert loaded.races()[-1] == 899
    load_forecasts("quick")
    assert capsys.readouterr().err == ""


def test_the_first_day_to_report_on_changes_no_forecast(keep, simulated, quick_fit):
    keep(simulated)
    late = quick_fit(start=simulated.days[800].item())
    assert late.source.first == simulated.days[800]
    whole = quick_fit(refit=True).forecasts
    pd.testing.assert_frame_equal(whole.tail(len(late.forecasts)).reset_index(drop=True), late.forecasts)


def test_damaged_fits_are_made_again(keep, simulated, quick_fit, home):
    keep(simulated)
    quick_fit()
    whole = load_forecasts("quick").probability
    for path in [*home.glob("fits/*/*/*.parquet"), min(home.glob("fits/*/*/*.pt"))]:
        content = path.read_bytes()
        path.write_bytes(content[: len(content) // 2] + bytes(500) + content[len(content) // 2 + 500 :])
    assert np.array_equal(load_forecasts("quick").probability, whole, equal_nan=True)


def test_own_features_are_learnt_from_and_an_edit_makes_the_fit_stale(keep, simulated, quick_fit, tmp_path):
    keep(replace(simulated, starters=simulated.starters.assign(Age=simulated.starters["number"] % 3)))
    file = tmp_path / "mine.py"
    file.write_text(LAGGED)
    plain, own = quick_fit(), quick_fit(columns=["age"], features=file)
    assert len(own.groups) == len(plain.groups) + 1
    assert own.warnings == []
    first = load_forecasts("quick").probability
    file.write_text(LAGGED.replace("shift()", "shift(2)"))
    assert not np.array_equal(load_forecasts("quick").probability, first, equal_nan=True)


@pytest.mark.parametrize(
    ("source", "fact"),
    [
        (LAGGED.replace("shift()", "transform('mean')"), "'last_position'"),
        (LAGGED.replace("horse_id", "hoarse"), "line 3: KeyError"),
        ("def features(runners): return runners[['draw']].head()", "one row"),
        ("def features(runners): return runners[['horse']]", "'horse'"),
        ("x = 1", "features(runners)"),
    ],
)
def test_a_faulty_features_file_is_refused(keep, simulated, quick_fit, tmp_path, source, fact):
    keep(simulated)
    (tmp_path / "mine.py").write_text(source)
    with refused("user_code", fact):
        quick_fit(features=tmp_path / "mine.py")


@pytest.mark.parametrize(
    ("options", "kind", "fact"),
    [
        ({"model": "ensamble"}, "unknown_name", "'ensemble'"),
        ({"model": "market"}, "invalid_argument", "--model market"),
        ({"columns": ["Position"]}, "invalid_argument", "osition"),
        ({"columns": ["drew"]}, "unknown_name", "'draw'"),
        ({"model": "dh-v1", "columns": ["draw"]}, "conflicting_arguments", "dh-v1"),
        ({"start": date(2090, 1, 1)}, "no_data", "2090-01-01"),
        ({"start": "1/2/2020"}, "invalid_argument", "1/2/2020"),
        ({"accelerator": "abacus"}, "invalid_argument", "abacus"),
        ({"jobs": 0}, "invalid_argument", "--jobs"),
    ],
)
def test_mistakes_are_named(keep, simulated, quick_fit, options, kind, fact):
    keep(simulated)
    with refused(kind, fact):
        quick_fit(**options)


def test_too_short_a_history_says_what_is_needed(keep, simulated):
    keep(before(simulated, 100))
    with refused("no_data", "ensemble", "300"):
        api.fit()


def test_the_command_is_quiet_and_leaves_the_folder_clean(keep, simulated, gayau, tmp_path):
    keep(simulated)
    done = gayau("fit", "--name", "quick", "--set", "members=2", "--set", "epochs=1", "--jobs", "1")
    assert done.stderr == "Fitting quick...\n"
    assert "SIMULATED" in done.stdout.splitlines()[0]
    assert "Gain over the market" in done.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["home"]
