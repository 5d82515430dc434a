"""The charts of the pages, in colours that suit light and dark backgrounds alike.

Traces are plain dicts, and Plotly is imported only to draw, so that a terminal report does not wait for it.
"""

import html
from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gayau.support.messages import plural

if TYPE_CHECKING:
    from plotly.graph_objects import Figure, Scatter

    from gayau.api.results import Source

BLUE, GREY, GREEN, RED = "#2f74d0", "#8b939e", "#2a9560", "#d4503f"
COLOURS = (BLUE, "#e08a1e", GREEN, "#9467bd", RED, "#17a2b8", "#b5739d")
MONEY, PERCENT = "$,.0f", ".1~%"
"""In a Plotly format, $ stands for the currency, which the page's script reads from the chart's `meta`."""

CALIBRATION = (
    "Every runner, grouped by its forecast chance of winning. A point above zero means that such runners won "
    "more often than forecast. Each whisker is a 95% interval."
)

_HEADROOM, _SMALL_GROUP = 0.5, 0.15
"""An axis of ROIs ends this far above the best group, ignoring those under this part of the median's bets."""
_MOST_LABELLED_CELLS = 400
_HEAT_SCALE = [(0, "#e57a6b"), (0.5, "#f1f2f4"), (1, "#4fb584")]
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
    """Escape text for Plotly, which reads tags in whatever it draws."""
    return html.escape(str(text), quote=False)


def figure(traces: Iterable[Any], height: int = 340, **layout: Any) -> "Figure":
    """Draw traces in the pages' style."""
    from plotly.graph_objects import Figure

    return Figure(list(traces), {"template": {"layout": _STYLE}, "height": height}).update_layout(**layout)


def line(name: str, x: Any, y: Any, colour: str, **style: Any) -> "Scatter":
    from plotly.graph_objects import Scatter

    return Scatter(x=x, y=y, name=label(name), mode="lines", line={"color": colour, "width": 2} | style)


def whiskers(value: Any, low: Any, high: Any, colour: str) -> dict[str, Any]:
    """Return a trace's error bars."""
    return {"array": high - value, "arrayminus": value - low, "color": colour, "thickness": 1.2, "width": 0}


def points(name: str, x: pd.Series, y: pd.Series, margin: pd.Series | None, colour: str) -> dict[str, Any]:
    """Return a trace of markers, with error bars if there is a margin."""
    errors = None if margin is None else whiskers(y, y - margin, y + margin, colour)
    marker = {"color": colour, "size": 7}
    return {"x": x, "y": y, "name": label(name), "mode": "markers", "marker": marker, "error_y": errors}


def through_time(traces: Iterable[Any], form: str = MONEY, **layout: Any) -> "Figure":
    """Draw lines as steps along an axis of dates."""
    chart = figure(traces, hovermode="x unified", **layout)
    chart.update_traces(line_shape="hv", selector={"mode": "lines"})
    return chart.update_xaxes(type="date", hoverformat="%Y-%m-%d").update_yaxes(tickformat=form)


def by_group(traces: Iterable[Any], form: str, title: str = "", **layout: Any) -> "Figure":
    """Draw traces along an axis of names, even names that look like dates or numbers."""
    chart = figure(traces, scattermode="group", scattergap=0.6, **layout)
    chart.update_xaxes(type="category", showgrid=False, autotickangles=[0, -45, -90])
    return chart.update_yaxes(tickformat=form, title_text=title, rangemode="tozero")


def running_profit(
    lines: Mapping[str, tuple[np.ndarray, np.ndarray]],
    band: tuple[np.ndarray, np.ndarray, np.ndarray],
    floor: float,
    source: "Source",
) -> "Figure":
    """Draw one or two named lines of days and money, over a band of days, lows and highs."""
    days, low, high = band
    shading = {
        "x": np.append(days, days[::-1]),
        "y": np.append(low, high[::-1]).clip(min=floor),
        "name": "if the odds were right",
        "mode": "none",
        "fill": "toself",
        "fillcolor": _FAINT,
        "hoverinfo": "skip",
        "legendrank": 2000,
    }
    traces = [
        line(name, dates, amounts.clip(min=floor), colour, width=width)
        for (name, (dates, amounts)), colour, width in zip(
            lines.items(), (BLUE, GREY), (2, 1.3), strict=False
        )
    ]
    # The first line is drawn last, so that it lies on top.
    return _money_through_time([shading, *reversed(traces)], source, height=360, legend_traceorder="reversed")


def drawdown(name: str, curve: pd.DataFrame, source: "Source") -> "Figure":
    """Draw each day's fall from the last peak."""
    falls = line(name, curve["date"].to_numpy("datetime64[D]"), -curve["drawdown"], BLUE, width=1.3)
    title = {"text": "Fall from the last peak", "x": 0, "font_size": 13}
    return _money_through_time(
        [falls], source, height=180, showlegend=False, title=title, margin_t=28, yaxis_rangemode="tozero"
    )


def _money_through_time(traces: list[Any], source: "Source", **layout: Any) -> "Figure":
    """Draw money over a result's period, with a fixed margin so that such charts line up."""
    period, meta = [source.first, source.last], {"currency": label(source.currency)}
    return through_time(traces, margin_l=88, xaxis_range=period, meta=meta, **layout)


def heat_map(columns: list[str], rows: list[str], cells: pd.DataFrame, framed: int) -> "Figure":
    """Draw the ROI of a sweep's cells, each at its named column and row, with a frame around one."""
    columns, rows, roi = list(map(label, columns)), list(map(label, rows)), cells["roi"]
    # A few cells with a handful of bets must not use up the whole scale.
    limit = max(roi.abs().quantile(0.9), 0.01)
    heat = {
        "type": "heatmap",
        "x": columns,
        "y": rows,
        "z": roi,
        "text": [plural(bets, "bet") for bets in cells["bets"]],
        "zmin": -limit,
        "zmax": limit,
        "colorscale": _HEAT_SCALE,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hoverongaps": False,
        "texttemplate": "%{z:+.1%}" if len(roi) <= _MOST_LABELLED_CELLS else None,
        "hovertemplate": "%{x} %{y}<br>ROI %{z:+.1%} on %{text}<extra></extra>",
    }
    chart = figure([heat], min(90 + 30 * len(set(rows)), 1200))
    x, y = (list(dict.fromkeys(names)).index(names[framed]) for names in (columns, rows))
    frame = {"color": BLUE, "width": 4}
    chart.add_shape(type="rect", x0=x - 0.5, x1=x + 0.5, y0=y - 0.5, y1=y + 0.5, line=frame)
    axis = {"type": "category", "showgrid": False}
    return chart.update_xaxes(axis).update_yaxes(axis, autorange="reversed")


def returns(groups: pd.DataFrame) -> "Figure":
    """Draw each ROI of a breakdown, with its interval and the ROI that was predicted."""
    names, roi = groups.iloc[:, 0].map(label), groups["roi"]
    bars = {
        "type": "bar",
        "x": names,
        "y": roi,
        "name": "ROI, with its 95% interval",
        "marker": {"color": np.where(roi > 0, GREEN, RED), "opacity": 0.45},
        "error_y": whiskers(roi, groups["roi_low"], groups["roi_high"], _SLATE),
        "hovertemplate": "%{x}: %{y:+.1%}<extra></extra>",
    }
    predicted = points("predicted", names, groups["predicted"], None, BLUE)
    # The interval of longshots, or the ROI of a few bets, can be enough to flatten every other group.
    large = groups[groups["bets"] >= groups["bets"].median() * _SMALL_GROUP]
    limits = {"clipmin": -1.05, "clipmax": np.append(large[["roi", "predicted"]], 0).max() + _HEADROOM}
    height = max(340, 24 * len(groups))
    return by_group([bars, predicted], PERCENT, height=height, yaxis_autorangeoptions=limits)


def calibration(models: Mapping[str, pd.DataFrame]) -> "Figure":
    """Draw how often runners won beyond their forecast, which shows faults that a diagonal would hide."""
    hover = "%{customdata[0]:,} runners: forecast %{customdata[1]:.1%}, won %{customdata[2]:.1%}"
    traces = []
    for (name, bands), colour in zip(models.items(), cycle(COLOURS)):
        excess, margin = bands["actual"] / bands["predicted"] - 1, 2 * bands["error"] / bands["predicted"]
        trace = points(name, bands["band"], excess, margin, GREY if name == "market" else colour)
        traces.append(
            trace | {"customdata": bands[["runners", "predicted", "actual"]], "hovertemplate": hover}
        )
    chances = {row.band: row.predicted for bands in models.values() for row in bands.itertuples()}
    chart = by_group(traces, PERCENT, "winners beyond the forecast", showlegend=True)
    return chart.update_xaxes(
        title_text="forecast chance", categoryarray=sorted(chances, key=chances.__getitem__)
    )
