"""`gayau features`"""

from pathlib import Path
from typing import Annotated

import typer

from gayau.cli import options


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
    from gayau import api
    from gayau.cli.reports.files import Files
    from gayau.cli.reports.workbench import features as report

    files = Files(export)
    table = api.features(start=start, end=end, columns=columns or (), features=file)
    files.write(table, table)
    if json:
        report.show_json(table)
    else:
        report.show(table, named=not export)
