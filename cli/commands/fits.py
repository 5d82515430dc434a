"""`gayau fits`"""

from typing import Annotated

import typer

from gayau.cli import options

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
        from gayau import api
        from gayau.cli.reports import fit as report

        (report.show_list_json if json else report.show_list)(api.fits())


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
    from gayau import api
    from gayau.cli.reports import fit as report

    report.show_removed(api.remove_fits(names), json)
