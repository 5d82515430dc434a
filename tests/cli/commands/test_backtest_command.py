import json
from dataclasses import replace

import pandas as pd
import pytest

FAVOURITE = ("backtest", "--strategy", "top-pick", "--model", "market")


def test_every_option_reaches_the_run_and_json_is_all_that_is_printed(simulated, keep, gayau, tmp_path):
    keep(simulated)
    (tmp_path / "tote.toml").write_text("[pools.win]\nsize = 5e6\n")
    options = (
        "--from 2022-10-01 --to 2023-01-31 --pool win --pool place --set stake=20 --bankroll 9000 "
        "--odds final --rebate --rules tote.toml --late-money 0.03 --by venue "
        "--export bets.csv --html run.html --json"
    )
    done = gayau(*FAVOURITE, *options.split())
    figures, ledger = json.loads(done.stdout), pd.read_csv(tmp_path / "bets.csv")
    run = {key: figures["run"][key] for key in ("pools", "stake", "bankroll", "odds", "rebate", "rules")}
    assert list(run.values()) == [["win", "place"], 20, 9000, "final", True, "tote.toml"]
    assert (figures["late_money"], list(figures["by"])) == (0.03, ["venue"])
    assert ledger["date"].between("2022-10-01", "2023-01-31").all()
    assert figures["bets"] == len(ledger)
    assert figures["profit"] == pytest.approx((ledger["payout"] - ledger["stake"]).sum())
    assert "bets.csv" in done.stderr
    assert f"gayau {' '.join(FAVOURITE)} {options}" in (tmp_path / "run.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("destination", [("--export", "bets.txt"), ("--html", "page.pdf")])
def test_a_bad_destination_is_refused_before_any_work(gayau, home, destination):
    assert destination[1] in gayau("backtest", "--strategy", "ev", *destination, status=2).stderr
    assert not home.exists()


def test_a_report_through_a_pipe_has_no_escapes_and_waits_for_no_heavy_library(simulated, keep, gayau):
    keep(simulated)
    done = gayau(*FAVOURITE, "--stake", "10", PYTHONPROFILEIMPORTTIME="1", FORCE_COLOR="")
    assert "stake=10" in done.stdout
    assert "\x1b" not in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert imported & {"pandas", "torch", "scipy", "plotly", "jinja2"} == {"pandas"}


def test_an_export_never_replaces_the_file_that_is_read(gayau, tmp_path):
    (tmp_path / "mine.csv").write_text("mine")
    arguments = "--strategy", "ev", "--forecasts", "mine.csv", "--export", tmp_path / "mine.csv"
    assert "will not write over" in gayau("backtest", *arguments, status=2).stderr
    assert (tmp_path / "mine.csv").read_text() == "mine"


def test_a_name_that_the_terminal_cannot_spell_stops_nothing(simulated, keep, gayau):
    keep(replace(simulated, starters=simulated.starters.assign(jockey="潘頓")))
    assert "??" in gayau(*FAVOURITE, "--by", "jockey", PYTHONIOENCODING="cp1252").stdout
