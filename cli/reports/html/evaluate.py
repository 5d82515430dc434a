"""An evaluation's page."""

from collections.abc import Iterator
from itertools import cycle

import pandas as pd
from plotly.graph_objects import Figure

from gayau.api.evaluating import Evaluation
from gayau.cli.reports import evaluate as report
from gayau.cli.reports.html import charts
from gayau.cli.reports.html.page import Page, Section, data_of
from gayau.cli.reports.terminal import period


def page(result: Evaluation) -> Page:
    return Page(
        title=report.heading(result),
        sentences=report.conclusions(result),
        setup=[period(result.source), *report.setup(result)],
        warnings=result.warnings,
        sections=list(_sections(result)),
        data=data_of(result.source),
        seed=result.seed,
    )


def _sections(result: Evaluation) -> Iterator[Section]:
    models = list(result.seasons["model"].unique())
    yield Section(
        "Scores",
        report.SCORES,
        [report.scores(result)],
    )
    if len(result.pairs):
        yield Section("Model against model", "Each pair is scored on the same races.", [report.pairs(result)])
    yield Section(
        "By season",
        "Gain over the market. Each whisker is a 95% interval.",
        [_gains(result.seasons), report.seasons(result, models)],
        abreast=True,
    )
    bands = dict(tuple(result.calibration.groupby("model", sort=False)))
    tables = [report.calibration(result, model) for model in models]
    yield Section("Calibration", charts.CALIBRATION, [charts.calibration(bands), *tables], abreast=True)


def _gains(seasons: pd.DataFrame) -> Figure:
    traces = [
        charts.points(model, part["season"], part["gain"], 2 * part["gain_error"], colour)
        for (model, part), colour in zip(seasons.groupby("model", sort=False), cycle(charts.COLOURS))
    ]
    return charts.by_group(traces, ".3~f", "gain", showlegend=True).update_yaxes(hoverformat="+.4f")
