"""`gayau evaluate`"""

from pathlib import Path
from typing import Annotated

import typer

from gayau import api
from gayau.cli import options, reports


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
    keywords = options.api_keywords(locals())
    files = reports.Files(export, html, reading=[forecasts])
    result = api.evaluate(**keywords)
    files.write(result, result.forecasts)
    reports.show(reports.evaluate.figures(result) if json else reports.evaluate.report(result))
