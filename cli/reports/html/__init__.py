"""Results as self-contained pages."""

from pathlib import Path

from gayau.api.backtesting import Backtest
from gayau.cli.reports.html import backtest
from gayau.cli.reports.html.page import Page, render
from gayau.data.disk import replacing
from gayau.data.output import check_destination


def write_page(result: object, path: str | Path, command: str | None = None) -> None:
    """Write the result of a backtest, sweep, evaluation or reproduction as one page that opens offline."""
    path = check_destination(path, (".html",))
    text = render(_page(result), command)
    with replacing(path) as file:
        file.write(text.encode(errors="replace"))


def _page(result: object) -> Page:
    match result:
        case Backtest():
            return backtest.page(result)
    raise TypeError(f"There is no page for a {type(result).__name__}.")
