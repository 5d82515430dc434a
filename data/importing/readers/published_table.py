"""Helpers for the circuits' readers of published tables, whose headers differ between versions."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gayau.data.importing.cells import BadCell
from gayau.data.importing.cells.dates import DateOrder
from gayau.data.importing.cells.numbers import NUMBER
from gayau.data.importing.sheets.sheet import Sheet, as_text
from gayau.data.text import free_text, name_key

ID_MARK = " #"
"""Separates a person's name from their id, until the merge gives each id one name."""


def headers_of(sheet: Sheet, aliases: dict[str, str]) -> dict[str, str]:
    """Return each name's header: the name itself, or else the first of its aliases ('a, b') in the sheet."""
    headers = {name_key(header): header for header in reversed(sheet.headers)}
    return {
        name: headers[alias]
        for name, others in aliases.items()
        for alias in map(name_key, reversed([name, *others.split(", ")]))
        if alias and alias in headers
    }


@dataclass(frozen=True, eq=False)
class PublishedTable:
    """A sheet whose columns are read by their names in gayau. A column that it lacks reads as empty."""

    sheet: Sheet
    columns: dict[str, str]
    """The header of each column that the sheet has."""

    def text(self, names: str, parser: Callable[[str], str | None] = free_text) -> pd.Series:
        """Parse the named columns ('a b'), and return the first value that each row has in them."""
        first, *others = [self.columns[name] for name in names.split() if name in self.columns] or [""]
        if not first:
            return pd.Series(pa.nulls(len(self.sheet), pa.large_string()), dtype="str")
        found = self.sheet.text(first, parser)
        for header in others:
            found = found.fillna(self.sheet.text(header, parser)) if found.hasnans else found
        return found

    def stripped(self, name: str, pattern: str) -> "PublishedTable":
        """Return one column with the pattern removed from its cells, all at once rather than one by one."""
        if not (header := self.columns.get(name)):
            return self
        cells = pc.dictionary_encode(as_text(self.sheet.cells[header])).combine_chunks()
        left = pc.replace_substring_regex(cells.dictionary, pattern, "")
        cells = pc.if_else(pc.equal(left, ""), None, left).take(cells.indices)
        return PublishedTable(self.sheet.with_only_columns({header: cells}), {name: header})

    def numbers(self, name: str, parser: Callable[[str], float | None] = NUMBER) -> np.ndarray:
        if name not in self.columns:
            return np.full(len(self.sheet), np.nan)
        return self.sheet.numbers(self.columns[name], parser)

    def dates(self, name: str, order: DateOrder | None = None) -> np.ndarray:
        """Parse a column of dates. A few bad cells are left empty, but a mostly bad column is refused."""
        days = self.sheet.dates(self.columns[name], order)
        if 2 * np.isnat(days).sum() > len(days):
            replace(self.sheet, tolerated_faults=None).dates(self.columns[name], order)
        return days

    def copied(self, *names: str) -> dict[str, str]:
        """Return the headers of those named columns that it has, for `Sheet.with_only_columns`."""
        return {name: self.columns[name] for name in names if name in self.columns}


def each_table(
    read: Callable[[PublishedTable], list[Sheet]], aliases: dict[str, str]
) -> Callable[[list[Sheet]], list[Sheet]]:
    """Return a format's `convert` that reads each sheet by itself, under the names in `aliases`."""
    return lambda sheets: [
        part for sheet in sheets for part in read(PublishedTable(sheet, headers_of(sheet, aliases)))
    ]


def split_unnumbered(runners: Sheet, numbered: np.ndarray) -> list[Sheet]:
    """Return the `numbered` rows, and the others without a number column, so that the merge numbers them."""
    without = runners.with_only_columns({name: name for name in runners.headers if name != "number"})
    return [part for part in (runners.where(numbered), without.where(~numbered)) if len(part)]


def race_index(keys: dict[str, pd.Series | np.ndarray]) -> np.ndarray:
    """Return each row's race, counted from 0, given the columns that tell races apart."""
    return pd.DataFrame(keys).groupby(list(keys), sort=False, dropna=False).ngroup().to_numpy()


def any_in_race(race: np.ndarray, flags: np.ndarray | pd.Series) -> np.ndarray:
    """Return, for each row, whether any row of its race has the flag."""
    return np.bincount(race, flags)[race] > 0


def with_id(names: pd.Series, ids: pd.Series) -> pd.Series:
    """Join people's names and ids in the form that the merge reads: 'Jockey A #01170'."""
    return (names + ID_MARK + ids).fillna(names).fillna(ids)


def parse_clock(cell: str) -> float:
    """Return the seconds since midnight that '2:10' or '07/01/2024 14:10:00' shows."""
    found = re.search(r"(?<![\d:])([012]?\d):([0-5]\d)(?::([0-5]\d))?", cell)
    if not found:
        raise BadCell("is not a time of day, such as 14:10")
    return 3600 * int(found[1]) + 60 * int(found[2]) + int(found[3] or 0)
