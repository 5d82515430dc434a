"""`gayau data`: the store."""

from pathlib import Path
from typing import Annotated

import typer

from gayau.cli import options

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Import, fetch, check, export and remove races.\n\n\b\nExample:\n  gayau data import results.csv",
)

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write in.")]


@app.command("import")
def import_(
    places: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH|URL...", help="Files, folders, zip archives, URLs, or hong-kong."),
    ] = None,
    rules: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE.toml",
            help="The circuit, if the files do not show it: hong-kong, japan, britain, exchange or generic.",
        ),
    ] = None,
    mapping: options.Map = None,
    date_order: options.DateOrder = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace the stored rows of these races instead of merging.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would be stored, and store nothing.")
    ] = False,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of text that is misread: big5, gbk, shift-jis, ...")
    ] = None,
    odds_unit: Annotated[
        str | None,
        typer.Option(
            metavar="UNIT", help="decimal, per-10, per-100, to-1, american, probability or percent."
        ),
    ] = None,
    dividend_stake: Annotated[
        float | None, typer.Option(metavar="N", help="The stake that dividends are quoted on. [default: 10]")
    ] = None,
    weight_unit: Annotated[
        str | None, typer.Option(metavar="lb|kg", help="[default: told by the size of each weight]")
    ] = None,
    distance_unit: Annotated[
        str | None, typer.Option(metavar="UNIT", help="m, km, yards, furlongs or miles. [default: m]")
    ] = None,
    json: options.Json = False,
) -> None:
    """Merge races into the store. Each file is recognised by its content.

    \b
    Examples:
      gayau data import hong-kong   # downloads the whole history, or what is new in it
      gayau data import results.xlsx --map "Tote=win_odds" --date-order dmy
    """
    from gayau import api
    from gayau.cli.reports.data import show_import

    imported = api.import_data(
        *places or [],
        rules=rules,
        mapping=options.pairs(mapping, "--map"),
        date_order=date_order,
        replace=replace,
        dry_run=dry_run,
        encoding=encoding,
        odds_unit=odds_unit,
        dividend_stake=dividend_stake,
        weight_unit=weight_unit,
        distance_unit=distance_unit,
    )
    show_import(imported, json)


@app.command()
def fetch(start: options.From = None, end: options.To = None, json: options.Json = False) -> None:
    """Import results, sectional times, gear and comments from the circuit's site, since the last stored day.

    \b
    Example:
      gayau data fetch --from 2025-09-01 --to 2025-09-30
    """
    from gayau import api
    from gayau.cli.reports.data import show_import

    show_import(api.fetch(start, end), json)


@app.command()
def record(
    day: Annotated[
        str | None,
        typer.Argument(metavar="[DATE]", help="The meeting's day. [default: today's, or else tomorrow's]"),
    ] = None,
    json: options.Json = False,
) -> None:
    """Record a meeting's live odds as they move, until its last race closes.

    It waits for betting to open. Once the results are stored, 'gayau backtest --at 2m' bets on the odds.

    \b
    Example:
      gayau data record
    """
    from gayau import api
    from gayau.cli.reports.race_day.recording import show

    show(api.record(day), json)


@app.command()
def info(json: options.Json = False) -> None:
    """Say what the store holds.

    \b
    Example:
      gayau data info
    """
    from gayau import api
    from gayau.cli.reports.data import show_info

    show_info(api.info(), json)


@app.command()
def check(json: options.Json = False) -> None:
    """Report coverage by season, and faults in the stored races.

    \b
    Example:
      gayau data check
    """
    from gayau import api
    from gayau.cli.reports.data import show_check

    show_check(api.check(), json)


@app.command()
def stores(json: options.Json = False) -> None:
    """List the stores. Each holds one circuit, and an import with --store NAME makes another.

    \b
    Example:
      gayau data stores
    """
    from gayau import api
    from gayau.cli.reports.data import show_stores

    show_stores(api.stores(), json)


@app.command()
def undo(json: options.Json = False) -> None:
    """Take back the last import, fetch or removal.

    \b
    Example:
      gayau data undo
    """
    from gayau import api
    from gayau.cli.reports.data import show_change

    show_change(api.undo(), undone=True, json=json)


@app.command()
def remove(
    start: options.From = None,
    end: options.To = None,
    venue: Annotated[str | None, typer.Option(metavar="NAME", help="Only this venue's races.")] = None,
    json: options.Json = False,
) -> None:
    """Remove the races of a period or a venue from the store.

    \b
    Example:
      gayau data remove --from 2024-07-01 --to 2024-07-14
    """
    from gayau import api
    from gayau.cli.reports.data import show_change

    show_change(api.remove(start, end, venue), undone=False, json=json)


@app.command()
def export(folder: Folder, json: options.Json = False) -> None:
    """Write the store as races.csv, runners.csv, dividends.csv and odds.csv.

    \b
    Example:
      gayau data export backup
    """
    from gayau import api
    from gayau.cli.reports.data import show_written

    show_written(api.export(folder), json)


@app.command()
def simulate(
    folder: Folder,
    races: Annotated[int | None, typer.Option(metavar="N", help="How many races.")] = None,
    edge: Annotated[
        float | None,
        typer.Option(metavar="X", help="How much the crowd misses. At 0, nothing beats the take."),
    ] = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Write simulated races as the same files. The store is left alone.

    \b
    Example:
      gayau data simulate no-edge --races 5000 --edge 0
    """
    from gayau import api
    from gayau.cli.reports.data import show_written

    show_written(api.simulate(folder, races, edge, seed), json)
