"""A paper's published figures beside the measured ones, and which of its claims hold."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from rich.table import Table
from rich.text import Text

from gayau.api.reproducing import Claim, GaYau, ProfitLoss
from gayau.cli.reports import charts
from gayau.cli.reports.figures import capital, count, data_of, figure, percent, period
from gayau.cli.reports.report import Chart, Facts, Report, Section
from gayau.cli.reports.terminal import table

_COLOURS = {"holds": "green", "fails": "red", "unproven": "yellow"}
_EPOCHS_SHOWN = 7
_QUANTILES = {"worst": 0.0, "5%": 0.05, "median": 0.5, "95%": 0.95, "best": 1.0}


def ga_yau_report(result: GaYau) -> Report:
    method = (
        f"Trained on {count(result.races['train'])} earlier races, with final odds. "
        f"DH_v1 is the mean of {result.seeds} seeds. Rates are per cent, with 95% intervals."
    )
    low, high = result.agreement.interval
    agreement = (
        f"DH_v1 picks the favourite in {percent(result.agreement.value)} of test races "
        f"({percent(low)} to {percent(high)}); published: {percent(result.published_agreement)}."
    )
    scores = [
        _score_table(f"{part}, {count(result.races[part])} races", models)
        for part, models in result.table.groupby("part")
    ]
    accuracy = Chart(lambda: _accuracy_chart(result.table), "On the test races.")
    losses = Chart(lambda: _loss_chart(result.curves), "Solid on the training races, dotted on dev.")
    return Report(
        title=f"Ga Yau on {result.source.label}",
        setup=[period(result.source), method],
        sections=[
            _claims(result.claims),
            Section("How often the top pick won", "", [accuracy]),
            Section("Scores", agreement, scores),
            Section("Loss by epoch", "", [losses], compact=_loss_table(result.curves)),
        ],
        sentences=[result.verdict],
        data=data_of(result.source),
        seed=result.seed,
    )


def profit_loss_report(result: ProfitLoss) -> Report:
    matches = f"{count(result.matches)} matches, {result.first} to {result.last}."
    if result.left_out:
        matches += f" Left out: {count(result.left_out)} without a result or prices."
    sections = [_claims(result.claims), Section("Profit", "", [_profit_table(result)])]
    if len(result.splits):
        caption = "Validation profit a match, in each random split of the same matches."
        histogram = Chart(lambda: _splits_chart(result), caption)
        sections.append(Section("Split by split", "", [histogram, _splits_table(result.splits)]))
    caption = "On a stake of 1 a match, in matches later than those that the network learnt from."
    sections.append(Section("Running profit", "", [Chart(lambda: _running_chart(result.running), caption)]))
    return Report(
        title=f"The profit loss on {result.label}",
        setup=[matches, result.method],
        sections=sections,
        warnings=result.notes,
        sentences=[result.verdict],
        data=f"{capital(result.label)}: {matches}",
        seed=result.seed,
    )


def _claims(claims: Sequence[Claim]) -> Section:
    lines = [
        (Text(claim.verdict, _COLOURS[claim.verdict]), f"{claim.statement}\n{claim.evidence}")
        for claim in claims
    ]
    return Section("The claims", "", [Facts(lines)])


def _profit_table(result: ProfitLoss) -> Table:
    rows = [
        (
            row.experiment,
            count(row.matches),
            figure(row.published, "+.2f"),
            f"{row.profit:+.3f}",
            f"{row.low:+.3f} to {row.high:+.3f}",
            f"{row.staked:.0%}",
        )
        for row in result.table.itertuples()
    ]
    return table(["on a stake of 1 a match", "matches", "paper", "profit", "95% interval", "staked"], rows)


def _score_table(heading: str, models: pd.DataFrame) -> Table:
    def rate(row: pd.Series, measure: str) -> tuple[str, str]:
        published, value, low, high = (
            figure(100 * row[name], ".1f")
            for name in (f"published_{measure}", measure, f"{measure}_low", f"{measure}_high")
        )
        return published, f"{value} ({low}-{high})"

    rows = [
        (row["model"], *rate(row, "accuracy"), *rate(row, "top3"), f"{row['log_loss']:.3f}")
        for _, row in models.iterrows()
    ]
    return table([heading, "paper", "accuracy", "paper", "top-3", "log loss"], rows)


def _loss_table(curves: pd.DataFrame) -> Table:
    epochs = np.unique(np.linspace(0, curves["epoch"].max(), _EPOCHS_SHOWN).round().clip(1).astype(int))
    shown = curves[curves["epoch"].isin(epochs)]
    rows = [
        (model if part == "train" else "", part, *(f"{loss:.3f}" for loss in losses[part]))
        for model, losses in shown.groupby("model", sort=False)
        for part in ("train", "dev")
    ]
    return table(["loss by epoch", "", *map(str, epochs)], rows, left=2)


def _splits_table(splits: pd.DataFrame) -> Table:
    rows = [
        (
            network if part == "train" else "",
            part.replace("_", " "),
            *(f"{profit:+.3f}" for profit in profits[part].quantile(list(_QUANTILES.values()))),
        )
        for network, profits in splits.groupby("network", sort=False)
        for part in ("train", "validation", "after_commission")
    ]
    return table(["spread of splits", "", *_QUANTILES], rows, left=2)


def _accuracy_chart(scores: pd.DataFrame) -> "go.Figure":
    test = scores[scores["part"] == "test"]
    names, accuracy = test["model"].map(charts.label), test["accuracy"]
    measured = go.Bar(
        x=accuracy,
        y=names,
        name="measured, with its 95% interval",
        orientation="h",
        marker={"color": charts.BLUE, "opacity": 0.45},
        error_x=charts.whiskers(accuracy, test["accuracy_low"], test["accuracy_high"], charts.GREY),
    )
    marker = {"color": charts.RED, "size": 9, "symbol": "diamond"}
    published = go.Scatter(
        x=test["published_accuracy"], y=names, name="published", mode="markers", marker=marker
    )
    chart = charts.figure([measured, published], 90 + 30 * len(test), xaxis_tickformat=charts.PERCENT)
    return chart.update_yaxes(autorange="reversed", showgrid=False)


def _loss_chart(curves: pd.DataFrame) -> "go.Figure":
    traces = [
        charts.line(model, losses["epoch"], losses[part], colour, dash=dash).update(
            legendgroup=model, showlegend=part == "train"
        )
        for (model, losses), colour in zip(curves.groupby("model", sort=False), cycle(charts.COLOURS))
        for part, dash in (("train", "solid"), ("dev", "dot"))
    ]
    return charts.figure(traces, 400, xaxis_title_text="epoch", yaxis_title_text="log loss")


def _splits_chart(result: ProfitLoss) -> "go.Figure":
    traces = [
        go.Histogram(
            x=part["validation"], name=network, marker_color=colour, opacity=0.55, nbinsx=30, bingroup="all"
        )
        for (network, part), colour in zip(
            result.splits.groupby("network", sort=False), cycle(charts.COLOURS)
        )
    ]
    chart = charts.figure(traces, barmode="overlay", xaxis_title_text="profit", yaxis_title_text="splits")
    return chart.add_vline(result.published["validation"], line_color=charts.RED, annotation_text="published")


def _running_chart(running: pd.DataFrame) -> "go.Figure":
    networks = zip(running.columns.drop("date"), cycle(charts.COLOURS))
    lines = [charts.line(name, running["date"], running[name], colour) for name, colour in networks]
    return charts.through_time(lines, ",.1~f", showlegend=True)
