"""A published table, read by what its columns mean and not by what it calls them."""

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


def headers_of(sheet: Sheet, aliases: dict[str, str]) -> dict[str, str]:
    """Each name's header: itself, or else the first of its aliases ('a, b') that the sheet has."""
    headers = {name_key(header): header for header in reversed(sheet.headers)}
    return {
        name: headers[alias]
        for name, others in aliases.items()
        for alias in map(name_key, reversed([name, *others.split(", ")]))
        if alias and alias in headers
    }


@dataclass(frozen=True, eq=False)
class Named:
    """A column that the sheet lacks is empty."""

    sheet: Sheet
    columns: dict[str, str]

    def text(self, names: str, parser: Callable[[str], str | None] = free_text) -> pd.Series:
        """What the first of the named columns ('a b') that says anything of a row says."""
        first, *others = [self.columns[name] for name in names.split() if name in self.columns] or [""]
        if not first:
            return pd.Series(pa.nulls(len(self.sheet), pa.large_string()), dtype="str")
        found = self.sheet.text(first, parser)
        for header in others:
            found = found.fillna(self.sheet.text(header, parser)) if found.hasnans else found
        return found

    def without(self, name: str, pattern: str) -> "Named":
        """The one column, less what the pattern matches, for cells too many to parse singly."""
        if not (header := self.columns.get(name)):
            return self
        cells = pc.dictionary_encode(as_text(self.sheet.cells[header])).combine_chunks()
        left = pc.replace_substring_regex(cells.dictionary, pattern, "")
        cells = pc.if_else(pc.equal(left, ""), None, left).take(cells.indices)
        return Named(self.sheet.having({header: cells}), {name: header})

    def numbers(self, name: str, parser: Callable[[str], float | None] = NUMBER) -> np.ndarray:
        if name not in self.columns:
            return np.full(len(self.sheet), np.nan)
        return self.sheet.numbers(self.columns[name], parser)

    def dates(self, name: str, order: DateOrder | None = None) -> np.ndarray:
        """A stray cell may be forgiven, but not a column that a spreadsheet has made ambiguous."""
        days = self.sheet.dates(self.columns[name], order)
        if 2 * np.isnat(days).sum() > len(days):
            replace(self.sheet, forgiven=None).dates(self.columns[name], order)
        return days

    def copied(self, *names: str) -> dict[str, str]:
        """The headers of those of the columns that it has, for `Sheet.having`."""
        return {name: self.columns[name] for name in names if name in self.columns}


def race_of(keys: dict[str, pd.Series | np.ndarray]) -> np.ndarray:
    """Each row's race, counted from 0, given the columns that tell races apart."""
    return pd.DataFrame(keys).groupby(list(keys), sort=False, dropna=False).ngroup().to_numpy()


def with_id(names: pd.Series, ids: pd.Series) -> pd.Series:
    """People's names as the merge takes them from a source that gives ids too: 'Jockey A #01170'."""
    return (names + ID_MARK + ids).fillna(names).fillna(ids)


def clock(cell: str) -> float:
    """The seconds since midnight that '2:10' or '07/01/2024 14:10:00' shows."""
    found = re.search(r"(?<![\d:])([012]?\d):([0-5]\d)(?::([0-5]\d))?", cell)
    if not found:
        raise BadCell("is not a time of day, such as 14:10")
    return 3600 * int(found[1]) + 60 * int(found[2]) + int(found[3] or 0)
