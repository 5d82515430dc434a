"""A published table, read by what its columns mean and not by what it calls them."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.data.cells.numbers import NUMBER
from gayau.data.cells.text import BadCell, spelling, words
from gayau.data.sheets.sheet import Sheet

ID_MARK = " #"


def headers_of(sheet: Sheet, aliases: dict[str, str]) -> dict[str, str]:
    """Each name's header: itself, or else the first of its aliases ('a, b') that the sheet has."""
    headers = {spelling(header): header for header in reversed(sheet.headers)}
    return {
        name: headers[alias]
        for name, others in aliases.items()
        for alias in map(spelling, reversed([name, *others.split(", ")]))
        if alias and alias in headers
    }


@dataclass(frozen=True, eq=False)
class Named:
    """A column that the sheet lacks is empty."""

    sheet: Sheet
    columns: dict[str, str]

    def text(self, names: str, parser: Callable[[str], str | None] = words) -> pd.Series:
        """What the first of the named columns ('a b') that says anything of a row says."""
        read = [self.sheet.text(self.columns[name], parser) for name in names.split() if name in self.columns]
        found = read[0] if read else pd.Series(index=range(len(self.sheet)), dtype="str")
        for other in read[1:]:
            found = found.fillna(other)
        return found

    def numbers(self, name: str, parser: Callable[[str], float | None] = NUMBER) -> np.ndarray:
        if name not in self.columns:
            return np.full(len(self.sheet), np.nan)
        return self.sheet.numbers(self.columns[name], parser)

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
