"""The reports of `fit` and `fits`."""

import shlex
from dataclasses import asdict
from pathlib import Path

import pandas as pd
from rich.filesize import decimal

from gayau.api.fitting import Fit
from gayau.cli.reports.figures import GAIN_AND_ERROR, count, percent, plus_minus
from gayau.cli.reports.terminal import console, describe, print_json, table, title, warn
from gayau.support.messages import plural


def show(fit: Fit) -> None:
    title(f"Fit of {fit.model} on {fit.source.label}")
    describe(fit.source)
    console.print(
        f"{plural(fit.folds, 'fold')}, each forecast from earlier races only: "
        f"{fit.trained} trained, {fit.folds - fit.trained} reused.\n"
    )
    model = f" --model {shlex.quote(fit.name)}" if fit.name != fit.model else ""
    if fit.staked is not None:
        console.print(f"It bets {percent(fit.staked)} of a race's stake on average, and keeps the rest.")
        console.print(f"See what that made with: gayau backtest --strategy profit-loss{model}")
        warn(fit.warnings)
        return
    placed = f", and made the first three in {percent(fit.top3)}" if fit.top3 > fit.accuracy else ""
    console.print(f"Its top pick won {percent(fit.accuracy)} of races{placed}.")
    console.print(f"Gain over the market: {plus_minus(fit.gain.value, fit.gain.error)}.")
    if fit.preoff_races:
        early = plural(fit.preoff_races, "race")
        console.print(f"In {early} that is a pre-off board, which is easier to beat than --odds final.")
    console.print(GAIN_AND_ERROR, style="dim")
    if len(fit.groups):
        console.print(
            f"\nThe gain lost without each group of features, in the last {count(fit.explained)} races:"
        )
        rows = [(row.group, plus_minus(row.gain, row.error)) for row in fit.groups.itertuples()]
        console.print(table(["features", "gain"], rows))
    if fit.coefficients is not None:
        rows = [(str(name), f"{value:+.3f}") for name, value in fit.coefficients.items()]
        console.print("", table(["feature", "coefficient in the last fold"], rows))
    if model:
        console.print(f"\nOther commands use this fit only if given{model}", style="bold")
    warn(fit.warnings)


def show_json(fit: Fit) -> None:
    print_json(
        {
            "name": fit.name,
            "model": fit.model,
            **asdict(fit.source),
            "folds": fit.folds,
            "trained": fit.trained,
            "accuracy": fit.accuracy,
            "top3": fit.top3,
            "gain": fit.gain.value,
            "gain_error": fit.gain.error,
            "preoff_races": fit.preoff_races,
            "groups": fit.groups.to_dict("records"),
            "coefficients": None if fit.coefficients is None else fit.coefficients.to_dict(),
            "staked": fit.staked,
            "warnings": fit.warnings,
        }
    )


def show_list(fits: pd.DataFrame) -> None:
    if fits.empty:
        console.print("No fit is stored. 'gayau fit' makes one.")
        return
    rows = [
        (
            fit.name,
            f"{Path(fit.model).name} {fit.options}".strip(),
            fit.state,
            "-" if pd.isna(fit.gain) else plus_minus(fit.gain, fit.error),
            decimal(fit.bytes),
        )
        for fit in fits.itertuples()
    ]
    console.print(table(["name", "model and settings", "state", "gain", "size"], rows, left=3))
    console.print(f"\n{GAIN_AND_ERROR}\nThese are over the final odds. To rank two fits: gayau compare A B")


def show_list_json(fits: pd.DataFrame) -> None:
    print_json({"fits": fits.astype(object).where(fits.notna(), None).to_dict("records")})


def show_removed(names: list[str], json: bool) -> None:
    if json:
        print_json({"removed": names})
    else:
        console.print(f"Removed {', '.join(names)}.")
