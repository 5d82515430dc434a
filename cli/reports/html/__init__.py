"""Writing a result as a self-contained HTML page."""

from pathlib import Path

from gayau.api.backtesting import Backtest, Sweep
from gayau.api.evaluating import Evaluation
from gayau.api.journaling import JournalReport
from gayau.api.reproducing import GaYau, ProfitLoss
from gayau.api.tracking import Comparison
from gayau.cli.reports import backtest, evaluate, sweep
from gayau.cli.reports.html import reproduce
from gayau.cli.reports.html.page import render
from gayau.cli.reports.race_day import journal
from gayau.cli.reports.report import Report
from gayau.cli.reports.workbench import compare
from gayau.support.files.disk import atomic_write
from gayau.support.files.output import check_destination


def write_page(result: object, path: str | Path, command: str | None = None) -> None:
    """Write a backtest, sweep, journal, evaluation, comparison or reproduction as one offline page."""
    path = check_destination(path, (".html",))
    text = render(_report(result), command)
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
            return reproduce.ga_yau(result)
        case ProfitLoss():
            return reproduce.profit_loss(result)
    raise TypeError(f"There is no page for a {type(result).__name__}.")
