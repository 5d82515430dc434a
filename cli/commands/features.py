"""`gayau features`"""

from pathlib import Path
from typing import Annotated

import typer

from gayau import api
from gayau.cli import options, reports


def features(
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a row for each runner, as CSV or Parquet.")
    ] = None,
    start: options.From = None,
    end: options.To = None,
    columns: options.Columns = None,
    file: options.FeaturesFile = None,
    json: options.Json = False,
) -> None:
    """Name the features, or write out every runner's as they were before its race.

    Columns that start with result_ are known only afterwards.

    \b
    Example:
      gayau features --from 2020-09-01 --export features.parquet
    """
    files = reports.Files(export)
    table = api.features(start=start, end=end, columns=columns or (), features=file)
    files.write(table, table)
    reports.show(reports.features.figures(table) if json else reports.features.report(table, not export))
