"""Drawing reports in the terminal. Markup is off, so a horse named `[red]` stays text."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, is_dataclass
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from gayau.cli.reports.report import Facts, Report, Section

_SHORT_HEADING = 14
"""A longer heading may wrap."""
_VERDICT_STYLES = {"profit": "bold green", "loss": "bold red", "unproven": "bold yellow"}

console = Console(markup=False, highlight=False, emoji=False)


def show(output: Report | str | Mapping[str, Any]) -> None:
    """Print a command's output, which is a report, a short notice, or a mapping to be written as JSON."""
    if isinstance(output, Report):
        _show_report(output)
    elif isinstance(output, str):
        console.print(output, soft_wrap=True)
    else:
        print(json.dumps(_json_value(output), indent=2, default=str, allow_nan=False))


def _show_report(report: Report) -> None:
    """Print a report, ending with its answers, warnings and conclusion so that they stay on screen."""
    title(report.title)
    if report.command:
        console.print(report.command, soft_wrap=True)
    for line in report.setup:
        console.print(line)

    blocks = [block for section in report.sections for block in _printed_blocks(section)]
    if report.answers:
        answers = (
            (question, Text.assemble((short, f"bold {colour}"), " ", reasons))
            for question, short, colour, reasons in report.answers
        )
        blocks.append(_labelled(answers, style="bold"))
    for block in blocks:
        console.line()
        console.print(block)

    if report.warnings or report.sentences:
        console.line()
    warn(report.warnings)
    label = Text(f"Verdict: {report.word}. ", _VERDICT_STYLES[report.word]) if report.word else ""
    for sentence in report.sentences:
        console.print(Text.assemble(label, (sentence, "bold")))


def _printed_blocks(section: Section) -> list[RenderableType]:
    """Return what the terminal shows of a section, with its note directly under the last block."""
    if section.compact is not None:
        return [section.compact]
    blocks: list[RenderableType] = []
    for block in section.blocks:
        if isinstance(block, Facts):
            blocks.append(_labelled(block.lines))
        elif isinstance(block, Table):
            blocks.append(block)
    if section.headed:
        return [Group(Text(section.title, "bold"), section.note, *blocks)]
    if blocks and section.note:
        blocks[-1] = Group(blocks[-1], Text(section.note, "dim"))
    return blocks


def title(text: str) -> None:
    console.print(Text(text, style="bold"))


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        console.print(Text(f"Warning: {warning}", style="bold yellow"))


def table(headings: Sequence[str], rows: Iterable[Sequence[RenderableType]], left: int = 1) -> Table:
    """Return a plain table whose first `left` columns are words and whose others are figures."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    grid.title_justify = "left"
    for index, heading in enumerate(headings):
        if index < left:
            grid.add_column(heading, overflow="fold")
        else:
            # Where the table is too wide, words and long headings give way before a figure is split.
            grid.add_column(heading, justify="right", no_wrap=len(heading) <= _SHORT_HEADING)
    for row in rows:
        grid.add_row(*row)
    return grid


def _labelled(lines: Iterable[tuple[str | Text, str | Text]], style: str = "dim") -> Table:
    """Return lines of text, each beside its label."""
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style=style, no_wrap=True)
    grid.add_column(overflow="fold")
    for line in lines:
        grid.add_row(*line)
    return grid


def _json_value(value: Any) -> Any:
    """Convert a value to what strict JSON holds. A frame becomes its rows, and a missing figure null."""
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    elif is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    elif hasattr(value, "tolist"):
        value = value.tolist()

    if isinstance(value, Mapping):
        return {str(key): _json_value(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_json_value(entry) for entry in value]
    if value is pd.NA or value is pd.NaT or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return value
