"""`gayau runs` and `gayau compare`"""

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


def compare(
    a: Annotated[str, typer.Argument(metavar="A", help="A run's number, a fit's name, or a file.")],
    b: Annotated[str, typer.Argument(metavar="B", help="Another of the same kind.")],
    start: options.From = None,
    end: options.To = None,
    odds: options.Odds = None,
    at: options.At = None,
    html: options.Html = None,
    json: options.Json = False,
) -> None:
    """Say whether B really beats A, on the races that they share.

    Two runs are compared by their ROI, and two fits or files of forecasts by their log loss.

    \b
    Example:
      gayau compare 3 4
      gayau compare ensemble wide --html wide.html
    """
    from gayau import api
    from gayau.cli.reports.files import Files
    from gayau.cli.reports.workbench import compare as report

    files = Files(html=html)
    result = api.compare(a, b, start=start, end=end, odds=odds.value if odds else None, at=at)
    files.write(result)
    (report.show_json if json else report.show)(result)
