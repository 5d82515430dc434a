"""The report of `features`, group by group."""

from typing import Any

import pandas as pd
from rich.table import Table

from gayau.api.fitting import RESULT_PREFIX
from gayau.cli.reports.figures import count, percent
from gayau.cli.reports.report import Facts, Report, Section
from gayau.cli.reports.terminal import table
from gayau.support.messages import plural


def figures(features: pd.DataFrame) -> dict[str, Any]:
    return {"runners": len(features), "groups": _groups(features), "results": _results(features)}


def report(features: pd.DataFrame, named: bool) -> Report:
    """Describe each group by its features' names if `named`, and otherwise by how often they are known."""
    groups = _groups(features)
    if named:
        block: Facts | Table = Facts([(group, ", ".join(names)) for group, names in groups.items()])
    else:
        known = features.count() / len(features)
        rows = [(group, count(len(names)), percent(known[names].mean())) for group, names in groups.items()]
        block = table(["group", "features", "known"], rows)
    first, last = (day.date() for day in features["date"].iloc[[0, -1]])
    return Report(
        title=f"{plural(len(features.attrs['groups']), 'feature')} of {plural(len(features), 'runner')}",
        setup=[f"{first} to {last}."],
        sections=[Section("Groups", "", [block])],
        sentences=[f"Known only after the off, so never an input: {', '.join(_results(features))}."],
    )


def _groups(features: pd.DataFrame) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name, group in features.attrs["groups"].items():
        groups.setdefault(group, []).append(name)
    return groups


def _results(features: pd.DataFrame) -> list[str]:
    return [name for name in features.columns if name.startswith(RESULT_PREFIX)]
