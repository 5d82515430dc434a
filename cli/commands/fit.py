"""`gayau fit`"""

from typing import Annotated

import typer

from gayau.cli import options


def fit(
    model: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="ensemble, form, dh-v1, dh-v2, logit, single-horse or profit-loss."
        ),
    ] = "ensemble",
    start: Annotated[
        str | None, typer.Option("--from", metavar="DATE", help="The first day to forecast.")
    ] = None,
    odds: options.Odds = options.BoardChoice.preoff,
    seed: options.Seed = 0,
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

    Later commands use this fit, and redo it with the same options when new races arrive.

    \b
    Example:
      gayau fit --model form --from 2016-09-01
    """
    from gayau import api
    from gayau.cli.reports import fit as report

    result = api.fit(
        model,
        start=start,
        odds=odds.value,
        seed=seed,
        settings=options.pairs(settings),
        columns=columns or (),
        features=features,
        accelerator=accelerator,
        jobs=jobs,
        scheduler=scheduler,
        refit=refit,
    )
    (report.show_json if json else report.show)(result)
