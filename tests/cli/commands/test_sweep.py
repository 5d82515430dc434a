import json

import pandas as pd
import pytest

SWEEP = ("sweep", "--strategy", "ev", "--model", "market", "--jobs", 1)


@pytest.fixture(autouse=True)
def history(keep, simulated):
    return keep(simulated)


def test_json_has_the_walks_verdict_and_the_export_has_every_cell(gayau, tmp_path):
    report = json.loads(
        gayau(*SWEEP, "--grid", "threshold=-0.2,-0.15,9", "--json", "--export", "c.csv").stdout
    )
    assert report["verdict"] in ("loss", "unproven")
    assert report["profit"] == sum(step["profit"] for step in report["walk"])
    assert report["cells"][2]["roi"] is None
    assert pd.read_csv(tmp_path / "c.csv")["profit"].tolist() == [cell["profit"] for cell in report["cells"]]


@pytest.mark.parametrize(
    ("grids", "overview"),
    [
        (["threshold=-0.2,9"], "Each cell"),
        (["threshold=-0.2:-0.12:0.02", "max_odds=3,6,inf"], "with threshold across"),
        (
            ["max_odds=2:31:1", "threshold=-0.2", "staking=fixed-return", "pool=win+quinella_place"],
            "most profitable",
        ),
    ],
)
def test_the_report_fits_eighty_columns_and_ends_with_the_verdict(gayau, grids, overview):
    report = gayau(*SWEEP, *(f"--grid={grid}" for grid in grids)).stdout
    assert "SIMULATED" in report.splitlines()[0]
    assert overview in report
    assert max(map(len, report.splitlines())) <= 80
    assert "…" not in report
    assert "Verdict: " in report.split("\n\n")[-1]


def test_a_sweep_with_no_bets_says_so(gayau):
    assert "No cell made a bet" in gayau(*SWEEP, "--grid", "threshold=8,9").stdout


def test_a_repeated_key_is_refused_rather_than_overwritten(gayau):
    assert "twice" in gayau(*SWEEP, "--grid", "threshold=0", "--grid", "threshold=1", status=2).stderr
