"""Drawing reports in the terminal. Markup is off, so a horse named `[red]` stays text."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console, Group, JustifyMethod, RenderableType
from rich.table import Table
from rich.text import Text

from gayau.cli.reports.report import Facts, Report, Section
from gayau.support.messages import plural

if TYPE_CHECKING:
    from gayau.api.backtesting import Run
    from gayau.api.evaluating import Evaluation
    from gayau.api.vocabulary import Source

_SHORT_HEADING = 14
"""A longer heading may wrap."""
_VERDICT_STYLES = {"profit": "bold green", "loss": "bold red", "unproven": "bold yellow"}

console = Console(markup=False, highlight=False, emoji=False)


def show_report(report: Report) -> None:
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
        blocks.append(labelled(answers, style="bold"))
    for block in blocks:
        console.line()
        console.print(block)

    console.line()
    warn(report.warnings)
    label = Text(f"Verdict: {report.word}. ", _VERDICT_STYLES[report.word]) if report.word else ""
    for sentence in report.sentences:
        console.print(Text.assemble(label, (sentence, "bold")))


def _printed_blocks(section: Section) -> list[RenderableType]:
    """Return what the terminal shows of a section, with its note directly under the last block."""
    if section.compact is not None:
        return [section.compact]
    blocks: list[RenderableType] = [
        labelled(block.lines) if isinstance(block, Facts) else block
        for block in section.blocks
        if isinstance(block, Facts | Table)
    ]
    if blocks and section.note:
        blocks[-1] = Group(blocks[-1], Text(section.note, "dim"))
    return blocks


def title(text: str) -> None:
    console.print(Text(text, style="bold"))


def period(source: "Source") -> str:
    """Describe the period and its races, and any that were left out."""
    left_out = f" Left out: {source.omissions}." if source.omissions else ""
    circuit = "" if source.simulated else f"{source.circuit}: "
    return f"{circuit}{plural(source.races, 'race')}, {source.first} to {source.last}.{left_out}"


def data_of(source: "Source") -> str:
    """Describe the races for a page's last section, marking simulated ones."""
    return f"{source.label}: {period(source)}" if source.simulated else period(source)


def describe(source: "Source") -> None:
    console.print(period(source))


def basis(run: "Run | Evaluation", source: "Source", verb: str = "Bets chosen") -> list[str]:
    """Describe which races were run, and which odds could be seen in them."""
    kinds = {
        "a board (odds read before the off)": run.preoff_races - run.card_races,
        "the card alone (no odds)": run.card_races,
        "the final odds (hindsight)": source.races - run.preoff_races,
    }
    seen = [
        f"{kind} in {'every race' if races == source.races else plural(races, 'race')}"
        for kind, races in sorted(kinds.items(), key=lambda each: -each[1])
        if races
    ]
    options = f"--odds {run.odds}" + (f" --at {run.at}" if run.at else "")
    only = [f"Only races with {' and '.join(run.where)}."] if run.where else []
    return [*only, f"{verb} on {', and on '.join(seen)}: {options}."]


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        console.print(Text(f"Warning: {warning}", style="bold yellow"))


def table(headings: Sequence[str], rows: Iterable[Sequence[RenderableType]], left: int = 1) -> Table:
    """Return a plain table whose first `left` columns are words and whose others are figures."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, heading in enumerate(headings):
        if index < left:
            grid.add_column(heading, overflow="fold")
        else:
            # Where the table is too wide, words and long headings give way before a figure is split.
            grid.add_column(heading, justify="right", no_wrap=len(heading) <= _SHORT_HEADING)
    for row in rows:
        grid.add_row(*row)
    return grid


def labelled(
    notes: Iterable[tuple[str | Text, str | Text]], justify: JustifyMethod = "left", style: str = "dim"
) -> Table:
    """Return lines of text, each beside its label."""
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style=style, justify=justify, no_wrap=True)
    grid.add_column(overflow="fold")
    for note in notes:
        grid.add_row(*note)
    return grid


def print_json(result: dict[str, Any]) -> None:
    """Print strict JSON, with null for a figure that does not exist."""
    print(json.dumps(_json_value(result), indent=2, default=str, allow_nan=False))


def _json_value(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _json_value(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_json_value(entry) for entry in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
