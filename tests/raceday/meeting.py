"""A stored meeting taken apart again: the store as it stood before it, its card and its odds."""

import numpy as np

from gayau.data.tables import AFTER_THE_OFF, RACE_KEY

TICKET = [*RACE_KEY, "pool", "combination", "stake"]


def last_meeting(history):
    return np.flatnonzero(history.days == history.days[-1])


def before(history, race):
    return history.subset(np.arange(len(history.races)) < race)


def card_of(history, races):
    """With no results and no odds. Horses that were withdrawn are marked."""
    tables = history.subset(np.isin(np.arange(len(history.races)), races)).tables()
    runners = tables.runners.merge(tables.races)
    hidden = [name for name in AFTER_THE_OFF if name != "status"]
    out = runners["status"].str.startswith("W")
    return runners.drop(columns=[*hidden, "win_odds", "preoff_odds"]).assign(status=runners["status"][out])


def odds_of(history, races):
    """The last Win board of each race."""
    board = history.starters[["race", "number"]].assign(odds=history.board("preoff").odds)
    return history.with_race_keys(board[board["race"].isin(races)]).dropna()[["race_no", "number", "odds"]]


def timed_boards(history, races):
    """The races' rows of the odds table."""
    odds = history.rows()["odds"]
    return history.with_race_keys(odds[odds["race"].isin(races)])


def placed(bets):
    """The bets in a form that compares equal whatever their order."""
    return sorted(map(tuple, bets[TICKET].to_numpy().tolist()))
