"""`gayau fit`"""

from typing import Annotated

import typer

from gayau import api
from gayau.cli import options, reports


def fit(
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE.py",
            help="ensemble, form, dh-v1, dh-v2, logit, single-horse, profit-loss, a named fit to start from, "
            "or a file with a model() of your own. [default: ensemble]",
        ),
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Keep the fit under this name, for --model.")
    ] = None,
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="DATE", help="The first day to report on. It changes no forecast."),
    ] = None,
    odds: options.Odds = None,
    at: options.At = None,
    seed: Annotated[
        int | None,
        typer.Option(min=0, max=2**31, metavar="N", help="The same seed gives the same result. [default: 0]"),
    ] = None,
    settings: options.Set = None,
    columns: options.Columns = None,
    features: options.FeaturesFile = None,
    accelerator: Annotated[str, typer.Option(metavar="NAME", help="cpu, gpu, mps or auto.")] = "cpu",
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    refit: Annotated[
        bool, typer.Option("--refit", help="Train even the folds whose data has not changed.")
    ] = False,
    json: options.Json = False,
) -> None:
    """Train a model walk-forward and store its forecasts.

    A model's own name always means its default settings. A fit with others is kept under --name, or under a
    name made from them, and is redone with the same when new races arrive. --odds and --at change the fit
    only of a model that takes odds as an input; otherwise they choose the market that it is scored against.

    \b
    Example:
      gayau fit --set hidden=64 --name wide
      gayau compare ensemble wide
    """
    result = api.fit(**options.api_keywords(locals()))
    reports.show(reports.fit.figures(result) if json else reports.fit.report(result))
