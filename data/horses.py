"""Finding a stored runner by its horse, where its number cannot be relied on."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gayau.data.cells.text import spelling
from gayau.data.history import History


class Horse(NamedTuple):
    """A horse as a card names it. Either part may be unknown."""

    horse_id: str | None
    horse: str | None


def stored_numbers(history: History, runners: pd.DataFrame) -> np.ndarray:
    """The number under which each runner is stored, or 0 if it cannot be told.

    `runners` has each one's stored `race`, and the `number`, `horse_id` and `horse` that it had on the day.
    The number holds unless gayau made up that race's numbers. There, only the horse counts.
    """
    race, numbers = runners["race"].to_numpy(), runners["number"].to_numpy(np.int64, copy=True)
    if (made_up := history.made_up[race]).any():
        by_id, by_name = (
            numbers_by(column, runners[column][made_up].astype("str"), history, race[made_up])
            for column in Horse._fields
        )
        numbers[made_up] = np.where(by_id > 0, by_id, by_name)
    return numbers


def numbers_by(column: str, given: pd.Series, history: History, race: np.ndarray) -> np.ndarray:
    """The number of the one runner in each race whose `column` is as given, whatever its case, or 0."""
    runners = pd.concat(
        [frame[["race", "number", column]] for frame in (history.starters, history.withdrawn)]
    )
    runners = runners[runners["race"].isin(race)]
    codes, written = pd.concat([runners[column], given]).factorize()
    spelt = np.append(pd.factorize(np.array([spelling(name) for name in written], object))[0], -1)[codes] + 1
    theirs, ours = spelt[len(runners) :], spelt[: len(runners)]
    keys = pd.Index(runners["race"].to_numpy() << 32 | ours)
    alone = ~keys.duplicated(keep=False) & (ours > 0)
    return np.append(runners["number"].to_numpy()[alone], 0)[keys[alone].get_indexer(race << 32 | theirs)]
