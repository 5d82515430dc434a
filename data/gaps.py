"""The runners' columns as a model or a strategy may see them: without gaps that tell of the future.

Ratings and pedigrees are often looked up years after the races, and whether a horse is then found depends on
how its career went. In Hong Kong, runners without a form record won a quarter more than their odds implied.
Hiding the column in their races is not enough, because a horse whose races are all hidden stands out too:
those won 1.29 times their due. So where gaps are frequent, the column is hidden in every race.
"""

import numpy as np
import pandas as pd

from gayau.data.history import History

LIFELONG = ("country", "sire", "dam_sire")
GUARDED = ("rating", "age", "sex", *LIFELONG)

_RECENT = "90D"
"""Long enough for most horses to run a few times."""
_RUNS_FOR_A_RATING = 3
"""A British horse qualifies for a handicap rating with three runs."""
_MOST_GAPS, _MOST_SHARE = 10, 0.04
"""Gaps are frequent once recent races that have one exceed both this number and this share."""


def shown(history: History, column: str) -> pd.Series:
    """A column of the starters. A guarded one is given for a whole field or for none of it.

    What is shown depends on no result, and on no later day's card.
    """
    values, fields = history.starters[column], history.fields
    if column not in GUARDED or values.isna().all() or values.notna().all():
        return values
    if column in LIFELONG:
        values = values.groupby(history.starters["horse_id"]).ffill()
    given = fields.sum(values.notna().to_numpy())
    whole = given == fields.sizes
    return values.where((whole & ~_patchy(history, column, given > 0, whole))[fields.race])


def _patchy(history: History, column: str, some: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Whether each race comes at a time of frequent gaps. Days with no value at all show no horse up."""
    races = history.races
    due = pd.Series(some).groupby(history.days).transform("any").to_numpy() & (history.fields.sizes > 0)
    if column == "rating":
        # Unrated horses run in other races, as anyone could see at the time.
        # Without a band, a field that has no rating at all is from abroad, and shows no horse up.
        due &= _should_be_rated(history) & (some | races["rating_band"].notna().to_numpy())
    days = pd.DataFrame({"due": due, "gaps": due & ~whole}).groupby(races["date"].to_numpy()).sum()
    recent = days.rolling(_RECENT).sum()
    frequent = recent["gaps"] > np.maximum(_MOST_GAPS, _MOST_SHARE * recent["due"])
    return frequent.reindex(races["date"]).to_numpy()


def _should_be_rated(history: History) -> np.ndarray:
    """Whether each race is for rated horses. On a day that does not say, that is a race without novices."""
    races, fields = history.races, history.fields
    banded = races["rating_band"].notna()
    told = (banded | races["handicap"].notna()).groupby(history.days).transform("any").to_numpy()
    novice = history.starters.groupby("horse_id").cumcount().to_numpy() < _RUNS_FOR_A_RATING
    return np.where(told, races["handicap"].fillna(banded.astype(float)) == 1, fields.sum(novice) == 0)
