"""The pages of the two reproductions."""

from collections.abc import Iterator, Sequence
from itertools import cycle

import pandas as pd
from plotly.graph_objects import Bar, Figure, Histogram, Scatter
from rich.text import Text

from gayau.api.reproducing import Claim, GaYau, ProfitLoss
from gayau.cli.reports import reproduce as report
from gayau.cli.reports.html import charts
from gayau.cli.reports.html.page import Notes, Page, Section, capital, data_of
from gayau.cli.reports.terminal import period


def ga_yau(result: GaYau) -> Page:
    sections = [
        _claims(result.claims),
        Section("How often the top pick won", "On the test races.", [_accuracy(result.table)]),
        Section("Scores", report.agreement(result), report.scores(result)),
        Section("Loss by epoch", "Solid on the training races, dotted on dev.", [_curves(result.curves)]),
    ]
    return Page(
        title=report.ga_yau_heading(result),
        sentences=[result.verdict],
        setup=[period(result.source), report.ga_yau_method(result)],
        sections=sections,
        data=data_of(result.source),
        seed=result.seed,
    )


def profit_loss(result: ProfitLoss) -> Page:
    return Page(
        title=report.profit_loss_heading(result),
        sentences=[result.verdict],
        setup=[report.matches(result), result.method],
        warnings=result.notes,
        sections=list(_football(result)),
        data=f"{capital(result.label)}: {report.matches(result)}",
        seed=result.seed,
    )


def _claims(claims: Sequence[Claim]) -> Section:
    notes = [
        (Text(each.verdict, report.COLOURS[each.verdict]), f"{each.statement}\n{each.evidence}")
        for each in claims
    ]
    return Section("The claims", "", [Notes(notes)])


def _accuracy(table: pd.DataFrame) -> Figure:
    test = table[table["part"] == "test"]
    names, accuracy = test["model"].map(charts.label), test["accuracy"]
    measured = Bar(
        x=accuracy,
        y=names,
        name="measured, with its 95% interval",
        orientation="h",
        marker={"color": charts.BLUE, "opacity": 0.45},
        error_x=charts.whiskers(accuracy, test["accuracy_low"], test["accuracy_high"], charts.GREY),
    )
    marker = {"color": charts.RED, "size": 9, "symbol": "diamond"}
    published = Scatter(
        x=test["published_accuracy"], y=names, name="published", mode="markers", marker=marker
    )
    chart = charts.figure([measured, published], 90 + 30 * len(test), xaxis_tickformat=charts.PERCENT)
    return chart.update_yaxes(autorange="reversed", showgrid=False)


def _curves(curves: pd.DataFrame) -> Figure:
    traces = [
        charts.line(model, losses["epoch"], losses[part], colour, dash=dash).update(
            legendgroup=model, showlegend=part == "train"
        )
        for (model, losses), colour in zip(curves.groupby("model", sort=False), cycle(charts.COLOURS))
        for part, dash in (("train", "solid"), ("dev", "dot"))
    ]
    return charts.figure(traces, 400, xaxis_title_text="epoch", yaxis_title_text="log loss")


def _football(result: ProfitLoss) -> Iterator[Section]:
    yield _claims(result.claims)
    yield Section("Profit", "", [report.experiments(result)])
    if len(result.splits):
        caption = "Validation profit a match, in each random split of the same matches."
        yield Section("Split by split", caption, [_splits(result), report.spread(result.splits)])
    days, totals = result.running["date"], result.running.drop(columns="date")
    lines = [
        charts.line(name, days, totals[name], colour) for name, colour in zip(totals, cycle(charts.COLOURS))
    ]
    caption = "On a stake of 1 a match, in matches later than those that the network learnt from."
    yield Section("Running profit", caption, [charts.through_time(lines, ",.1~f", showlegend=True)])


def _splits(result: ProfitLoss) -> Figure:
    traces = [
        Histogram(
            x=part["validation"], name=network, marker_color=colour, opacity=0.55, nbinsx=30, bingroup="all"
        )
        for (network, part), colour in zip(
            result.splits.groupby("network", sort=False), cycle(charts.COLOURS)
        )
    ]
    chart = charts.figure(traces, barmode="overlay", xaxis_title_text="profit", yaxis_title_text="splits")
    return chart.add_vline(result.published["validation"], line_color=charts.RED, annotation_text="published")
