"""`gayau runs`"""

from typing import Annotated

import typer

from gayau import api
from gayau.cli import options, reports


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
    if run is not None:
        logged = api.logged_run(run)
        figures = logged.figures | {"command": logged.command, "when": logged.when}
        reports.show(figures if json else reports.runs.report(logged))
    elif json:
        table = api.runs().rename(columns={"id": "run_id"})
        reports.show({"runs": table.tail(last) if last else table})
    else:
        reports.show(reports.runs.listing(api.runs(), last))
