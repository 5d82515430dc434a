"""Forecasts' quality beside the market's."""

from dataclasses import asdict

from rich.columns import Columns
from rich.table import Table
from rich.text import Text

from gayau.api.evaluating import Evaluation
from gayau.cli.reports.figures import GAIN_AND_ERROR, count, percent, plus_minus
from gayau.cli.reports.terminal import basis, console, describe, print_json, table, title, warn

SCORES = (
    "Accuracy and top-3 are how often the top pick won, and came in the first three. "
    f"A lower log loss is better, and R² is how far it lies below a blind guess's. {GAIN_AND_ERROR}"
)

_MODELS_ABREAST = 3


def show(result: Evaluation) -> None:
    title(heading(result))
    describe(result.source)
    console.print(*setup(result), "", scores(result), Text(SCORES, "dim"), sep="\n")
    if len(result.pairs):
        console.print("", pairs(result))
    models = list(result.seasons["model"].unique())
    for first in range(0, len(models), _MODELS_ABREAST):
        console.print("", seasons(result, models[first : first + _MODELS_ABREAST]))
    console.print("", Columns([calibration(result, model) for model in models], padding=(1, 4)), "")
    for verdict in conclusions(result):
        console.print(verdict, style="bold")
    warn(result.warnings)


def show_json(result: Evaluation) -> None:
    frames = ("pairs", "additions", "calibration", "seasons")
    print_json(
        {
            **asdict(result.source),
            **{
                name: getattr(result, name)
                for name in ("odds", "at", "preoff_races", "card_races", "where", "against")
            },
            **result.scores.iloc[0],
            "models": result.scores.to_dict("records"),
            **{name: getattr(result, name).to_dict("records") for name in frames},
            "ensemble_addition": result.ensemble_addition,
            "ranking": result.ranking,
            "verdicts": result.verdicts,
            "warnings": result.warnings,
        }
    )


def heading(result: Evaluation) -> str:
    return f"Forecasts on {result.source.label}"


def setup(result: Evaluation) -> list[str]:
    against = "the final market."
    if result.against == "board":
        against = "those same odds, and an early board is easier to beat than the final market."
    return [*basis(result, result.source, "Forecasts made"), f"Gains are over {against}"]


def conclusions(result: Evaluation) -> list[str]:
    return [*result.ranking, *result.verdicts]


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
    return table(["better", "worse", "gain", "95% interval"], rows, left=2)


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
    grid.title, grid.title_justify = f"Did {model}'s chances come true?", "left"
    return grid
