"""`gayau compare`"""

from typing import Annotated

import typer

from gayau import api
from gayau.cli import options, reports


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
    files = reports.Files(html=html)
    result = api.compare(a, b, start=start, end=end, odds=odds, at=at)
    files.write(result)
    reports.show(result.figures() if json else reports.compare.report(result))
