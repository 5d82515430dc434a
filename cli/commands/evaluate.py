"""`gayau evaluate`"""

from pathlib import Path
from typing import Annotated

import typer

from gayau.cli import options


def evaluate(
    models: Annotated[
        list[str] | None,
        typer.Option("--model", metavar="NAME", help="A model to score. Repeatable. [default: ensemble]"),
    ] = None,
    forecasts: options.ForecastsFile = None,
    start: options.From = None,
    end: options.To = None,
    odds: options.Odds = None,
    at: options.At = None,
    venues: options.Venues = None,
    where: options.Where = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the forecasts to a CSV or Parquet file.")
    ] = None,
    html: options.Html = None,
    json: options.Json = False,
) -> None:
    """Score forecasts beside the market, on the same races.

    \b
    Example:
      gayau evaluate --model ensemble --model form --from 2016-09-01
    """
    from gayau import api
    from gayau.cli.reports import evaluate as report
    from gayau.cli.reports.files import Files

    files = Files(export, html, reading=[forecasts])
    result = api.evaluate(
        models or (),
        forecasts=forecasts,
        start=start,
        end=end,
        odds=odds or "any",
        at=at,
        venues=venues,
        where=where,
    )
    files.write(result, result.forecasts)
    (report.show_json if json else report.show)(result)
