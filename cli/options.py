"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class BoardChoice(StrEnum):
    preoff = "preoff"
    none = "none"
    final = "final"
    any = "any"


def pairs(texts: list[str] | None, option: str = "--set") -> dict[str, str]:
    """A repeated KEY=VALUE option as a dict."""
    for text in texts or []:
        if "=" not in text:
            raise typer.BadParameter(f"'{text}' has no '='. Write it as KEY=VALUE.", param_hint=option)
    return dict(text.split("=", 1) for text in texts or [])


From = Annotated[str | None, typer.Option("--from", metavar="DATE", help="The first day.")]
To = Annotated[str | None, typer.Option("--to", metavar="DATE", help="The last day, included.")]
ModelName = Annotated[
    str | None,
    typer.Option("--model", metavar="NAME", help="The model whose forecasts to use. [default: ensemble]"),
]
ForecastsFile = Annotated[
    Path | None,
    typer.Option(
        "--forecasts", metavar="FILE", help="Your own forecasts: date, race_no, number, probability."
    ),
]
Odds = Annotated[
    BoardChoice | None,
    typer.Option(
        "--odds",
        help="What a race is decided on: its last board before the off, the card alone, the final odds "
        "(hindsight), or a board where there is one and else the final odds. "
        "[default: preoff; any for evaluate and models that take odds]",
    ),
]
At = Annotated[
    str | None,
    typer.Option(
        "--at", metavar="10m|12:00", help="Use the last board read this long before the off, or by this time."
    ),
]
Venues = Annotated[
    list[str] | None, typer.Option("--venue", metavar="VENUE", help="Only races at this venue. Repeatable.")
]
Where = Annotated[
    list[str] | None,
    typer.Option(
        "--where", metavar="CONDITION", help='Only such races, as in "distance >= 1600". Repeatable.'
    ),
]
Set = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. Repeatable.")
]
Seed = Annotated[
    int, typer.Option("--seed", min=0, max=2**31, metavar="N", help="The same seed gives the same result.")
]
Jobs = Annotated[
    int | None, typer.Option("--jobs", metavar="N", help="Processes to use. [default: one a core]")
]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of the report.")]
Html = Annotated[
    Path | None, typer.Option("--html", metavar="FILE", help="Also write a self-contained page.")
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="NAME", help="A pre-race column of your table, as a feature. Repeatable."
    ),
]
FeaturesFile = Annotated[
    Path | None,
    typer.Option("--features", metavar="FILE.py", help="A file with a features(runners) function."),
]
Map = Annotated[
    list[str] | None,
    typer.Option(
        "--map", metavar="COLUMN=NAME", help="Read your COLUMN as gayau's NAME, or 'ignore'. Repeatable."
    ),
]
DateOrder = Annotated[
    str | None,
    typer.Option("--date-order", metavar="dmy|mdy|ymd", help="How to read a date such as 03/04/2024."),
]
