"""Ga Yau's split: earlier seasons for training, and two more divided at random into dev and test."""

from dataclasses import dataclass

import numpy as np

from gayau.data.history import History
from gayau.model.folds import MIN_RACES
from gayau.support.errors import GayauError

_FIRST_SEASON = 2003
_HELD_OUT_SEASONS = (2018, 2019)
"""The paper trains on Hong Kong's 2003/04 to 2017/18, and holds out these two seasons."""
_MIN_HELD_OUT = 50
"""A judgement: with fewer races, every interval is too wide to say anything."""


@dataclass(frozen=True, eq=False)
class Split:
    train: np.ndarray
    held_out: np.ndarray
    """The dev and test races together, all run on later days than `train`."""
    in_dev: np.ndarray
    """Whether each of `held_out` is in dev, and not in test."""
    caveat: str
    """A sentence on how this differs from the paper's split, or nothing if it does not."""


def paper_split(history: History, seed: int) -> Split:
    """Split by the paper's seasons if the history has them, and otherwise hold out its latest races."""
    races = np.flatnonzero(history.sound)
    seasons = history.races["season"].to_numpy()[races]
    train = races[(seasons >= _FIRST_SEASON) & (seasons < _HELD_OUT_SEASONS[0])]
    held_out = races[np.isin(seasons, _HELD_OUT_SEASONS)]
    if history.simulated:
        train, held_out = _split_by_date(history, races, seasons)
        caveat = "These races are simulated, so this is no reproduction of the paper."
    elif len(train) < MIN_RACES or len(held_out) < _MIN_HELD_OUT:
        train, held_out = _split_by_date(history, races, seasons)
        caveat = "The store lacks the paper's seasons, so this is its method on other races."
    else:
        lacking = sorted(set(range(_FIRST_SEASON, _HELD_OUT_SEASONS[-1] + 1)) - set(seasons.tolist()))
        caveat = ""
        if lacking:
            caveat = (
                f"The store lacks {len(lacking)} of the paper's seasons, "
                f"such as {history.rules.season_name(lacking[0])}."
            )
    if len(train) < MIN_RACES or len(held_out) < _MIN_HELD_OUT:
        raise GayauError(
            f"The experiment needs {MIN_RACES} races to learn from and {_MIN_HELD_OUT} later ones; "
            f"the store has {len(train)} and {len(held_out)}.\nAdd races with 'gayau data import'.",
            "no_data",
        )
    in_dev = np.random.default_rng(seed).permutation(len(held_out)) < len(held_out) // 2
    return Split(train, held_out, in_dev, caveat)


def _split_by_date(history: History, races: np.ndarray, seasons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Hold out the last two seasons, but no more than about a third of the races."""
    if not races.size:
        return races, races
    days = history.days[races]
    first = max(days[seasons >= seasons[-1] - 1][0], days[2 * len(days) // 3])
    return races[days < first], races[days >= first]
