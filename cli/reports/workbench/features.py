"""The report of `features`, group by group."""

import pandas as pd

from gayau.api.fitting import RESULT_PREFIX
from gayau.cli.reports.figures import count, percent
from gayau.cli.reports.terminal import console, labelled, print_json, table, title
from gayau.support.messages import plural


def show(features: pd.DataFrame, named: bool) -> None:
    first, last = (day.date() for day in features["date"].iloc[[0, -1]])
    title(f"{plural(len(features.attrs['groups']), 'feature')} of {plural(len(features), 'runner')}")
    console.print(f"{first} to {last}.\n")
    groups = _groups(features)
    if named:
        console.print(labelled((group, ", ".join(names)) for group, names in groups.items()))
    else:
        known = features.count() / len(features)
        rows = [(group, count(len(names)), percent(known[names].mean())) for group, names in groups.items()]
        console.print(table(["group", "features", "known"], rows))
    console.print(f"\nKnown only after the off, so never an input: {', '.join(_results(features))}.")


def show_json(features: pd.DataFrame) -> None:
    print_json({"runners": len(features), "groups": _groups(features), "results": _results(features)})


def _groups(features: pd.DataFrame) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name, group in features.attrs["groups"].items():
        groups.setdefault(group, []).append(name)
    return groups


def _results(features: pd.DataFrame) -> list[str]:
    return [name for name in features.columns if name.startswith(RESULT_PREFIX)]
