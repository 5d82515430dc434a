"""The kinds of chart that pages use. Their colours suit light and dark pages alike."""

# Plotly loads a class when it is first named, which annotations must not do to a terminal report.
from __future__ import annotations

import html
from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

BLUE, GREY, GREEN, RED = "#2f74d0", "#8b939e", "#2a9560", "#d4503f"
COLOURS = (BLUE, "#e08a1e", GREEN, "#9467bd", RED, "#17a2b8", "#b5739d")
MONEY, PERCENT = "$,.0f", ".1~%"
"""In a Plotly format, $ stands for the currency, which the page's script reads from the chart's `meta`."""

_HEADROOM, _SIZEABLE = 0.5, 0.15
_SLATE = "#6b7480"
_FAINT = "rgba(139, 147, 158, 0.2)"
_CLEAR = "rgba(0, 0, 0, 0)"
_AXIS = {
    "gridcolor": _FAINT,
    "zerolinecolor": GREY,
    "automargin": True,
    "ticklabelstandoff": 4,
    "title": {"standoff": 8},
}
_STYLE = {
    "paper_bgcolor": _CLEAR,
    "plot_bgcolor": _CLEAR,
    "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
    "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "traceorder": "normal"},
    "hoverlabel": {"namelength": -1},
    "xaxis": _AXIS,
    "yaxis": _AXIS,
}


def label(text: object) -> str:
    """Plotly reads tags in any text that it draws."""
    return html.escape(str(text), quote=False)


def figure(traces: Iterable[Any], height: int = 340, **layout: Any) -> go.Figure:
    return go.Figure(list(traces), {"template": {"layout": _STYLE}, "height": height}).update_layout(**layout)


def line(name: str, x: Any, y: Any, colour: str, **style: Any) -> go.Scatter:
    return go.Scatter(x=x, y=y, name=label(name), mode="lines", line={"color": colour, "width": 2} | style)


def band(name: str, x: np.ndarray, low: np.ndarray, high: np.ndarray) -> go.Scatter:
    return go.Scatter(
        x=np.append(x, x[::-1]),
        y=np.append(low, high[::-1]),
        name=name,
        mode="none",
        fill="toself",
        fillcolor=_FAINT,
        hoverinfo="skip",
        legendrank=2000,
    )


def through_time(traces: Iterable[go.Scatter], form: str = MONEY, **layout: Any) -> go.Figure:
    chart = figure(traces, hovermode="x unified", **layout)
    chart.update_traces(line_shape="hv", selector={"mode": "lines"})
    return chart.update_xaxes(type="date", hoverformat="%Y-%m-%d").update_yaxes(tickformat=form)


def whiskers(value: Any, low: Any, high: Any, colour: str) -> dict[str, Any]:
    return {"array": high - value, "arrayminus": value - low, "color": colour, "thickness": 1.2, "width": 0}


def points(name: str, x: pd.Series, y: pd.Series, margin: pd.Series, colour: str) -> go.Scatter:
    errors = whiskers(y, y - margin, y + margin, colour)
    marker = {"color": colour, "size": 7}
    return go.Scatter(x=x, y=y, name=label(name), mode="markers", marker=marker, error_y=errors)


def by_group(traces: Iterable[Any], form: str, title: str = "", **layout: Any) -> go.Figure:
    """A chart whose horizontal axis is names, even names that look like dates or numbers."""
    chart = figure(traces, scattermode="group", scattergap=0.6, **layout)
    chart.update_xaxes(type="category", showgrid=False, autotickangles=[0, -45, -90])
    return chart.update_yaxes(tickformat=form, title_text=title, rangemode="tozero")


def returns(groups: pd.DataFrame) -> go.Figure:
    """Each group's ROI with its interval, from a breakdown."""
    names, roi = groups.iloc[:, 0].map(label), groups["roi"]
    bars = go.Bar(
        x=names,
        y=roi,
        name="ROI, with its 95% interval",
        marker={"color": np.where(roi > 0, GREEN, RED), "opacity": 0.45},
        error_y=whiskers(roi, groups["roi_low"], groups["roi_high"], _SLATE),
        hovertemplate="%{x}: %{y:+.1%}<extra></extra>",
    )
    predicted = go.Scatter(
        x=names, y=groups["predicted"], name="predicted", mode="markers", marker={"color": BLUE, "size": 7}
    )
    # The interval of longshots, or the ROI of a few bets, can be enough to flatten every other group.
    sizeable = groups[groups["bets"] >= groups["bets"].median() * _SIZEABLE]
    highest = np.append(sizeable[["roi", "predicted"]], 0).max() + _HEADROOM
    limits = {"clipmin": -1.05, "clipmax": highest}
    height = max(340, 24 * len(groups))
    return by_group([bars, predicted], PERCENT, height=height, yaxis_autorangeoptions=limits)


def calibration(models: Mapping[str, pd.DataFrame]) -> go.Figure:
    """How often runners won beyond their forecast, which shows faults that a diagonal would hide."""
    traces = []
    for (name, bands), colour in zip(models.items(), cycle(COLOURS)):
        colour, excess = GREY if name == "market" else colour, bands["actual"] / bands["predicted"] - 1
        trace = points(name, bands["band"], excess, 2 * bands["error"] / bands["predicted"], colour)
        trace.customdata = bands[["runners", "predicted", "actual"]]
        trace.hovertemplate = (
            "%{customdata[0]:,} runners: forecast %{customdata[1]:.1%}, won %{customdata[2]:.1%}"
        )
        traces.append(trace)
    order = {row.band: row.predicted for each in models.values() for row in each.itertuples()}
    chart = by_group(traces, PERCENT, "winners beyond the forecast", showlegend=True)
    return chart.update_xaxes(
        title_text="forecast chance", categoryarray=sorted(order, key=order.__getitem__)
    )


CALIBRATION = (
    "Every runner, grouped by its forecast chance of winning. A point above zero means that such runners won "
    "more often than forecast. Each whisker is a 95% interval."
)
