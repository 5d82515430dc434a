"""Matching runners by their horse, for use where numbers differ between sources or were generated."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.text import name_key

NOT_LATIN = "[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uff66-\uff9f]"
"""Matches a Japanese, Chinese or Korean letter. Names in different scripts cannot be compared."""


class Horse(NamedTuple):
    """A horse's id and name. Either may be unknown."""

    horse_id: str | None
    horse: str | None


def match_horses(wanted: pd.DataFrame, known: pd.DataFrame) -> np.ndarray:
    """Return the position in `known` of each wanted runner's horse within the same `race`, or -1.

    Horses match by `horse_id`, or failing that by `horse`, ignoring case, spaces and punctuation.
    """
    found = np.full(len(wanted), -1)
    for column in [name for name in Horse._fields if name in wanted]:
        ours, theirs = (frame[["race"]].assign(key=name_keys(frame[column])) for frame in (wanted, known))
        found = np.where(found >= 0, found, match_rows(ours, theirs, ["key"]))
    return found


def match_rows(wanted: pd.DataFrame, known: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """Return the position of the only row in `known` with each wanted row's `race` and columns, or -1."""
    key = ["race", *columns]
    unique = known[key].assign(row=np.arange(len(known))).dropna().drop_duplicates(key, keep=False)
    return wanted[key].merge(unique, how="left", on=key)["row"].fillna(-1).to_numpy(np.int64)


def name_keys(names: pd.Series) -> pd.Series:
    """Return the names in the form in which they are compared."""
    return map_distinct(names.astype("str"), lambda name: name_key(name) or name)


def map_distinct(values: pd.Series, convert: Callable[[str], Any], dtype: str = "str") -> pd.Series:
    """Apply the function once to each distinct value. Missing values stay missing."""
    codes, distinct = values.factorize()
    converted = pd.array([convert(value) for value in distinct.tolist()], dtype=dtype)
    return pd.Series(converted.take(codes, allow_fill=True), values.index)


def find_numbers(history: History, runners: pd.DataFrame) -> np.ndarray:
    """Return the stored number of each runner's horse in its `race`, or 0 if it is not found there."""
    declared = declared_runners(history, runners["race"].unique())
    return np.append(declared["number"], 0)[match_horses(runners, declared)]


def same_field(ours: Iterable[Horse], theirs: Iterable[Horse]) -> bool:
    """Return whether more than half of our horses are among theirs."""
    wanted, known = (
        pd.DataFrame(list(side), columns=Horse._fields).assign(race=0) for side in (ours, theirs)
    )
    return 2 * int((match_horses(wanted, known) >= 0).sum()) > len(wanted)


def declared_runners(history: History, races: np.ndarray) -> pd.DataFrame:
    """Return the `race`, `number`, `horse_id` and `horse` of the races' runners, withdrawn ones included."""
    columns, frames = ["race", "number", *Horse._fields], (history.starters, history.withdrawn)
    return pd.concat([frame.loc[frame["race"].isin(races), columns] for frame in frames])


def horses_in(history: History, race: int, withdrawn: bool = True) -> dict[int, Horse]:
    """Return the horse that carries each number in the race, with or without the `withdrawn` ones."""
    horses = {}
    for frame in (history.starters, history.withdrawn) if withdrawn else (history.starters,):
        runners = frame[["number", *Horse._fields]][slice(*frame["race"].searchsorted([race, race + 1]))]
        for number, *names in runners.itertuples(index=False):
            horses[int(number)] = Horse(*(name if isinstance(name, str) else None for name in names))
    return horses
