"""`gayau runs`"""

from typing import Annotated

import typer

from gayau.cli import options


def runs(
    run: Annotated[str | None, typer.Argument(metavar="[NUMBER]", help="The run to show again.")] = None,
    last: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="List only the latest N. [default: 20; --json: all]"),
    ] = None,
    json: options.Json = False,
) -> None:
    """List the backtests and sweeps that you have run, or show one again.

    \b
    Example:
      gayau runs
      gayau runs 12
    """
    from gayau import api
    from gayau.cli.reports.workbench import runs as report

    if run is None:
        (report.show_list_json if json else report.show_list)(api.runs(), last)
    else:
        (report.show_json if json else report.show)(api.logged_run(run))
