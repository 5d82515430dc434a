"""Results as self-contained pages."""

from pathlib import Path

from gayau.api.backtesting import Backtest, Sweep
from gayau.api.evaluating import Evaluation
from gayau.api.reproducing import GaYau, ProfitLoss
from gayau.cli.reports import backtest, sweep
from gayau.cli.reports.html import compare, evaluate, reproduce
from gayau.cli.reports.html.page import render
from gayau.cli.reports.race_day import journal
from gayau.cli.reports.report import Report
from gayau.raceday.journal.report import JournalReport
from gayau.research.runs.comparing import Comparison
from gayau.support.files.disk import replacing
from gayau.support.files.output import check_destination


def write_page(result: object, path: str | Path, command: str | None = None) -> None:
    """Write a backtest, sweep, journal, evaluation, comparison or reproduction as one offline page."""
    path = check_destination(path, (".html",))
    text = render(_page(result), command)
    with replacing(path) as file:
        file.write(text.encode(errors="replace"))


def _page(result: object) -> Report:
    match result:
        case Backtest():
            return backtest.report(result)
        case Sweep():
            return sweep.report(result)
        case JournalReport():
            return journal.report(result)
        case Evaluation():
            return evaluate.page(result)
        case Comparison():
            return compare.page(result)
        case GaYau():
            return reproduce.ga_yau(result)
        case ProfitLoss():
            return reproduce.profit_loss(result)
    raise TypeError(f"There is no page for a {type(result).__name__}.")
