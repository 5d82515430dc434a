"""The report of `compare`: two runs, or two fits, side by side."""

from functools import partial

from rich.table import Table

from gayau.api.evaluating import Comparison
from gayau.cli.reports import charts
from gayau.cli.reports.figures import GAIN, capital, count, figure
from gayau.cli.reports.report import Chart, Facts, Report, Section, Tile
from gayau.cli.reports.terminal import table
from gayau.support.messages import plural

_TEXT_FORMATS = {"roi": "+.1%", "gain": "+.4f"}
_AXIS_FORMATS = {"roi": charts.PERCENT, "gain": ".4~f"}
_MEASURES = {"roi": "ROI.", "gain": f"gain over the market. {GAIN}"}


def report(result: Comparison) -> Report:
    a, b, period = result.a, result.b, f"{result.first} to {result.last}"
    shared = plural(result.races, "shared race")
    text = partial(figure, form=_TEXT_FORMATS[result.measure])
    sides = [
        (label, ": ".join(filter(None, [side.name, side.description])))
        for label, side in (("A", a), ("B", b))
    ]
    curve = Chart(partial(_curve_chart, result), "How each figure built up, race day by race day.")
    seasons = Chart(partial(_seasons_chart, result), "B less A. Each whisker is a 95% interval.")
    return Report(
        title=f"Comparison of {b.name} with {a.name} on {result.data}",
        setup=[f"{shared}, {period}. Each figure is the {_MEASURES[result.measure]}"],
        tiles=[
            Tile("A", text(a.figure), a.name),
            Tile("B", text(b.figure), b.name),
            Tile("B less A", text(result.difference), f"95%: {text(result.low)} to {text(result.high)}"),
        ],
        sections=[
            Section("Through time", "", [curve, Facts(sides)]),
            Section("By season", "", [seasons, _seasons_table(result)], abreast=True),
        ],
        warnings=result.warnings,
        sentences=[result.sentence],
        data=f"{capital(result.data)}: {result.races:,} races, {period}.",
    )


def _seasons_table(result: Comparison) -> Table:
    overall = result.a.figure, result.b.figure, result.difference, result.low, result.high
    grid = table(["season", "races", "A", "B", "B less A", "95% interval"], [])
    for name, races, *figures in [*result.seasons.itertuples(index=False), ("all", result.races, *overall)]:
        a, b, lead, low, high = (figure(value, _TEXT_FORMATS[result.measure]) for value in figures)
        interval = "-" if low == "-" else f"{low} to {high}"
        grid.add_row(name, count(races), a, b, lead, interval, style="bold" if name == "all" else None)
    return grid


def _curve_chart(result: Comparison) -> "charts.Figure":
    curve = result.curve
    lines = [
        charts.line(result.a.name, curve["date"], curve["a"], charts.GREY),
        charts.line(result.b.name, curve["date"], curve["b"], charts.COLOURS[1]),
        charts.line("B less A", curve["date"], curve["b"] - curve["a"], charts.BLUE),
    ]
    return charts.through_time(lines, _AXIS_FORMATS[result.measure])


def _seasons_chart(result: Comparison) -> "charts.Figure":
    seasons = result.seasons
    margin = seasons["high"] - seasons["difference"]
    points = charts.points("B less A", seasons["season"], seasons["difference"], margin, charts.BLUE)
    return charts.by_group([points], _AXIS_FORMATS[result.measure])
