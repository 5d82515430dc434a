"""`gayau sweep`"""

from pathlib import Path
from typing import Annotated

import typer

from gayau.cli import options, staking_options


def sweep(
    strategy: staking_options.StrategyName,
    grid: Annotated[
        list[str],
        typer.Option(
            metavar="KEY=A,B,C",
            help="Values to try for a setting, model or pool. FIRST:LAST:STEP is a range. Repeatable.",
        ),
    ],
    model: options.ModelName = None,
    forecasts: options.ForecastsFile = None,
    start: options.From = None,
    end: options.To = None,
    pools: staking_options.Pools = None,
    stake: staking_options.Stake = None,
    bankroll: staking_options.Bankroll = None,
    odds: options.Odds = options.BoardChoice.preoff,
    settings: options.Set = None,
    rebate: staking_options.Rebate = False,
    rules: staking_options.Rules = None,
    late_money: staking_options.LateMoney = 0.02,
    by: staking_options.By = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every cell's result, as CSV or Parquet.")
    ] = None,
    html: options.Html = None,
    json: options.Json = False,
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
    files = Files(export, html, reading=[forecasts])
    result = api.sweep(
        strategy,
        axes,
        model=model,
        forecasts=forecasts,
        start=start,
        end=end,
        pools=pools,
        stake=stake,
        bankroll=bankroll,
        odds=odds.value,
        settings=options.pairs(settings),
        rebate=rebate,
        rules=rules,
        late_money=late_money,
        by=by,
        jobs=jobs,
        scheduler=scheduler,
    )
    files.write(result, result.cells)
    (report.show_json if json else report.show)(result)
