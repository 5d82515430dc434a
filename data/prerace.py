"""What a model, a strategy or a filter may know of a race and its runners before the off.

Ratings and pedigrees are often looked up years after the races, and whether a horse is then found depends on
how its career went. In Hong Kong, runners without a form record won a quarter more than their odds implied.
Hiding the column in their races is not enough, because a horse whose races are all hidden stands out too:
those won 1.29 times as often as implied. So where gaps are frequent, the column is hidden in every race.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.tables import COLUMNS

LIFELONG = ("country", "sire", "dam_sire")
GUARDED = ("rating", "age", "sex", *LIFELONG)
"""The runners' columns whose missing values could leak the future."""

_GAP_WINDOW = "90D"
"""A judgement: long enough for most horses to run a few times."""
_MAX_GAPS, _MAX_GAP_SHARE = 10, 0.04
"""Gaps are frequent once the window's races with one exceed both this number and this share. Both are
judgements, which let a source's occasional omissions pass."""
_RUNS_FOR_A_RATING = 3
"""A British horse qualifies for a handicap rating with three runs."""

_DERIVED: dict[str, Callable[[History], Any]] = {
    "season": lambda history: history.races["season"].map(history.rules.season_name),
    "year": lambda history: history.races["date"].dt.year,
    "month": lambda history: history.races["date"].dt.month,
    "weekday": lambda history: history.races["date"].dt.day_name(),
    "starters": lambda history: history.fields.sizes,
    "has_board": lambda history: history.board("preoff").priced(history.fields),
}
CONDITIONS = (*COLUMNS["races"], *_DERIVED)
"""The facts about a race that `--where` and `--by` may name."""


def race_condition(history: History, name: str) -> pd.Series:
    """Return one of the `CONDITIONS` for every race. Only `has_board` is slow, as it reads the recordings."""
    return pd.Series(_DERIVED[name](history), name=name) if name in _DERIVED else history.races[name]


def visible_column(history: History, column: str) -> pd.Series:
    """Return a column of the starters. One that is `GUARDED` is given for a whole field or for none of it.

    What is visible depends on no result, and on no later day's card.
    """
    values, fields = history.starters[column], history.fields
    if column not in GUARDED or values.isna().all() or values.notna().all():
        return values
    if column in LIFELONG:
        values = values.groupby(history.starters["horse_id"]).ffill()
    filled = fields.sum(values.notna().to_numpy())
    complete = filled == fields.sizes
    return values.where((complete & ~_gaps_are_frequent(history, column, filled > 0, complete))[fields.race])


def _gaps_are_frequent(history: History, column: str, some: np.ndarray, complete: np.ndarray) -> np.ndarray:
    """Return whether each race is run at a time of frequent gaps. A day with no values reveals nothing."""
    races = history.races
    expected = pd.Series(some).groupby(history.days).transform("any").to_numpy() & (history.fields.sizes > 0)
    if column == "rating":
        # Unrated horses run in other races, as anyone could see at the time.
        # Without a band, a field that has no rating at all is from abroad, and reveals nothing.
        expected &= _is_for_rated_horses(history) & (some | races["rating_band"].notna().to_numpy())
    counts = pd.DataFrame({"expected": expected, "gaps": expected & ~complete})
    recent = counts.groupby(races["date"].to_numpy()).sum().rolling(_GAP_WINDOW).sum()
    frequent = recent["gaps"] > np.maximum(_MAX_GAPS, _MAX_GAP_SHARE * recent["expected"])
    return frequent.reindex(races["date"]).to_numpy()


def _is_for_rated_horses(history: History) -> np.ndarray:
    """Return whether each race is a handicap or, on a day that does not say, has no novices."""
    races, fields = history.races, history.fields
    banded = races["rating_band"].notna()
    stated = (banded | races["handicap"].notna()).groupby(history.days).transform("any").to_numpy()
    novice = history.starters.groupby("horse_id").cumcount().to_numpy() < _RUNS_FOR_A_RATING
    return np.where(stated, races["handicap"].fillna(banded.astype(float)) == 1, fields.sum(novice) == 0)
