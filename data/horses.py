"""Finding a stored runner by its horse, where its number cannot be relied on."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.importing.cells.text import spelling


class Horse(NamedTuple):
    """A horse as a card names it. Either part may be unknown."""

    horse_id: str | None
    horse: str | None


def stored_numbers(history: History, runners: pd.DataFrame) -> np.ndarray:
    """The number under which each runner is stored, or 0 if it cannot be told.

    `runners` has each one's stored `race`, and the `number`, `horse_id` and `horse` that it had on the day.
    A runner whose horse is not found keeps its number, unless gayau made up that race's numbers.
    """
    found, race = numbers_of_horses(history, runners), runners["race"].to_numpy(np.int64)
    return np.where((found > 0) | history.made_up[race], found, runners["number"].to_numpy(np.int64))


def numbers_of_horses(history: History, runners: pd.DataFrame) -> np.ndarray:
    """The stored number of each `horse_id`, or else `horse`, in its `race`; 0 if neither is found there."""
    race = runners["race"].to_numpy(np.int64)
    by_id, by_name = (numbers_by(name, runners[name].astype("str"), history, race) for name in Horse._fields)
    return np.where(by_id > 0, by_id, by_name)


def numbers_by(column: str, given: pd.Series, history: History, race: np.ndarray) -> np.ndarray:
    """The number of the one runner in each race whose `column` is as given, whatever its case, or 0."""
    runners = declared(history, race)
    codes, written = pd.concat([runners[column], given]).factorize()
    spelt = np.append(pd.factorize(np.array([spelling(name) for name in written], object))[0], -1)[codes] + 1
    theirs, ours = spelt[len(runners) :], spelt[: len(runners)]
    keys = pd.Index(runners["race"].to_numpy() << 32 | ours)
    alone = ~keys.duplicated(keep=False) & (ours > 0)
    return np.append(runners["number"].to_numpy()[alone], 0)[keys[alone].get_indexer(race << 32 | theirs)]


def declared(history: History, races: np.ndarray) -> pd.DataFrame:
    """The `race`, `number`, `horse_id` and `horse` of these races' runners, withdrawn ones included."""
    columns, frames = ["race", "number", *Horse._fields], (history.starters, history.withdrawn)
    return pd.concat([frame.loc[frame["race"].isin(races), columns] for frame in frames])


def horses_in(history: History, race: int, withdrawn: bool = True) -> dict[int, Horse]:
    """The horse that carries each number in the race, with or without those that were `withdrawn`."""
    horses = {}
    for frame in (history.starters, history.withdrawn) if withdrawn else (history.starters,):
        runners = frame[["number", *Horse._fields]][slice(*frame["race"].searchsorted([race, race + 1]))]
        for number, *names in runners.itertuples(index=False):
            horses[int(number)] = Horse(*(name if isinstance(name, str) else None for name in names))
    return horses


def same_field(ours: Iterable[Horse], theirs: Iterable[Horse]) -> bool:
    """Whether most of our horses are among theirs, by id or by name."""
    known = {spelling(label) for horse in theirs for label in horse if label}
    shared = [any(label and spelling(label) in known for label in horse) for horse in ours]
    return 2 * sum(shared) > len(shared)
