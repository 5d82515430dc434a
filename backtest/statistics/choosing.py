"""Choosing among many tries as a bettor must: from the results so far."""

import numpy as np

from gayau.data.rules import Rules

_LEAST_STEPS = 3

NO_CHOICE = -1


def steps(days: np.ndarray, rules: Rules) -> tuple[str, np.ndarray, list[str]]:
    """How often to choose afresh, each race's step, and the steps' names.

    That is every season or, in a period of too few, every month or race day.
    """
    seasons, step = np.unique(rules.season_of(days), return_inverse=True)
    if len(seasons) >= _LEAST_STEPS:
        return "season", step, [rules.season_name(season) for season in seasons.tolist()]
    months, step = np.unique(days.astype("datetime64[M]"), return_inverse=True)
    if len(months) >= _LEAST_STEPS:
        return "month", step, months.astype(str).tolist()
    dates, step = np.unique(days, return_inverse=True)
    return "race day", step, dates.astype(str).tolist()


def leaders(profit: np.ndarray, bets: np.ndarray) -> np.ndarray:
    """The try with the most profit by the end of each step, of those that have bet; the first of equals.

    Both arguments have a row for each try and a column for each step.
    """
    started = bets.cumsum(axis=1) > 0
    best = np.where(started, profit.cumsum(axis=1), -np.inf).argmax(axis=0)
    return np.where(started.any(axis=0), best, NO_CHOICE)


def choices(profit: np.ndarray, bets: np.ndarray) -> np.ndarray:
    """The try to follow in each step: the leader at the end of the step before."""
    return np.append(NO_CHOICE, leaders(profit, bets)[:-1])
