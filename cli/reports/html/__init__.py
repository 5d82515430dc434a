"""Writing a result as a self-contained HTML page."""

import math
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs
from rich.table import Table

from gayau.api.backtesting import Backtest
from gayau.api.evaluating import Comparison, Evaluation
from gayau.api.journaling import JournalReport
from gayau.api.reproducing import GaYau, ProfitLoss
from gayau.api.sweeping import Sweep
from gayau.cli.reports import backtest, compare, evaluate, journal, reproduce, sweep
from gayau.cli.reports.html.ledger import ledger_columns, ledger_filters
from gayau.cli.reports.report import Chart, Ledger, Report, Section
from gayau.support.files.disk import atomic_write
from gayau.support.files.output import check_destination

_MOST_ACROSS = 4
"""The most figures that fit side by side on a phone 390 pixels wide."""


def write_page(result: object, path: str | Path, command: str | None = None) -> None:
    """Write a backtest, sweep, journal, evaluation, comparison or reproduction as one offline page."""
    path = check_destination(path, (".html",))
    text = _render(_report(result), command)
    with atomic_write(path) as file:
        file.write(text.encode(errors="replace"))


def _report(result: object) -> Report:
    match result:
        case Backtest():
            return backtest.report(result)
        case Sweep():
            return sweep.report(result)
        case JournalReport():
            return journal.report(result)
        case Evaluation():
            return evaluate.report(result)
        case Comparison():
            return compare.report(result)
        case GaYau():
            return reproduce.ga_yau_report(result)
        case ProfitLoss():
            return reproduce.profit_loss_report(result)
    raise TypeError(f"There is no page for a {type(result).__name__}.")


def _render(report: Report, command: str | None) -> str:
    """Return the page, which holds its own scripts and styles and so opens offline."""
    environment = Environment(
        loader=PackageLoader(__package__, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {
        "kind": lambda block: type(block).__name__,
        "rows": _rows,
        "across": _columns_across,
        "has_dates": _has_dates,
        "ledger_columns": ledger_columns,
        "ledger_filters": ledger_filters,
    }
    sections = [_with_charts_drawn(section) for section in (*report.sections, *report.details)]
    has_ledger = any(isinstance(block, Ledger) for section in sections for block in section.blocks)
    return environment.get_template("page.html").render(
        report=report,
        sections=sections,
        command=command,
        version=version("gayau"),
        plotly=get_plotlyjs(),
        datatables=_datatables() if has_ledger else None,
    )


def _with_charts_drawn(section: Section) -> Section:
    """Replace each chart by its Plotly figure, and put its caption before the section's note."""
    captions = [block.caption for block in section.blocks if isinstance(block, Chart)]
    blocks: list[Any] = [block.draw() if isinstance(block, Chart) else block for block in section.blocks]
    return replace(section, note=" ".join(filter(None, [*captions, section.note])), blocks=blocks)


def _has_dates(section: Section) -> bool:
    return any(isinstance(block, Figure) and block.layout.xaxis.type == "date" for block in section.blocks)


def _datatables() -> str:
    """Return the DataTables module that itables ships, as a `data:` URL."""
    module = files("itables").joinpath("html/dt_bundle.js").read_bytes()
    return f"data:text/javascript;base64,{b64encode(module).decode()}"


def _columns_across(columns: int) -> int:
    """Return the cells in each line when a phone folds a row into the fewest lines of equal length."""
    return math.ceil(columns / math.ceil(columns / _MOST_ACROSS))


def _rows(table: Table) -> Iterable[tuple[Any, ...]]:
    return zip(*(column.cells for column in table.columns), strict=True)
