"""The range that a race's book (its sum of 1/odds) must fall in, from the rules and the earlier races."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gayau.data.rules import Rules

IMPOSSIBLE_RATIO = 1.5
"""A book of this many times the usual one holds two races, or odds in another unit. A judgement: it lies
halfway between one race's book and two."""

_WINDOW, _MIN_RACES = 200, 30
"""The most and the fewest races that the usual book is estimated from. Both are judgements, which trade a
steady median against following a change of takeout."""
_MAX_MEDIAN_SHORTFALL = 0.0475
"""The share by which the median book may fall below the rules' before all the data is suspect. A judgement,
meant to catch a source that lacks a runner in most races."""
_MIN_MEDIAN_BOOK = 0.98
"""No market leaves its bettors a margin, race after race."""
_TOLERANCE_SPREADS = 3.2
"""About four standard deviations, counted in distances from the median to the ninth decile."""
_LAY_LIMITS = ((1.12, 20, 0.15, 1), (1.03, 200, 0.5, 30))
"""Each is a book, a number of races in a row, the share of them that may exceed it, and the fewest races to
test. In 6,279 races at Betfair's starting price, the greatest shares were 0.1 and 0.3."""


class Limits(NamedTuple):
    """Each race's limits. They depend only on earlier books, except for the first few races' `min_final`."""

    usual: np.ndarray
    """The book that the rules imply."""
    min_final: np.ndarray
    """The lowest book for the final odds."""
    min_board: np.ndarray
    max_board: np.ndarray


def too_short_to_lay(books: np.ndarray) -> np.ndarray:
    """Return whether each book has a margin that recent ones share. An exchange's seldom has one."""
    known = pd.Series(books).where(books > 0).dropna()
    found = np.zeros(len(books), dtype=bool)
    for limit, window, share, fewest in _LAY_LIMITS:
        over = known > limit
        found[known.index] |= over & (over.rolling(window, min_periods=fewest).mean().bfill() > share)
    return found


def book_limits(books: np.ndarray, sizes: np.ndarray, days: np.ndarray, rules: Rules) -> Limits:
    """Return each race's limits, from rolling quantiles of the ratio of earlier books to the rules'."""
    usual, lean, book = rules.usual_book(sizes, days), rules.lean_book(sizes, days), rules.book
    ratios = pd.Series(books / usual).where(lambda ratio: (ratio > 0) & (ratio < IMPOSSIBLE_RATIO)).dropna()
    window = ratios.rolling(_WINDOW, min_periods=1)
    median, high = (np.append(1, window.quantile(level)) for level in (0.5, 0.9))
    # A missing runner only ever lowers a book, so the level and the spread are both read from above.
    level = np.maximum(median, 1)
    tolerance = np.maximum(_TOLERANCE_SPREADS * (high - level), book.shortfall)
    lower = level * (1 - np.minimum(tolerance, max(book.widest_shortfall, book.shortfall)))
    upper = level * (1 + np.maximum(tolerance, book.excess))

    earlier = np.searchsorted(ratios.index, np.arange(len(books)))
    # The very first races have too few before them, and are measured against each other.
    seen = np.maximum(earlier, min(_MIN_RACES, len(ratios)))
    recent_book = median[seen] * usual
    short = (recent_book < lean * (1 - _MAX_MEDIAN_SHORTFALL)) | (recent_book < _MIN_MEDIAN_BOOK)
    min_final = np.where(short, lean, lean * lower[seen])
    return Limits(usual, min_final, lean * lower[earlier], usual * upper[earlier])
