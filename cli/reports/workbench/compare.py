"""Two runs, or two fits, side by side."""

from rich.table import Table

from gayau.cli.reports.figures import GAIN, count, figure
from gayau.cli.reports.terminal import console, labelled, print_json, table, title, warn
from gayau.research.runs.comparing import Comparison
from gayau.support.words import counted

_FORMS = {"roi": "+.1%", "gain": "+.4f"}
MEASURES = {"roi": "ROI", "gain": "gain over the market"}


def show(result: Comparison) -> None:
    title(heading(result))
    console.print(setup(result), "", labelled(sides(result)), "", seasons(result), "", sep="\n")
    warn(result.warnings)
    console.print(result.sentence, style="bold")


def show_json(result: Comparison) -> None:
    print_json(result.figures())


def heading(result: Comparison) -> str:
    return f"Comparison of {result.b.name} with {result.a.name} on {result.data}"


def setup(result: Comparison) -> str:
    shared = f"{counted(result.races, 'shared race')}, {result.first} to {result.last}."
    return f"{shared} Each figure is the {MEASURES[result.measure]}." + f" {GAIN}" * (
        result.measure == "gain"
    )


def sides(result: Comparison) -> list[tuple[str, str]]:
    both = {"A": result.a, "B": result.b}
    return [(label, ": ".join(filter(None, [side.name, side.description]))) for label, side in both.items()]


def written(result: Comparison, value: float) -> str:
    return figure(value, _FORMS[result.measure])


def seasons(result: Comparison) -> Table:
    whole = (
        "all",
        result.races,
        result.a.figure,
        result.b.figure,
        result.difference,
        result.low,
        result.high,
    )
    grid = table(["season", "races", "A", "B", "B less A", "95% interval"], [])
    for name, races, *figures in [*result.seasons.itertuples(index=False), whole]:
        a, b, lead, low, high = (written(result, value) for value in figures)
        interval = "-" if low == "-" else f"{low} to {high}"
        grid.add_row(name, count(races), a, b, lead, interval, style="bold" if name == "all" else None)
    return grid
