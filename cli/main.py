"""The `gayau` command. Commands import their work when they run, so that help is instant."""

import sys
from typing import Annotated

import typer

from gayau.data.errors import GayauError

app = typer.Typer(
    name="gayau",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"gayau {version('gayau')}")
        raise typer.Exit


@app.callback()
def gayau(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Would this horse-racing strategy really have made money?

    \b
    Example:
      gayau backtest --strategy ev
    """


def main() -> None:
    try:
        app()
    except GayauError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
