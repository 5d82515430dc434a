"""What a race's book, the sum of its 1/odds, must come to: by the rules, and by the races before it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gayau.data.rules import Rules

IMPOSSIBLE = 1.5
"""A book of this many times the usual one holds two races, or odds in another unit."""

_WINDOW, _FIRST_RACES = 200, 30
_SHORT_THROUGHOUT = 0.0475
"""The share by which the median book may fall below the rules' before the data as a whole is suspect."""
_LEAST_MEDIAN_BOOK = 0.98
"""No market leaves its bettors a margin, race after race."""
_SPREADS = 3.2
"""Four standard deviations, counted in distances from the median to the ninth decile."""
_LAY_LIMITS = ((1.12, 20, 0.15, 1), (1.03, 200, 0.5, 30))
"""A book, a number of races in a row, the share of them that may exceed it, and the fewest races to judge.
In 6,279 races at Betfair's starting price, the greatest shares were 0.1 and 0.3."""


class Limits(NamedTuple):
    """For each race. None depends on its own book or a later one, but for the first few races' `least`."""

    usual: np.ndarray
    """By the rules."""
    least: np.ndarray
    """For its final odds."""
    least_board: np.ndarray
    most_board: np.ndarray


def too_short_to_lay(books: np.ndarray) -> np.ndarray:
    """Whether each book has a margin that recent ones share. An exchange's has one only now and then."""
    known = pd.Series(books).where(books > 0).dropna()
    found = np.zeros(len(books), dtype=bool)
    for limit, window, share, fewest in _LAY_LIMITS:
        over = known > limit
        found[known.index] |= over & (over.rolling(window, min_periods=fewest).mean().bfill() > share)
    return found


def limits_of(books: np.ndarray, sizes: np.ndarray, days: np.ndarray, rules: Rules) -> Limits:
    usual, lean, book = rules.usual_book(sizes, days), rules.lean_book(sizes, days), rules.book
    ratios = pd.Series(books / usual).where(lambda ratio: (ratio > 0) & (ratio < IMPOSSIBLE)).dropna()
    window = ratios.rolling(_WINDOW, min_periods=1)
    median, high = (np.append(1, window.quantile(level)) for level in (0.5, 0.9))
    # A missing runner only ever lowers a book, so the level and the spread are both read from above.
    level = np.maximum(median, 1)
    tolerance = np.maximum(_SPREADS * (high - level), book.shortfall)
    least = level * (1 - np.minimum(tolerance, max(book.widest_shortfall, book.shortfall)))
    most = level * (1 + np.maximum(tolerance, book.excess))

    earlier = np.searchsorted(ratios.index, np.arange(len(books)))
    # The very first races have too few before them, and are measured against each other.
    seen = np.maximum(earlier, min(_FIRST_RACES, len(ratios)))
    lately = median[seen] * usual
    short = (lately < lean * (1 - _SHORT_THROUGHOUT)) | (lately < _LEAST_MEDIAN_BOOK)
    least_final = np.where(short, lean, lean * least[seen])
    return Limits(usual, least_final, lean * least[earlier], usual * most[earlier])
