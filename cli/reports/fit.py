"""The reports of `fit` and `fits`."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from rich.filesize import decimal

from gayau.api.fitting import Fit
from gayau.cli.reports.figures import GAIN_AND_ERROR, count, percent, period, plus_minus
from gayau.cli.reports.report import Report, Section
from gayau.cli.reports.terminal import table
from gayau.support.messages import plural

_JSON_KEYS = "name", "model", "folds", "trained", "accuracy", "top3", "preoff_races", "groups", "staked"


def figures(fit: Fit) -> dict[str, Any]:
    return {
        **{key: getattr(fit, key) for key in _JSON_KEYS},
        **vars(fit.source),
        "gain": fit.gain.value,
        "gain_error": fit.gain.error,
        "coefficients": None if fit.coefficients is None else fit.coefficients.to_dict(),
        "warnings": fit.warnings,
    }


def report(fit: Fit) -> Report:
    folds = (
        f"{plural(fit.folds, 'fold')}, each forecast from earlier races only: "
        f"{fit.trained} trained, {fit.folds - fit.trained} reused."
    )
    option = f" --model {shlex.quote(fit.name)}" if fit.name != fit.model else ""
    if fit.staked is None:
        outcome = list(_scores(fit))
        next_step = [f"Other commands use this fit only if given{option}"] if option else []
    else:
        outcome = [f"It bets {percent(fit.staked)} of a race's stake on average, and keeps the rest."]
        next_step = [f"See what that made with: gayau backtest --strategy profit-loss{option}"]
    return Report(
        title=f"Fit of {fit.model} on {fit.source.label}",
        setup=[period(fit.source), folds, "", *outcome],
        sections=list(_feature_sections(fit)) if fit.staked is None else [],
        warnings=fit.warnings,
        sentences=next_step,
    )


def _scores(fit: Fit) -> Iterator[str]:
    placed = f", and made the first three in {percent(fit.top3)}" if fit.top3 > fit.accuracy else ""
    yield f"Its top pick won {percent(fit.accuracy)} of races{placed}."
    yield f"Gain over the market: {plus_minus(fit.gain.value, fit.gain.error)}."
    if fit.preoff_races:
        early = plural(fit.preoff_races, "race")
        yield f"In {early} that is a pre-off board, which is easier to beat than --odds final."
    yield GAIN_AND_ERROR


def _feature_sections(fit: Fit) -> Iterator[Section]:
    if len(fit.groups):
        note = f"The gain lost without each group of features, in the last {count(fit.explained)} races."
        rows = [(row.group, plus_minus(row.gain, row.error)) for row in fit.groups.itertuples()]
        yield Section("Features", note, [table(["features", "gain"], rows)])
    if fit.coefficients is not None:
        rows = [(str(name), f"{value:+.3f}") for name, value in fit.coefficients.items()]
        yield Section("Coefficients", "", [table(["feature", "coefficient in the last fold"], rows)])


def listing(fits: pd.DataFrame) -> Report | str:
    if fits.empty:
        return "No fit is stored. 'gayau fit' makes one."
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
    grid = table(["name", "model and settings", "state", "gain", "size"], rows, left=3)
    note = f"{GAIN_AND_ERROR}\nThese are over the final odds. To rank two fits: gayau compare A B"
    return Report(title="Stored fits", sections=[Section("Fits", note, [grid])])
