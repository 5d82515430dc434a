"""All that a bettor may know before the off, kept apart from everything else."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gayau.backtest.quotes import Quotes
from gayau.data.rules import Rules


@dataclass(frozen=True, eq=False, slots=True)
class Programme:
    """Read-only copies, and functions for what is worked out on demand. It holds no table and no result."""

    numbers: np.ndarray
    odds: np.ndarray
    market: np.ndarray
    probability: np.ndarray
    share: np.ndarray | None
    preoff: np.ndarray
    rules: Rules
    column: Callable[[str], list[Any] | np.ndarray]
    """A list for a column of the races, an array for one of the starters."""
    quoter: Callable[[str], Callable[[int], Quotes]]
    orders: Callable[[int, int], np.ndarray]
