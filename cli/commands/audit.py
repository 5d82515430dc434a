"""`gayau audit`"""

from typing import Annotated, Any

import typer

from gayau.cli import options, run_options


@run_options.runs_a_strategy()
def audit(
    strategy: run_options.StrategyName = "ev",
    columns: options.Columns = None,
    features: options.FeaturesFile = None,
    cuts: Annotated[int, typer.Option(metavar="N", help="How many cut points to try.")] = 4,
    jobs: options.Jobs = None,
    json: options.Json = False,
    **choices: Any,
) -> None:
    """Look for look-ahead in features, forecasts and bets.

    The future is scrambled at several cut points, and nothing before them may move. With
    --column or --features, only those are audited. Exits 1 if anything is found, or no bet was tested.

    \b
    Example:
      gayau audit --strategy my_idea.py
    """
    from gayau import api
    from gayau.cli.reports import audit as report

    result = api.audit(strategy, columns=columns or (), features=features, cuts=cuts, jobs=jobs, **choices)
    (report.show_json if json else report.show)(result)
    raise typer.Exit(0 if result.clean else 1)
