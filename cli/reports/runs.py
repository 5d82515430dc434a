"""The reports of `runs`: the log as a list, and one logged run."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from gayau.api.tracking import LoggedRun
from gayau.cli.reports import betting
from gayau.cli.reports.figures import Money, count, is_set, key_values, roi_cell
from gayau.cli.reports.report import Report, Section
from gayau.cli.reports.sweep import walk_section
from gayau.cli.reports.terminal import table
from gayau.support.messages import plural

_LISTED = 20


def listing(runs: pd.DataFrame, last: int | None) -> Report | str:
    if runs.empty:
        return "No run has been logged yet. Every backtest and sweep is."
    shown = runs.tail(last or _LISTED)
    rows = [
        (
            str(run.id),
            run.when[:16].replace("T", "\n"),
            f"{run.command.removeprefix('gayau ')}\n{run.first} to {run.last}",
            count(run.bets),
            roi_cell(run.roi),
            run.verdict + ("\nhindsight" if run.hindsight else ""),
        )
        for run in shown.itertuples()
    ]
    grid = table(["run", "when", "command", "bets", "ROI", "verdict"], rows, left=3)
    earlier = len(runs) - len(shown)
    note = f"--last {len(runs)} lists the {plural(earlier, 'run')} before these too." if earlier else ""
    title = f"Runs on {' and '.join(shown['data'].unique())}"
    return Report(title=title, sections=[Section("Runs", note, [grid])])


def report(run: LoggedRun) -> Report:
    """Describe a logged run from its JSON, with the sections that a backtest or a sweep would have."""
    figures, source = run.figures, run.figures["source"]
    money, is_sweep = Money(source["currency"]), "walk" in figures
    sections = [betting.totals_section({"walk forward" if is_sweep else "strategy": figures}, money)]
    if is_sweep:
        sections.append(walk_section(figures["step"], figures["walk"], money))
    elif figures["seasons"]:
        seasons = pd.DataFrame(figures["seasons"]).fillna(math.nan)
        sections.append(betting.seasons_section(seasons, money))
    notes = {
        "Won": f"{count(figures['winners'])} of the bets.",
        "Run with": key_values(dict(_flattened(figures["run"]))),
        "Tried": figures["tried"]["sentence"],
    }
    sections.append(betting.notes_section(notes.items()))
    return Report(
        title=f"Run {run.id}, of {run.when[:16].replace('T', ' ')}, on {run.data}",
        command=run.command,
        setup=[f"{plural(source['races'], 'race')}, {source['first']} to {source['last']}."],
        sections=sections,
        warnings=figures["warnings"],
        sentences=[figures["no_bets"] or figures["sentence"]],
        word=figures["verdict"],
    )


def _flattened(values: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield the settings that were set, with those of nested mappings."""
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _flattened(value)
        elif value and not name.endswith("_races") and is_set(value):
            yield name, ",".join(map(str, value)) if isinstance(value, list) else value
