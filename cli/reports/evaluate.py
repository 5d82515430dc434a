"""The report of `evaluate`: the quality of forecasts beside the market's."""

from functools import partial
from itertools import cycle
from typing import Any

import pandas as pd
from rich.columns import Columns
from rich.table import Table

from gayau.api.evaluating import Evaluation
from gayau.cli.reports import charts
from gayau.cli.reports.figures import GAIN_AND_ERROR, basis, count, data_of, percent, period, plus_minus
from gayau.cli.reports.report import Chart, Report, Section
from gayau.cli.reports.terminal import table

_SCORES = (
    "Accuracy and top-3 are how often the top pick won, and came in the first three. "
    f"A lower log loss is better, and R² is how far it lies below a blind guess's. {GAIN_AND_ERROR}"
)
_NOT_IN_JSON = ("source", "scores", "seed", "forecasts")
_MODELS_PER_TABLE = 3
"""As many columns of gains as fit in a terminal of 80 characters."""


def figures(result: Evaluation) -> dict[str, Any]:
    parts = {name: part for name, part in vars(result).items() if name not in _NOT_IN_JSON}
    return {**vars(result.source), "models": result.scores, **parts}


def report(result: Evaluation) -> Report:
    against = "the final market."
    if result.against == "board":
        against = "those same odds, and an early board is easier to beat than the final market."
    sections = [Section("Scores", _SCORES, [_scores_table(result.scores)])]
    if len(result.pairs):
        note = "Each pair is scored on the same races."
        sections.append(Section("Model against model", note, [_pairs_table(result.pairs)]))
    return Report(
        title=f"Forecasts on {result.source.label}",
        setup=[
            period(result.source),
            *basis(result, result.source, "Forecasts made"),
            f"Gains are over {against}",
        ],
        sections=[*sections, _seasons_section(result.seasons), _calibration_section(result.calibration)],
        warnings=result.warnings,
        sentences=[*result.ranking, *result.verdicts],
        data=data_of(result.source),
        seed=result.seed,
    )


def _scores_table(scores: pd.DataFrame) -> Table:
    rows = [
        (
            row.model,
            percent(row.accuracy),
            percent(row.top3),
            f"{row.log_loss:.4f}",
            f"{row.r2:.4f}",
            plus_minus(row.gain, row.gain_error),
        )
        for row in scores.itertuples()
    ]
    return table(["model", "accuracy", "top-3", "log loss", "R²", "gain ± error"], rows)


def _pairs_table(pairs: pd.DataFrame) -> Table:
    rows = [
        (row.better, row.worse, f"{row.gain:+.4f}", f"{row.low:+.4f} to {row.high:+.4f}")
        for row in pairs.itertuples()
    ]
    return table(["better", "worse", "gain", "95% interval"], rows, left=2)


def _seasons_section(seasons: pd.DataFrame) -> Section:
    models = list(seasons["model"].unique())
    tables = [
        _seasons_table(seasons, models[first : first + _MODELS_PER_TABLE])
        for first in range(0, len(models), _MODELS_PER_TABLE)
    ]
    chart = Chart(partial(_seasons_chart, seasons), "Gain over the market. Each whisker is a 95% interval.")
    return Section("By season", "", [chart, *tables], abreast=True)


def _seasons_table(seasons: pd.DataFrame, models: list[str]) -> Table:
    rows = [
        (season, count(part["races"].iloc[0]), *map(plus_minus, part["gain"], part["gain_error"]))
        for season, part in seasons[seasons["model"].isin(models)].groupby("season")
    ]
    return table(["season", "races", *(f"{model} gain" for model in models)], rows)


def _seasons_chart(seasons: pd.DataFrame) -> "charts.Figure":
    traces = [
        charts.points(model, part["season"], part["gain"], 2 * part["gain_error"], colour)
        for (model, part), colour in zip(seasons.groupby("model", sort=False), cycle(charts.COLOURS))
    ]
    return charts.by_group(traces, ".3~f", "gain", showlegend=True).update_yaxes(hoverformat="+.4f")


def _calibration_section(calibration: pd.DataFrame) -> Section:
    by_model = dict(tuple(calibration.groupby("model", sort=False)))
    tables = [_calibration_table(model, bands) for model, bands in by_model.items()]
    chart = Chart(partial(charts.calibration, by_model))
    compact = Columns(tables, padding=(1, 4))
    return Section("Calibration", charts.CALIBRATION, [chart, *tables], abreast=True, compact=compact)


def _calibration_table(model: str, bands: pd.DataFrame) -> Table:
    rows = [
        (row.band, count(row.runners), percent(row.predicted), percent(row.actual))
        for row in bands.itertuples()
    ]
    grid = table(["chance", "runners", "forecast", "won"], rows)
    grid.title = f"Did {model}'s chances come true?"
    return grid
