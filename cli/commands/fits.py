"""`gayau fits`"""

from typing import Annotated

import typer

from gayau import api
from gayau.cli import options, reports

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def fits(context: typer.Context, json: options.Json = False) -> None:
    """List the stored fits, or remove some.

    \b
    Example:
      gayau fits
      gayau fits remove wide
    """
    if not context.invoked_subcommand:
        stored = api.fits()
        reports.show({"fits": stored} if json else reports.fit.listing(stored))


@app.command()
def remove(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="As 'gayau fits' lists them.")],
    json: options.Json = False,
) -> None:
    """Delete fits. A built-in model is fitted again when it is next needed.

    \b
    Example:
      gayau fits remove wide
    """
    removed = api.remove_fits(names)
    reports.show({"removed": removed} if json else f"Removed {', '.join(removed)}.")
