"""Forecasts' quality beside the market's."""

from dataclasses import asdict

from rich.columns import Columns
from rich.table import Table

from gayau.api.evaluating import Evaluation
from gayau.cli.reports.figures import count, percent, plus_minus
from gayau.cli.reports.terminal import console, describe, print_json, table, title, warn
from gayau.support.words import counted

_MODELS_ABREAST = 3


def show(result: Evaluation) -> None:
    title(heading(result))
    describe(result.source)
    console.print(board(result), "", scores(result), sep="\n")
    if len(result.pairs):
        console.print("", pairs(result))
    models = list(result.seasons["model"].unique())
    for first in range(0, len(models), _MODELS_ABREAST):
        console.print("", seasons(result, models[first : first + _MODELS_ABREAST]))
    console.print("", Columns([calibration(result, model) for model in models], padding=(1, 4)), "")
    for verdict in result.verdicts:
        console.print(verdict, style="bold")
    warn(result.warnings)


def show_json(result: Evaluation) -> None:
    frames = ("pairs", "additions", "calibration", "seasons")
    print_json(
        {
            **asdict(result.source),
            "preoff_races": result.preoff_races,
            **result.scores.iloc[0],
            "models": result.scores.to_dict("records"),
            **{name: getattr(result, name).to_dict("records") for name in frames},
            "ensemble_addition": result.ensemble_addition,
            "verdicts": result.verdicts,
            "warnings": result.warnings,
        }
    )


def heading(result: Evaluation) -> str:
    return f"Forecasts on {result.source.label}"


def board(result: Evaluation) -> str:
    final = result.source.races - result.preoff_races
    return f"The board is pre-off in {counted(result.preoff_races, 'race')} and final in {count(final)}."


def scores(result: Evaluation) -> Table:
    rows = [
        (
            row.model,
            percent(row.accuracy),
            percent(row.top3),
            f"{row.log_loss:.4f}",
            f"{row.r2:.4f}",
            plus_minus(row.gain, row.gain_error),
        )
        for row in result.scores.itertuples()
    ]
    return table(["model", "accuracy", "top-3", "log loss", "R²", "gain ± error"], rows)


def pairs(result: Evaluation) -> Table:
    rows = [
        (row.better, row.worse, f"{row.gain:+.4f}", f"{row.low:+.4f} to {row.high:+.4f}")
        for row in result.pairs.itertuples()
    ]
    return table(["model", "against", "gain", "95% interval"], rows, left=2)


def seasons(result: Evaluation, models: list[str]) -> Table:
    chosen = result.seasons[result.seasons["model"].isin(models)]
    rows = [
        (season, count(part["races"].iloc[0]), *map(plus_minus, part["gain"], part["gain_error"]))
        for season, part in chosen.groupby("season")
    ]
    return table(["season", "races", *(f"{model} gain" for model in models)], rows)


def calibration(result: Evaluation, model: str) -> Table:
    bands = result.calibration[result.calibration["model"] == model]
    rows = [
        (row.band, count(row.runners), percent(row.predicted), percent(row.actual))
        for row in bands.itertuples()
    ]
    grid = table(["chance", "runners", "forecast", "won"], rows)
    grid.title, grid.title_justify = f"Calibration of {model}", "left"
    return grid
