"""The kinds of source. Each circuit lists its published ones in a `formats.py` of its own."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from gayau.data.importing.sheets.sheet import Sheet

Sheets = list[tuple["Format", Sheet]]


@dataclass(frozen=True, eq=False)
class Format:
    """A kind of source: how its files are recognised, and made into sheets that `table.py` can read."""

    name: str
    rank: int
    """Where sources disagree the higher rank wins, and of equal ranks the later import."""
    credit: str = ""
    circuit: str | None = None
    is_table: Callable[[Sheet], bool] | None = None
    """Whether a table is of this format. Its headers are given in lower case, with _ for a space."""
    sign: bytes | None = None
    """A pattern that is found in every page or JSON file of this format."""
    read: Callable[[str, bytes], Sheets] | None = None
    """The sheets in such a file, given its name and content. None at all means that it is another's."""
    convert: Callable[[list[Sheet]], list[Sheet]] = list
    """From all the format's sheets, those of one shape stacked, to sheets with headers that are known."""
    hand_made: bool = False
    """Whether users make such tables, and so can mend a fault in one or say what a header means."""
    keeps_out_others: bool = False
    """Whether tables that lie among its files only look like results: trials, tips and the like."""
    has_placeholders: bool = False
    """Whether, until a meeting is run, it lists the previous meeting's race 1 under that meeting's date."""
    weak: Mapping[str, int] = field(default_factory=dict)
    """Columns that it gives badly, and the lower rank that they have."""
    by_horse: Callable[[Sheet], pd.DataFrame] | None = None
    """For files that name a horse and a day but no race: their rows, which merging matches with runs."""

    def __post_init__(self) -> None:
        _FORMATS.setdefault((self.name, self.circuit), self)

    def __reduce__(self) -> tuple[Callable[..., "Format"], tuple[dict[str, Any]]]:
        # Formats are compared by identity, which must survive the reading of files in worker processes.
        return _unpickle, (vars(self),)


_FORMATS: dict[tuple[str, str | None], Format] = {}


def _unpickle(fields: dict[str, Any]) -> Format:
    return _FORMATS.get((fields["name"], fields["circuit"])) or Format(**fields)


def marked(*marks: Set[str]) -> Callable[[Sheet], bool]:
    """The `is_table` of a format each of whose tables has all the headers of one of the marks."""
    return lambda sheet: any(mark <= set(sheet.headers) for mark in marks)


OWN = Format("your tables", 6, hand_made=True)
CARDS = Format("race cards", 0)
