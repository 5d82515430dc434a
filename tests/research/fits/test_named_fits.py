import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gayau import api
from gayau.api import GayauError
from gayau.data.checks.scramble import ending_at
from gayau.research.fits.forecasts import Pipeline, load_forecasts

QUICK = {"members": 2, "epochs": 2}


def states():
    return api.fits().set_index("name")["state"].to_dict()


def test_other_settings_leave_the_default_alone(keep, simulated, fitted_home):
    usual = load_forecasts().probability
    other = api.fit(settings=QUICK | {"hidden": "8"}, jobs=1)
    assert other.name.startswith("ensemble-")
    assert np.array_equal(load_forecasts().probability, usual, equal_nan=True)
    assert load_forecasts(other.name).settings["settings"] == QUICK | {"hidden": 8}
    assert api.fit(settings={"hidden": 8} | QUICK).name == other.name

    listed = api.fits().set_index("name")
    assert listed.loc[other.name, "options"] == "--set epochs=2 --set hidden=8 --set members=2"
    assert listed.loc[other.name, "gain"] == pytest.approx(api.fit(other.name, odds="final").gain.value)
    assert listed.loc[other.name, "bytes"] > 10_000
    assert api.remove_fits(other.name) == [other.name]
    assert states() == {"ensemble": "current", "quick": "current"}
    with pytest.raises(GayauError, match="No model is called"):
        load_forecasts(other.name)


def test_a_default_spelt_out_is_the_default_and_a_second_name_trains_nothing(fitted_home):
    assert api.fit(settings={"half_life": "8"}).name == "ensemble"
    assert api.fit("quick", name="Copy").trained == 0
    assert api.fit(name="copy").name == "copy"
    assert load_forecasts("copy").settings == load_forecasts("quick").settings


def test_a_fit_that_fails_leaves_the_name_as_it_was(fitted_home):
    with pytest.raises(GayauError, match="only after the race"):
        api.fit(name="quick", columns=["position"])
    assert load_forecasts("quick").settings["settings"] == QUICK


@pytest.mark.parametrize("name", ["12", "mine.py", "../up", "", "a b", "form", "market"])
def test_names_that_would_be_misread_are_refused(keep, simulated, name):
    keep(simulated)
    with pytest.raises(GayauError, match=r"cannot be called|always means"):
        api.fit(name=name, seed=3)


def test_only_what_a_model_reads_makes_it_stale(keep, simulated, fitted_home, capsys):
    starters = simulated.starters
    keep(simulated.changed(starters=starters.assign(preoff_odds=np.nan, mine=1.0), odds=simulated.odds[:0]))
    assert states()["quick"] == "current"
    load_forecasts("quick")
    assert capsys.readouterr().err == ""
    keep(
        replace(simulated, starters=starters.assign(jockey=starters["jockey"].mask(starters.index == 9, "B")))
    )
    assert states()["quick"] == "stale"


def test_an_import_undone_needs_no_new_fit(keep, simulated, fitted_home, capsys):
    whole = load_forecasts("quick").probability
    keep(ending_at(simulated, 880))
    part = load_forecasts("quick").probability
    assert "stale" in capsys.readouterr().err
    assert np.allclose(part, whole[: len(part)], equal_nan=True)
    keep(simulated)
    assert np.array_equal(load_forecasts("quick").probability, whole, equal_nan=True)
    assert capsys.readouterr().err == ""


def test_a_resumed_walk_is_the_whole_walk(simulated, fitted_home):
    history, races = ending_at(simulated, 880), np.arange(875, 881)
    resumed, whole = (Pipeline.of("quick").on(history, races, afresh) for afresh in (False, True))
    assert np.array_equal(resumed.forecasts().probability, whole.forecasts().probability, equal_nan=True)
    assert len(resumed.outcome(resumed.models.fit).walk.stages) == 1

    again = Pipeline.of("quick").on(history, races)
    made = again.forecasts()
    pd.testing.assert_frame_equal(again.reasons(made), resumed.reasons(made))
    assert "jockey" in again.reasons(made)
    assert again.outcome(again.models.fit).walk is None


def test_a_fit_with_nothing_to_train_imports_no_torch(fitted_home):
    code = f"""
import sys
from gayau import api
assert len(api.fit().groups) > 5 and api.fit(name="quick", settings={QUICK}).trained == 0
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_store_that_cannot_be_written_to_still_answers(keep, simulated, fitted_home, monkeypatch):
    keep(ending_at(simulated, 880))
    api.fits()
    before = {path: path.stat().st_mtime_ns for path in fitted_home.rglob("*")}
    monkeypatch.setattr("os.access", lambda *_: False)
    assert load_forecasts("quick").races()[-1] == 880
    assert {path: path.stat().st_mtime_ns for path in fitted_home.rglob("*")} == before


def test_the_last_settings_of_0_1_0_become_a_named_fit(keep, simulated, home, capsys):
    keep(simulated)
    usual = {"seed": 0, "start": "2020-01-01", "settings": {}, "columns": [], "features": None}
    for model, settings in (("ensemble", usual | {"seed": 4, "settings": QUICK}), ("form", usual)):
        (home / "fits" / model / "preoff").mkdir(parents=True)
        (home / "fits" / model / "settings.json").write_text(json.dumps(settings))
    assert states() == {"ensemble-0.1.0": "stale"}
    assert "--model ensemble-0.1.0" in capsys.readouterr().err
    assert load_forecasts("ensemble-0.1.0").settings == {"seed": 4, "settings": QUICK}
