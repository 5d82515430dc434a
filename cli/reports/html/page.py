"""What a page is made of, and how it becomes one file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs
from rich.table import Table
from rich.text import Text

from gayau.api.vocabulary import Source
from gayau.cli.reports.html.ledger import Ledger
from gayau.cli.reports.terminal import period


@dataclass(frozen=True)
class Notes:
    """Sentences, each under a label."""

    notes: Iterable[tuple[str | Text, str]]


@dataclass(frozen=True)
class Section:
    title: str
    caption: str
    blocks: Sequence[Figure | Table | Notes | Ledger]
    """Tables are the terminal's own, so the two reports cannot disagree."""
    abreast: bool = False
    """Whether the blocks stand side by side where there is room."""


@dataclass(frozen=True)
class Tile:
    name: str
    figure: str
    note: str = ""


@dataclass(frozen=True)
class Page:
    title: str
    sentences: Sequence[str]
    """The verdict."""
    sections: Sequence[Section]
    data: str
    seed: int | None
    word: str | None = None
    """Profit, loss or unproven, for a verdict on money."""
    setup: Sequence[str] = ()
    warnings: Sequence[str] = ()
    tiles: Sequence[Tile] = ()


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def data_of(source: Source) -> str:
    return f"{capital(source.label)}: {period(source)}"


def render(page: Page, command: str | None) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {"kind": lambda block: type(block).__name__, "rows": _rows}
    return environment.get_template("page.html").render(
        page=page, command=command, version=version("gayau"), plotly=get_plotlyjs()
    )


def _rows(table: Table) -> Iterable[tuple[Any, ...]]:
    return zip(*(column.cells for column in table.columns), strict=True)
