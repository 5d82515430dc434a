"""All that a bettor may know before the off, for every race. A card gives out one race's part of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gayau.backtest.card.past_runs import PastRuns
from gayau.backtest.card.quotes import Quotes
from gayau.data.forecasts import Policy
from gayau.data.gaps import shown
from gayau.data.history import History
from gayau.data.rules import Rules
from gayau.data.tables import AFTER_THE_OFF, COLUMNS
from gayau.support.errors import unknown

_HIDDEN = (*AFTER_THE_OFF, "win_odds", "preoff_odds")
"""Odds reach a card only as its board. A pre-off price may be missing because of how the horse ran."""


@dataclass(frozen=True, eq=False, slots=True)
class Programme:
    """The starters' figures are bytes, since a slice of those is a copy that cannot be written to."""

    numbers: bytes
    odds: bytes
    market: bytes
    line: bytes
    probability: bytes
    share: bytes | None
    policy: Policy | None
    commission: float
    preoff: np.ndarray
    rules: Rules
    column: Callable[[str], list[Any] | np.ndarray]
    """A list for a column of the races, an array for one of the starters."""
    quoter: Callable[[str], Callable[[int], Quotes]]
    orders: Callable[[int, int], np.ndarray]
    boards: Callable[[int, str], pd.DataFrame]
    features: Callable[[], dict[str, np.ndarray]]
    past: PastRuns


def column(history: History, name: str) -> list[Any] | np.ndarray:
    known = [name for table in ("races", "runners") for name in COLUMNS[table] if name not in _HIDDEN]
    if name not in known:
        raise unknown("column of the card", name, dict.fromkeys(known))
    if name == "date":
        return history.days.tolist()
    values = history.races[name] if name in history.races else shown(history, name)
    values = values.fillna("").to_numpy(object) if values.dtype == "str" else values.to_numpy()
    return values.tolist() if name in history.races else values
