"""`gayau reproduce`"""

from pathlib import Path
from typing import Annotated

import typer

from gayau.cli import options

app = typer.Typer(no_args_is_help=True)


@app.callback()
def reproduce() -> None:
    """Rerun a paper's experiment beside its published figures.

    \b
    Example:
      gayau reproduce ga-yau
    """


@app.command("ga-yau")
def ga_yau(
    seeds: Annotated[int, typer.Option(metavar="N", help="How many times to train each DH_v1.")] = 5,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    html: options.Html = None,
    json: options.Json = False,
) -> None:
    """Test the claims of "Ga Yau" on the stored races.

    \b
    Example:
      gayau reproduce ga-yau --html ga-yau.html
    """
    from gayau import api
    from gayau.cli.reports import reproduce as report
    from gayau.cli.reports.files import Files

    files = Files(html=html)
    result = api.reproduce_ga_yau(seed=seed, seeds=seeds, jobs=jobs, scheduler=scheduler)
    files.write(result)
    (report.show_json if json else report.show_ga_yau)(result)


@app.command("profit-loss")
def profit_loss(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="The article's CSV, or football-data.co.uk seasons: a CSV, folder or zip."
        ),
    ],
    splits: Annotated[int, typer.Option(metavar="N", help="Random splits of the article's matches.")] = 100,
    commission: Annotated[
        float, typer.Option(metavar="RATE", help="The exchange's share of winnings on the article's matches.")
    ] = 0.05,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    html: options.Html = None,
    json: options.Json = False,
) -> None:
    """Test the profit-loss article's claim on football matches.

    \b
    Example:
      gayau reproduce profit-loss premier-league.zip
    """
    from gayau import api
    from gayau.cli.reports import reproduce as report
    from gayau.cli.reports.files import Files

    files = Files(html=html)
    result = api.reproduce_profit_loss(
        file, seed=seed, splits=splits, commission=commission, jobs=jobs, scheduler=scheduler
    )
    files.write(result)
    (report.show_json if json else report.show_profit_loss)(result)
