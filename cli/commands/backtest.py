"""`gayau backtest`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from gayau.cli import options, run_options


@run_options.runs_a_strategy()
def backtest(
    strategy: run_options.StrategyName,
    late_money: run_options.LateMoney = 0.04,
    by: run_options.By = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the ledger, as CSV or Parquet.")
    ] = None,
    html: options.Html = None,
    json: options.Json = False,
    **choices: Any,
) -> None:
    """Replay a strategy against the tote, and judge the result.

    \b
    Example:
      gayau backtest --strategy ev --set threshold=0.1 --by odds --html ev.html
    """
    from gayau import api
    from gayau.cli.reports import backtest as report
    from gayau.cli.reports.files import Files

    files = Files(export, html, reading=[choices["forecasts"]])
    result = api.backtest(strategy, late_money=late_money, by=by, **choices)
    files.write(result, result.export())
    (report.show_json if json else report.show)(result)
