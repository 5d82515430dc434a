"""A comparison's page."""

from gayau.cli.reports.html import charts
from gayau.cli.reports.html.page import Notes, Page, Section, Tile, capital
from gayau.cli.reports.workbench import compare as report
from gayau.research.runs.comparing import Comparison


def page(result: Comparison) -> Page:
    a, b, curve, seasons = result.a, result.b, result.curve, result.seasons
    form = charts.PERCENT if result.measure == "roi" else ".4~f"
    lines = [
        charts.line(a.name, curve["date"], curve["a"], charts.GREY),
        charts.line(b.name, curve["date"], curve["b"], charts.COLOURS[1]),
        charts.line("B less A", curve["date"], curve["b"] - curve["a"], charts.BLUE),
    ]
    margin = seasons["high"] - seasons["difference"]
    leads = charts.points("B less A", seasons["season"], seasons["difference"], margin, charts.BLUE)
    interval = f"95%: {report.written(result, result.low)} to {report.written(result, result.high)}"
    return Page(
        title=report.heading(result),
        sentences=[result.sentence],
        setup=[report.setup(result)],
        warnings=result.warnings,
        tiles=[
            Tile("A", report.written(result, a.figure), a.name),
            Tile("B", report.written(result, b.figure), b.name),
            Tile("B less A", report.written(result, result.difference), interval),
        ],
        sections=[
            Section(
                "Through time",
                "How each figure built up, race day by race day.",
                [charts.through_time(lines, form), Notes(report.sides(result))],
            ),
            Section(
                "By season",
                "B less A. Each whisker is a 95% interval.",
                [charts.by_group([leads], form), report.seasons(result)],
                abreast=True,
            ),
        ],
        data=f"{capital(result.data)}: {result.races:,} races, {result.first} to {result.last}.",
        seed=None,
    )
