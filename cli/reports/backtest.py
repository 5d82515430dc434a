"""A backtest on one screen, ending with its verdict."""

import math

import pandas as pd
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from gayau.api.backtesting import Backtest
from gayau.cli.reports import backtest_parts as parts
from gayau.cli.reports.figures import count
from gayau.cli.reports.sketch import Sketch
from gayau.cli.reports.terminal import console, describe, print_json, table, title, warn

_FEW_SEASONS = 8
_SEASON_WIDTH = 40
_VERDICT_STYLES = {"profit": "bold green", "loss": "bold red", "unproven": "bold yellow"}


def show(result: Backtest) -> None:
    title(parts.heading(result))
    describe(result.source)
    console.print(*parts.setup(result), sep="\n")
    for block in _blocks(result):
        console.line()
        console.print(block)
    console.line()
    warn(result.warnings)
    word = result.summary.verdict.word
    console.print(
        Text.assemble((f"Verdict: {word}. ", _VERDICT_STYLES[word]), (parts.sentence(result), "bold"))
    )


def show_json(result: Backtest) -> None:
    print_json(result.figures())


def _blocks(result: Backtest) -> list[RenderableType]:
    blocks: list[RenderableType] = [parts.totals(result)]
    if not result.no_bets:
        name = "bankroll" if result.run.bankroll else "running profit"
        blocks.append(Sketch(name, *parts.running(result, result.summary.curve)))
        asked = {groups.columns[0]: groups for groups in result.breakdowns.values()}
        if "season" not in asked:
            blocks.append(_seasons(result.seasons))
        blocks += map(parts.breakdown, asked.values())
    if len(result.pools) > 1:
        blocks.append(parts.pools(result))
    notes = Table.grid(padding=(0, 1))
    notes.add_column(style="dim", no_wrap=True)
    notes.add_column(overflow="fold")
    for note in parts.notes(result):
        notes.add_row(*note)
    return [*blocks, notes]


def _seasons(seasons: pd.DataFrame) -> Table:
    """Many seasons stand side by side, with fewer figures."""
    if len(seasons) <= _FEW_SEASONS:
        return parts.breakdown(seasons)
    rows = [
        (row.season, count(row.bets), parts.gain(round(row.profit)), parts.roi(row.roi))
        for row in seasons.itertuples()
    ]
    depth = math.ceil(len(rows) / min(max(console.width // _SEASON_WIDTH, 1), 3))
    headings = ["season", "bets", "profit", "ROI"]
    abreast = Table.grid(padding=(0, 4))
    abreast.add_row(*(table(headings, rows[at : at + depth]) for at in range(0, len(rows), depth)))
    return abreast
