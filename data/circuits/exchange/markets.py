"""What Betfair's files share: markets named like 'R2 1250m Mdn' or '2m4f Hcap Hrd', and bare results."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from gayau.data.importing.cells.conditions import handicap
from gayau.data.importing.cells.numbers import Number
from gayau.data.importing.readers.published_table import PublishedTable
from gayau.data.text import free_text

_NAME = re.compile(r"(?:R(\d+) )?(\d{3,4}m|\dm(?:\d+f)?|\d+f)\b ?(.*)")
_JUMPS = re.compile(r"\b(Hrd|Hdl|Chs|Stpl|I?NHF)\b")
_PRICE = Number("a price", 0, 1e4)


def regex_group(pattern: re.Pattern[str], group: int) -> Callable[[str], str | None]:
    """Return a parser that gives one group of the pattern, where it matches the whole cell."""
    return lambda cell: found[group] if (found := pattern.fullmatch(cell)) else None


race_no, distance, _terms = (regex_group(_NAME, group) for group in (1, 2, 3))


def _race_class(market: str) -> str | None:
    terms = _terms(market) or ""
    group = re.search(r"Gr[pd] ?([123])", terms)
    return f"G{group[1]}" if group else "Listed" if "Listed" in terms else free_text(terms)


def _handicap(market: str) -> float | None:
    """Return 1 for a handicap. British markets always say so, but numbered ones, from abroad, may not."""
    if re.search("Hcap|Nursery|Qlty", market):
        return 1
    return handicap(market) if race_no(market) else 0


def race_columns(table: PublishedTable) -> dict[str, Any]:
    """Return the columns of a race that its Win market's name gives."""
    return {
        "distance": table.text("market", distance),
        "race_class": table.text("market", _race_class),
        "handicap": table.numbers("market", _handicap),
        "jumps": table.numbers("market", lambda market: bool(_JUMPS.search(market))),
    }


def prices(table: PublishedTable, name: str) -> np.ndarray:
    """Return a column of prices. The least price is 1.01, so 0 and 1 stand for none."""
    found = table.numbers(name, _PRICE)
    return np.where(found > 1, found, np.nan)


def placings(won: np.ndarray) -> pd.Series:
    """Return "1" or "unplaced", since a market says who won and nothing of the others' order."""
    return pd.Series(won).map({1: "1", 0: "unplaced"}).astype("str")


def places(race: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """Return how many places each row's market pays. A fair book sums to that, even with a dead heat."""
    book = np.bincount(race, np.nan_to_num(1 / odds)).round()[race]
    return np.where(book >= 2, book, np.nan)
