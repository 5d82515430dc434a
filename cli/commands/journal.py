"""`gayau journal`: the bets that were really made."""

from pathlib import Path
from typing import Annotated

import typer

from gayau import api
from gayau.cli import options, reports

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def journal(
    context: typer.Context,
    listed: Annotated[bool, typer.Option("--list", help="List every ticket, with its number.")] = False,
    start: options.From = None,
    end: options.To = None,
    by: options.By = None,
    rebate: options.Rebate = False,
    commission: options.Commission = None,
    export: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the bets, as CSV or Parquet.")
    ] = None,
    html: options.Html = None,
    json: options.Json = False,
) -> None:
    """Report the bets in the journal, settled by the stored results.

    \b
    Example:
      gayau journal --from 2026-09-01 --html journal.html
    """
    if context.invoked_subcommand:
        return
    files = reports.Files(export, html)
    result = api.journal(start=start, end=end, rebate=rebate, commission=commission, by=by)
    files.write(result, result.export())
    reports.show(result.figures() if json else reports.journal.report(result, listed))


@app.command()
def add(
    day: Annotated[str, typer.Argument(metavar="DATE", help="The race's day.")],
    race: Annotated[str, typer.Argument(metavar="RACE", help="Its number; of several races, the first.")],
    pool: Annotated[str, typer.Argument(metavar="POOL", help="Such as win, quinella, win+place or double.")],
    selection: Annotated[
        str,
        typer.Argument(
            metavar="SELECTION",
            help="7, 1,4,7, 3-7, 'box 1,3,7', 'banker 3 with 1,7' or '8 > 3,5 > 1,3,5', with / between legs.",
        ),
    ],
    stake: Annotated[
        str,
        typer.Argument(metavar="STAKE", help="The money on each combination; for a lay, its liability."),
    ],
    venue: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where several venues race on one day.")
    ] = None,
    odds: Annotated[
        str | None, typer.Option(metavar="X", help="The odds on show, to tell how they moved.")
    ] = None,
    flexi: Annotated[bool, typer.Option("--flexi", help="STAKE is for the whole ticket.")] = False,
    horses: Annotated[
        list[str] | None,
        typer.Option(
            "--horse", metavar="NAME", help="Each number's horse, lowest first, if results have no numbers."
        ),
    ] = None,
    legs: Annotated[
        str | None,
        typer.Option(metavar="4/6", help="The races of a ticket over several, if not consecutive."),
    ] = None,
    json: options.Json = False,
) -> None:
    """Record a ticket that you placed.

    \b
    Examples:
      gayau journal add 2026-07-15 3 quinella "banker 3 with 1,7" 50
      gayau journal add 2026-07-15 4 double 7/3,8 20
    """
    added = api.journal_add(
        day, race, pool, selection, stake, venue=venue, odds=odds, flexi=flexi, horses=horses, legs=legs
    )
    reports.show(reports.journal.changed("added", added, json))


@app.command()
def remove(
    tickets: Annotated[list[int], typer.Argument(metavar="TICKET...", help="Their numbers in the journal.")],
    json: options.Json = False,
) -> None:
    """Strike out tickets that you did not place.

    \b
    Example:
      gayau journal remove 12 13
    """
    reports.show(reports.journal.changed("removed", api.journal_remove(*tickets), json))
