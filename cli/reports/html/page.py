"""What a page is made of, and how it becomes one file."""

import math
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.graph_objects import Figure
from plotly.offline import get_plotlyjs
from rich.table import Table
from rich.text import Text

from gayau.api.vocabulary import Source
from gayau.cli.reports.answers import Answer
from gayau.cli.reports.html.ledger import Ledger
from gayau.cli.reports.terminal import period

_MOST_ACROSS = 4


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

    @property
    def through_time(self) -> bool:
        return any(isinstance(block, Figure) and block.layout.xaxis.type == "date" for block in self.blocks)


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
    answers: Sequence[Answer] = ()
    tiles: Sequence[Tile] = ()

    @property
    def has_ledger(self) -> bool:
        return any(isinstance(block, Ledger) for section in self.sections for block in section.blocks)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def data_of(source: Source) -> str:
    return f"{source.label}: {period(source)}" if source.simulated else period(source)


def render(page: Page, command: str | None) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {"kind": lambda block: type(block).__name__, "rows": _rows, "across": _across}
    return environment.get_template("page.html").render(
        page=page, command=command, version=version("gayau"), plotly=get_plotlyjs(), datatables=_datatables
    )


def _datatables() -> str:
    """The module that itables ships, as an address that holds all of it."""
    module = files("itables").joinpath("html/dt_bundle.js").read_bytes()
    return f"data:text/javascript;base64,{b64encode(module).decode()}"


def _across(columns: int) -> int:
    """On a phone, a row folds into as few lines as will do, of equal length."""
    return math.ceil(columns / math.ceil(columns / _MOST_ACROSS))


def _rows(table: Table) -> Iterable[tuple[Any, ...]]:
    return zip(*(column.cells for column in table.columns), strict=True)
