"""`gayau reproduce`"""

from pathlib import Path
from typing import Annotated

import typer

from gayau import api
from gayau.cli import options, reports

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
    files = reports.Files(html=html)
    result = api.reproduce_ga_yau(seed, seeds, jobs, scheduler)
    files.write(result)
    reports.show(vars(result) if json else reports.reproduce.ga_yau_report(result))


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
    files = reports.Files(html=html)
    result = api.reproduce_profit_loss(file, seed, splits, commission, jobs, scheduler)
    files.write(result)
    reports.show(vars(result) if json else reports.reproduce.profit_loss_report(result))
