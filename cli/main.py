"""The `gayau` command. Commands import their work when they run, so that help is instant."""

import gc
import sys
from functools import partial
from typing import Annotated, NoReturn

import typer

from gayau.cli.command import install
from gayau.cli.commands import (
    audit,
    backtest,
    compare,
    data,
    evaluate,
    features,
    fit,
    fits,
    journal,
    predict,
    reproduce,
    runs,
    sweep,
)
from gayau.support.errors import GayauError

app = typer.Typer(
    name="gayau",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (backtest.backtest, fit.fit, evaluate.evaluate, sweep.sweep, audit.audit, predict.predict):
    app.command()(command)
for command in (features.features, runs.runs, compare.compare):
    app.command()(command)
app.add_typer(journal.app, name="journal")
app.add_typer(fits.app, name="fits")
app.add_typer(reproduce.app, name="reproduce")
app.add_typer(data.app, name="data")
install(app)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"gayau {version('gayau')}")
        raise typer.Exit


@app.callback()
def gayau(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
    store: Annotated[
        list[str] | None,
        typer.Option(
            "--store", metavar="NAME", help="Work on this store. [default: GAYAU_STORE, or default]"
        ),
    ] = None,
) -> None:
    """Would this horse-racing strategy really have made money?

    \b
    Example:
      gayau backtest --strategy ev
    """
    if store:
        if len(store) > 1:
            raise typer.BadParameter(
                "It is given twice, and takes one value. Keep one.", param_hint="--store"
            )
        from gayau import api

        context.call_on_close(partial(api.use_store, api.use_store(store[0])))


def main() -> NoReturn:
    # pandas and torch make many lasting objects, which the collector would go over again and again.
    gc.set_threshold(100_000)
    # A pipe on Windows cannot take every name.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        sys.exit(app(prog_name="gayau", standalone_mode=False))
    except GayauError as error:
        _refuse(f"Error: {error}")
    except typer.TyperException as error:
        message, context = error.format_message(), getattr(error, "ctx", None)
        if message.startswith("Usage:"):
            _refuse(message)
        if message.startswith("No such option: --store") or "No such option '--store'" in message:
            _refuse("Error: --store goes before the command, as in: gayau --store japan data info")
        _refuse(f"Error: {message}\nSee '{context.command_path if context else 'gayau'} --help'.")
    finally:
        # Spares the collector one last pass over everything on the way out.
        gc.freeze()


def _refuse(message: str) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(2)
