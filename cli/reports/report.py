"""The model of a report. Each command builds one `Report`, which the terminal and the page both draw."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure


class Answer(NamedTuple):
    """A question about a result, with a coloured answer of a word or two and then its reasons."""

    question: str
    short: str
    colour: str
    reasons: str


class Tile(NamedTuple):
    """A headline figure at the top of the page."""

    name: str
    figure: str
    note: str


@dataclass(frozen=True)
class Facts:
    """Lines of text, each beside its label."""

    lines: Sequence[tuple[str | Text, str | Text]]


@dataclass(frozen=True)
class Chart:
    """A chart on the page. It is given as a function, so that the terminal does not wait for it."""

    draw: Callable[[], "Figure"]
    caption: str = ""


@dataclass(frozen=True, eq=False)
class Ledger:
    """A table of bets on the page, which the reader can sort and filter."""

    bets: "pd.DataFrame"
    currency: str


@dataclass(frozen=True)
class Section:
    """A part of a report. The terminal prints its tables and facts, and then its note."""

    title: str
    note: str
    blocks: Sequence[Table | Facts | Chart | Ledger]
    abreast: bool = False
    """Whether the page puts the blocks side by side where there is room."""
    headed: bool = False
    """Whether the terminal begins with the title and the note, as the page does."""
    compact: RenderableType | None = None
    """What the terminal prints instead, where the blocks would not suit it."""


@dataclass(frozen=True, kw_only=True)
class Report:
    """All that is said about one result. The page begins with the conclusion; the terminal ends with it."""

    title: str
    command: str = ""
    """The command of a logged run. The terminal does not wrap it, so that it can be copied."""
    setup: Sequence[str] = ()
    """The lines under the title, which say what was run and on which data."""
    sections: Sequence[Section] = ()
    details: Iterable[Section] = ()
    """The further sections that only the page has. A generator spares the terminal their cost."""
    answers: Sequence[Answer] = ()
    tiles: Sequence[Tile] = ()
    warnings: Sequence[str] = ()
    sentences: Sequence[str] = ()
    """The conclusion."""
    word: str | None = None
    """`profit`, `loss` or `unproven`, if the conclusion is a verdict on money."""
    data: str = ""
    """With `seed`, what the page says is needed to reproduce the result."""
    seed: int | None = None
