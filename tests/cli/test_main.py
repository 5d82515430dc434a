import os
import re
import signal
import time

import pytest
import typer
from typer.testing import CliRunner

from gayau.cli.main import app


def paths(command, path=()):
    yield path
    for name, child in getattr(command, "commands", {}).items():
        yield from paths(child, (*path, name))


def imported(done):
    return set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))


@pytest.mark.parametrize("path", list(paths(typer.main.get_command(app))), ids=" ".join)
def test_every_help_has_an_example(path):
    assert re.search(r"Examples?:\n +gayau ", CliRunner().invoke(app, [*path, "--help"]).output)


def test_help_imports_nothing_heavy(gayau):
    modules = imported(gayau("--help", PYTHONPROFILEIMPORTTIME="1"))
    assert "typer" in modules
    assert not modules & {"pandas", "numpy", "torch", "rich"}


def test_a_repeat_backtest_imports_neither_torch_nor_scipy(gayau, keep, simulated):
    from gayau import api

    keep(simulated)
    api.fit(settings={"members": 2, "epochs": 1}, name="quick")
    modules = imported(gayau("backtest", "--strategy", "ev", "--model", "quick", PYTHONPROFILEIMPORTTIME="1"))
    assert "pandas" in modules
    assert not modules & {"torch", "lightning", "scipy", "plotly"}


def test_version_and_completion(gayau):
    assert re.fullmatch(r"gayau \d+\.\d+\.\d+\n", gayau("--version").stdout)
    completed = gayau(_GAYAU_COMPLETE="complete_bash", COMP_WORDS="gayau back", COMP_CWORD="1")
    assert completed.stdout.split() == ["backtest"]


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        (["backtset"], "'backtest'"),
        (["backtest", "--stratgy", "ev"], "--strategy"),
        (["backtest", "--strategy", "kely"], "'kelly'"),
        (["evaluate", "--model", "from"], "'form'"),
        (["evaluate", "--odds", "late"], "preoff"),
        (["fit", "--set", "epochs"], "KEY=VALUE"),
    ],
)
def test_a_mistake_exits_2_with_the_cure_in_two_lines(gayau, arguments, cure):
    done = gayau(*arguments, status=2)
    assert cure in done.stderr
    assert len(done.stderr.splitlines()) <= 2
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("jobs", "wait"), [(2, 0.3), (2, 4), (1, 8)], ids=["starting", "workers", "training"]
)
def test_ctrl_c_stops_a_fit_cleanly(started, keep, simulated, jobs, wait):
    keep(simulated)
    fit = started("fit", "--set", "epochs=10000", "--jobs", jobs)
    assert fit.stderr.readline().startswith("Fitting")
    time.sleep(wait)
    os.killpg(fit.pid, signal.SIGINT)
    # The pipe closes only when every worker has gone too.
    assert fit.communicate(timeout=60)[1] == ""
    assert fit.returncode == 130


@pytest.mark.parametrize("option", ["--strategy", "--model", "--forecasts", "--stake"])
def test_an_option_of_one_value_is_not_taken_twice(gayau, option):
    refusal = gayau("backtest", "--strategy", "ev", option, "10", option, "20", status=2).stderr
    assert "given twice" in refusal
