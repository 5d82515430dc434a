"""A card as the end of a history, which is all that sets a prediction apart from a backtest."""

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.locating import find_races
from gayau.data.order import running_order
from gayau.data.tables import RACE_KEY


def has_result(history: History, races: pd.DataFrame) -> np.ndarray:
    """Whether each of the races is stored with its result."""
    return stored_as(history, races, history.was_run) >= 0


def past_of(history: History, card: pd.DataFrame, first: int) -> tuple[History, int]:
    """The stored races that precede the card's race in row `first`, and the row from which the card follows.

    The card is in running order. Its earlier races are taken from the store where that has their results.
    """
    day, days = card["date"].iloc[first], history.races["date"].to_numpy()
    if not len(days) or days[-1] < card["date"].iloc[0]:
        return history, 0
    stored = stored_as(history, card)
    run = has_result(history, card) & (np.arange(len(card)) < first)
    others = np.setdiff1d(np.flatnonzero((days >= card["date"].iloc[0]) & (days <= day)), stored)
    place = np.argsort(running_order(pd.concat([card, history.races.take(others)], ignore_index=True)))
    own, theirs = place[: len(card)], place[len(card) :]
    earlier = theirs < own[first]
    kept = days < card["date"].iloc[0]
    kept[others[earlier]] = kept[stored[run]] = True
    last = max(theirs[earlier].max(initial=-1), own[run].max(initial=-1))
    return history if kept.all() else history.only(kept), min(int((own <= last).sum()), first)


def stored_as(history: History, races: pd.DataFrame, counted: np.ndarray | bool = True) -> np.ndarray:
    """The row of each race among the `counted` ones of the history, or -1."""
    rows = np.flatnonzero(counted & history.between(races["date"].min(), races["date"].max()))
    return np.append(rows, [-1, -1])[find_races(races, history.races[RACE_KEY].take(rows))]
