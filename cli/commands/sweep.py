"""`gayau sweep`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from gayau.cli import options, run_options


@run_options.runs_a_strategy()
def sweep(
    strategy: run_options.StrategyName,
    grid: Annotated[
        list[str],
        typer.Option(
            metavar="KEY=A,B,C",
            help="Values to try for a setting, model or pool. FIRST:LAST:STEP is a range. Repeatable.",
        ),
    ],
    late_money: run_options.LateMoney = 0.04,
    by: run_options.By = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every cell's result, as CSV or Parquet.")
    ] = None,
    html: options.Html = None,
    json: options.Json = False,
    **choices: Any,
) -> None:
    """Try many settings, and judge the choice among them.

    \b
    Example:
      gayau sweep --strategy ev --grid threshold=0:0.2:0.05 --grid pool=win,place
    """
    from gayau import api
    from gayau.cli.reports import sweep as report
    from gayau.cli.reports.files import Files

    axes = options.pairs(grid, "--grid")
    if len(axes) < len(grid):
        raise typer.BadParameter("A key is given twice. List its values in one place.", param_hint="--grid")
    files = Files(export, html, reading=[choices["forecasts"]])
    result = api.sweep(
        strategy, axes, late_money=late_money, by=by, jobs=jobs, scheduler=scheduler, **choices
    )
    files.write(result, result.cells)
    (report.show_json if json else report.show)(result)
