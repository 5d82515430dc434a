"""The log of runs, and one run again."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from gayau.cli.reports import backtest_parts as parts
from gayau.cli.reports.figures import Money, count, percent
from gayau.cli.reports.terminal import console, labelled, print_json, table, title, warn
from gayau.research.runs.listing import LoggedRun
from gayau.support.words import counted

_LISTED = 20


def show_list(runs: pd.DataFrame, last: int | None) -> None:
    if runs.empty:
        console.print("No run has been logged yet. Every backtest and sweep is.")
        return
    shown = runs.tail(last or _LISTED)
    rows = [
        (
            str(run.id),
            run.when[:16].replace("T", "\n"),
            f"{run.command.removeprefix('gayau ')}\n{run.first} to {run.last}",
            count(run.bets),
            parts.roi(run.roi),
            run.verdict + ("\nhindsight" if run.hindsight else ""),
        )
        for run in shown.itertuples()
    ]
    title(f"Runs on {' and '.join(shown['data'].unique())}")
    console.print(table(["run", "when", "command", "bets", "ROI", "verdict"], rows, left=3))
    if earlier := len(runs) - len(shown):
        console.print(f"--last {len(runs)} lists the {counted(earlier, 'run')} before these too.")


def show_list_json(runs: pd.DataFrame, last: int | None) -> None:
    print_json({"runs": runs.tail(last or len(runs)).rename(columns={"id": "run_id"}).to_dict("records")})


def show(run: LoggedRun) -> None:
    figures, source = run.figures, run.figures["source"]
    title(f"Run {run.id}, of {run.when[:16].replace('T', ' ')}, on {run.data}")
    console.print(run.command, soft_wrap=True)
    console.print(f"{counted(source['races'], 'race')}, {source['first']} to {source['last']}.\n")
    money = Money(source["currency"])
    sums = [money(figures[name], signed=name == "profit") for name in ("staked", "profit", "max_drawdown")]
    interval = " to ".join(percent(figures[end], signed=True) for end in ("roi_low", "roi_high"))
    row: list[Any] = [
        count(figures["bets"]),
        count(figures["winners"]),
        *sums,
        parts.roi(figures["roi"]),
        interval,
    ]
    console.print(
        table(["bets", "won", "staked", "profit", "worst fall", "ROI", "95% interval"], [row], left=0)
    )
    for steps, name in (("seasons", "season"), ("walk", "step")):
        rows = [
            (each[name], count(each["bets"]), parts.gain(each["profit"], money), parts.roi(each["roi"]))
            for each in figures.get(steps, ())
        ]
        if rows:
            console.print("", table([figures.get("step", name), "bets", "profit", "ROI"], rows))
    setup = parts.listed(dict(_flat(figures["run"])))
    console.print("", labelled([("Run with", setup), ("Tried", figures["tried"]["sentence"])]), "")
    warn(figures["warnings"])
    console.print(parts.verdict(figures["verdict"], figures["no_bets"] or figures["sentence"]))


def show_json(run: LoggedRun) -> None:
    print_json(run.figures | {"command": run.command, "when": run.when})


def _flat(values: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value)
        elif value and not name.endswith("_races") and parts.is_set(value):
            yield name, ",".join(map(str, value)) if isinstance(value, list) else value
