"""Ga Yau's split: earlier seasons to learn from, and two more dealt at random into dev and test."""

from dataclasses import dataclass

import numpy as np

from gayau.data.history import History
from gayau.model.folds import LEAST_RACES
from gayau.support.errors import GayauError

_FIRST_SEASON = 2003
_HELD_SEASONS = (2018, 2019)
_LEAST_HELD = 50


@dataclass(frozen=True, eq=False)
class Split:
    train: np.ndarray
    held: np.ndarray
    """The dev and test races together, all run on later days than `train`."""
    in_dev: np.ndarray
    """For each of `held`."""
    caveat: str
    """How this differs from the paper's split; empty if it does not."""


def paper_split(history: History, seed: int) -> Split:
    """The paper's seasons if the history has them, and otherwise its own latest races."""
    races = np.flatnonzero(history.sound)
    seasons = history.races["season"].to_numpy()[races]
    train = races[(seasons >= _FIRST_SEASON) & (seasons < _HELD_SEASONS[0])]
    held = races[np.isin(seasons, _HELD_SEASONS)]
    if history.simulated:
        train, held = _latest(history, races, seasons)
        caveat = "These races are simulated, so this is no reproduction of the paper."
    elif len(train) < LEAST_RACES or len(held) < _LEAST_HELD:
        train, held = _latest(history, races, seasons)
        caveat = "The store lacks the paper's seasons, so this is its method on other races."
    else:
        lacking = sorted(set(range(_FIRST_SEASON, _HELD_SEASONS[-1] + 1)) - set(seasons.tolist()))
        caveat = ""
        if lacking:
            caveat = (
                f"The store lacks {len(lacking)} of the paper's seasons, "
                f"such as {history.rules.season_name(lacking[0])}."
            )
    if len(train) < LEAST_RACES or len(held) < _LEAST_HELD:
        raise GayauError(
            f"The experiment needs {LEAST_RACES} races to learn from and {_LEAST_HELD} later ones; "
            f"the store has {len(train)} and {len(held)}.\nAdd races with 'gayau data import'."
        )
    return Split(train, held, np.random.default_rng(seed).permutation(len(held)) < len(held) // 2, caveat)


def _latest(history: History, races: np.ndarray, seasons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Hold out the last two seasons, but no more than about a third of the races."""
    if not races.size:
        return races, races
    days = history.days[races]
    first = max(days[seasons >= seasons[-1] - 1][0], days[2 * len(days) // 3])
    return races[days < first], races[days >= first]
