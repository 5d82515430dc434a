import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gayau import api
from gayau.data.checks.scramble import ending_at
from gayau.research.pipeline import Pipeline
from gayau.research.stored_races import open_races
from tests.errors import refused
from tests.research.forecasts import load_forecasts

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
    with refused("unknown_name", other.name):
        load_forecasts(other.name)


def test_a_default_spelt_out_is_the_default_and_a_second_name_trains_nothing(fitted_home):
    assert api.fit(settings={"half_life": "8"}).name == "ensemble"
    assert api.fit("quick", name="Copy").trained == 0
    assert api.fit(name="copy").name == "copy"
    assert load_forecasts("copy").settings == load_forecasts("quick").settings


def test_a_fit_that_fails_leaves_the_name_as_it_was(fitted_home):
    with refused("invalid_argument", "position"):
        api.fit(name="quick", columns=["position"])
    assert load_forecasts("quick").settings["settings"] == QUICK


@pytest.mark.parametrize("name", ["12", "mine.py", "../up", "", "a b", "form", "market"])
def test_names_that_would_be_misread_are_refused(keep, simulated, name):
    keep(simulated)
    with refused("invalid_argument", f"'{name}'"):
        api.fit(name=name, seed=3)


def test_only_what_a_model_reads_makes_it_stale(keep, simulated, fitted_home, capsys):
    starters = simulated.starters
    changed = replace(simulated, starters=starters.assign(mine=1.0), odds=simulated.odds[:0])
    keep(changed.with_rules(simulated.rules))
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
    stored = Pipeline.of(open_races(), "quick")
    resumed, whole = stored.for_card(history, races, "card"), stored.for_audit(history, 880)
    assert np.array_equal(resumed.forecasts().probability, whole.forecasts().probability, equal_nan=True)
    assert len(resumed.fits.load(stored.source.fit).walk.stages) == 1

    again = stored.for_card(history, races, "card")
    made = again.forecasts()
    pd.testing.assert_frame_equal(again.feature_effects(made), resumed.feature_effects(made))
    assert "jockey" in again.feature_effects(made)
    assert again.fits.load(stored.source.fit).walk is None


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
