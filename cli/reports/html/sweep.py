"""A sweep's page."""

from collections.abc import Iterator

from plotly.graph_objects import Figure, Heatmap

from gayau.cli.reports import backtest_parts as parts
from gayau.cli.reports import sweep as report
from gayau.cli.reports.html import betting, charts
from gayau.cli.reports.html.page import Notes, Page, Section
from gayau.research.sweeps.result import Sweep
from gayau.support.words import counted

_MOST_LISTED = 25
_MOST_LABELLED = 400
_SCALE = [(0, "#e57a6b"), (0.5, "#f1f2f4"), (1, "#4fb584")]


def page(result: Sweep) -> Page:
    words = report.heading(result), report.sentence(result), report.setup(result), report.asked(result)
    return betting.page(result, *words, _sections(result), result.seed, result.bankroll)


def _sections(result: Sweep) -> Iterator[Section]:
    if result.best and not result.no_bets:
        curves = [("walk forward", result.summary.curve), ("best cell", result.best.curve)]
        note = "The best cell made the most profit, but nobody could have known to choose it."
        yield betting.bankroll(curves, result.closed, result.source, result.bankroll, note)
    if result.best:
        yield Section("Figures", "", [report.totals(result), Notes(report.notes(result))])
        yield Section(
            "Heat map",
            "Each cell's ROI, in hindsight. The framed one made the most profit, and a gap made no bets.",
            [_heat_map(result)],
        )
    yield Section("Cells", "", [report.cells(result, _MOST_LISTED)])
    if not result.no_bets:
        yield Section("The walk forward", "", [report.walk(result)])
        yield from betting.breakdowns(result.breakdowns.values(), result.source)
        yield betting.bets(result.ledger, "Every bet of the walk forward.", result.source)


def _heat_map(result: Sweep) -> Figure:
    """The grid's longest axis runs across, and each combination of the others has a row."""
    across = max(result.grid, key=lambda key: len(result.grid[key]))
    down = [key for key in result.grid if key != across]
    rows = [charts.label(", ".join(parts.setting(values[key]) for key in down)) for values in result.tries]
    columns = [charts.label(parts.setting(values[across])) for values in result.tries]
    roi = result.cells["roi"]
    # A few cells with a handful of bets must not use up the whole scale.
    reach = max(roi.abs().quantile(0.9), 0.01)
    heat = Heatmap(
        x=columns,
        y=rows,
        z=roi,
        text=[counted(bets, "bet") for bets in result.cells["bets"]],
        zmin=-reach,
        zmax=reach,
        colorscale=_SCALE,
        showscale=False,
        xgap=2,
        ygap=2,
        hoverongaps=False,
        texttemplate="%{z:+.1%}" if len(roi) <= _MOST_LABELLED else None,
        hovertemplate="%{x} %{y}<br>ROI %{z:+.1%} on %{text}<extra></extra>",
    )
    chart = charts.figure([heat], min(90 + 30 * len(set(rows)), 1200))
    if result.best:
        x, y = (list(dict.fromkeys(names)).index(names[result.best.cell]) for names in (columns, rows))
        chart.add_shape(
            type="rect",
            x0=x - 0.5,
            x1=x + 0.5,
            y0=y - 0.5,
            y1=y + 0.5,
            line={"color": charts.BLUE, "width": 4},
        )
    axis = {"type": "category", "showgrid": False}
    chart.update_xaxes(axis, title_text=charts.label(across))
    return chart.update_yaxes(axis, title_text=charts.label(", ".join(down)), autorange="reversed")
