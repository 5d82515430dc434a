"""A sweep: its cells in hindsight, then the walk forward, whose verdict ends the report."""

import math
import shlex
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from gayau.cli.reports import backtest_parts as parts
from gayau.cli.reports.answers import Answer, answers
from gayau.cli.reports.figures import Money, count, percent
from gayau.cli.reports.terminal import (
    basis,
    console,
    describe,
    labelled,
    print_json,
    show_blocks,
    table,
    title,
    warn,
)
from gayau.research.sweeps.result import Sweep
from gayau.support.words import counted

_LISTED = 12
_MOST_HEAT_ROWS = 25
_HEAT = ((0.1, "black on green"), (0, "green"), (-0.1, "red"), (-math.inf, "white on red"))


def show(result: Sweep) -> None:
    title(heading(result))
    describe(result.source)
    console.print(*setup(result), sep="\n")
    blocks: list[RenderableType] = [_overview(result)]
    if not result.no_bets:
        blocks += [walk(result), *parts.breakdowns(result.breakdowns.values(), Money(result.source.currency))]
    if result.best:
        blocks += [totals(result), labelled(notes(result))]
    show_blocks([*blocks, labelled((each.note for each in asked(result)), style="bold")])
    warn(result.warnings)
    console.print(parts.verdict(result.summary.verdict.word, sentence(result)))


def show_json(result: Sweep) -> None:
    print_json(result.figures())


def heading(result: Sweep) -> str:
    return f"Sweep of {result.strategy} on {result.source.label}"


def setup(result: Sweep) -> list[str]:
    shape = " by ".join(f"{key} ({len(values):,})" for key, values in result.grid.items())
    choices = [f"{counted(len(result.tries), 'cell')}, one for each choice of {shape}"]
    fixed = {key: value for key, value in result.fixed.items() if parts.is_set(value)}
    if result.bankroll:
        fixed["bankroll"] = Money(result.source.currency)(result.bankroll)
    choices += [f"Fixed: {parts.listed(fixed)}"] * bool(fixed) + parts.charges(
        result.flexi, result.commission
    )
    return [*basis(result, result.source), ". ".join(choices) + "."]


def asked(result: Sweep) -> Iterator[Answer]:
    """The questions are asked of the walk forward."""
    if not result.no_bets:
        money = Money(result.source.currency)
        yield from answers(result.summary, money, result.bankroll, result.ruin, result.tried)
    if result.next_settings is None:
        yield Answer(
            "What to try?", "No bets.", "yellow", "Widen the grid, or try another --model or --pool."
        )
        return
    advice = "(the leader so far). Expect the walk forward's ROI of it, not its own."
    if result.summary.verdict.word != "profit":
        advice = "(the leader so far). But following the leader is not shown to make money."
    yield Answer(f"Next {result.step}?", _options(result.next_settings), "", advice)


def sentence(result: Sweep) -> str:
    if result.no_bets:
        return f"No bets. {result.no_bets}"
    return f"{result.summary.verdict.sentence} That judges the walk forward, not the best cell."


def totals(result: Sweep) -> Table:
    rows = [("walk forward", result.summary.totals, result.summary.verdict)]
    if result.best:
        rows.append(("best cell", result.best.totals, result.best.verdict))
    return parts.compared(rows, Money(result.source.currency))


def walk(result: Sweep) -> Table:
    """Steps that followed the same cell share a row."""
    rows: list[list[str | Text]] = []
    for cell, run in groupby(result.walk.itertuples(), lambda row: row.cell):
        steps = list(run)
        bets, staked, profit = (
            sum(getattr(row, name) for row in steps) for name in ("bets", "staked", "profit")
        )
        span = steps[0].step + (f" to {steps[-1].step}" if steps[1:] else "")
        chosen = parts.listed(result.tries[cell]) if cell >= 0 else "none: ruined" if rows else "none yet"
        roi = profit / staked if staked else math.nan
        rows.append(
            [
                span,
                chosen,
                count(bets),
                parts.gain(round(profit), Money(result.source.currency)),
                parts.roi(roi),
            ]
        )
    grid = table([result.step, "cell", "bets", "profit", "ROI"], rows, left=2)
    return _titled(
        grid, f"Walk forward: each {result.step} follows the cell with the most profit so far", wraps=1
    )


def cells(result: Sweep, most: int | None = None) -> Table:
    """Every cell or, of more than `most`, the most profitable."""
    shown, caption = result.cells, "Each cell, in hindsight; * made the most profit"
    if most and len(shown) > most:
        shown = shown.loc[shown["profit"].where(shown["bets"] > 0, -math.inf).nlargest(most).index]
        caption = f"The {most} most profitable cells, in hindsight; * is the best. --export has all"
    rows: list[list[str | Text]] = [
        [
            _marked(", ".join(map(parts.setting, result.tries[cell].values())), result, cell),
            count(row["bets"]),
            parts.gain(round(row["profit"]), Money(result.source.currency)),
            parts.roi(row["roi"]),
            "ruined" if row["ruined"] else parts.interval(row["roi_low"], row["roi_high"]),
        ]
        for cell, row in shown.iterrows()
    ]
    return _titled(
        table([", ".join(result.grid), "bets", "profit", "ROI", "95% interval"], rows), caption, wraps=0
    )


def notes(result: Sweep) -> Iterator[tuple[str, str]]:
    if best := result.best:
        tries = f"Allowing for {counted(len(result.tries), 'cell')} tried, as its interval does"
        yield (
            "Best cell",
            f"{parts.listed(result.tries[best.cell])}, in hindsight. {tries}: {best.verdict.word}.",
        )
    if not result.no_bets:
        yield from parts.summary_notes(
            result.summary, "rebate" in result.fixed, Money(result.source.currency)
        )
        yield from parts.tries(result.run_id, result.tried)


def _overview(result: Sweep) -> Table:
    """A heat map where there are too many cells to list, and one fits."""
    if len(result.tries) > _LISTED and len(result.grid) > 1:
        for across in sorted(result.grid, key=lambda key: -len(result.grid[key])):
            if len(result.tries) <= _MOST_HEAT_ROWS * len(result.grid[across]):
                grid = _heat_map(result, across)
                if (
                    console.measure(grid, options=console.options.update_width(10**6)).maximum
                    <= console.width
                ):
                    return grid
    return cells(result, _MOST_HEAT_ROWS if len(result.grid) == 1 else _LISTED)


def _heat_map(result: Sweep, across: str) -> Table:
    down = [key for key in result.grid if key != across]
    columns = list(map(parts.setting, result.grid[across]))
    rows: dict[tuple[str, ...], dict[str, Text]] = {}
    for cell, (values, roi) in enumerate(zip(result.tries, result.cells["roi"], strict=True)):
        row = rows.setdefault(tuple(parts.setting(values[key]) for key in down), {})
        ink = next((ink for least, ink in _HEAT if roi > least), "dim")
        row[parts.setting(values[across])] = _marked(percent(roi, True).removesuffix("%"), result, cell, ink)
    body = ([*names, *(row.get(column, "") for column in columns)] for names, row in rows.items())
    grid = table([*down, *columns], body, left=len(down))
    grid.padding = (0, 0)
    return _titled(grid, f"ROI in % of each cell, in hindsight, with {across} across; * made the most profit")


def _marked(text: str, result: Sweep, cell: int, ink: str = "") -> Text:
    return Text(f"*{text}", f"bold {ink}") if result.best and cell == result.best.cell else Text(text, ink)


def _options(values: dict[str, Any]) -> str:
    """A cell as `backtest` and `predict` take it."""
    words: list[str] = []
    for key, value in values.items():
        if key == "pool":
            words += ["--pool", str(value).replace("+", ",")]
        else:
            words += ["--model", str(value)] if key == "model" else ["--set", f"{key}={parts.setting(value)}"]
    return shlex.join(words)


def _titled(grid: Table, caption: str, wraps: int | None = None) -> Table:
    """The table under a caption, with one column giving way if it is too wide."""
    grid.title, grid.title_justify, grid.min_width = caption, "left", min(len(caption), console.width)
    for index, column in enumerate(grid.columns):
        column.no_wrap = wraps is not None and index != wraps
    return grid
