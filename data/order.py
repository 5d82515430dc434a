"""The order in which races are run, and when each one's result is official."""

import numpy as np
import pandas as pd

from gayau.data.clock import misread_days

OFFICIAL_AFTER = np.timedelta64(10, "m")
"""The time from the off to the weigh-in. A judgement: a race and its weigh-in each take a few minutes."""
_WEEK = np.timedelta64(7, "D")


def running_order(races: pd.DataFrame) -> np.ndarray:
    """Return the rows by date, by off time if the whole day has them, then by race number and venue."""
    day, off = races["date"].to_numpy(), races["off_time"].to_numpy()
    clock = np.where(_timed(day, off), off, day)
    return np.lexsort((races["venue"].factorize(sort=True)[0], races["race_no"].to_numpy(), clock, day))


def known_from(races: pd.DataFrame) -> np.ndarray:
    """Return, for races in running order, the first race at whose off each one's result is official.

    Without off times that is the next race at a lone venue, and the next day's first where there are several.
    It is the next day's first too where the day's times cannot be right.
    """
    day, off = races["date"].to_numpy(), races["off_time"].to_numpy()
    today, tomorrow = np.searchsorted(day, day, "left"), np.searchsorted(day, day, "right")
    venue = races["venue"].factorize()[0]
    lone, timed = ~np.isin(today, today[venue != venue[today]]), _timed(day, off)
    # The days are laid well apart, so that one search serves them all.
    clock = today * _WEEK + np.where(timed, off - day, np.timedelta64(0, "us"))
    by_clock = np.clip(np.searchsorted(clock, clock + OFFICIAL_AFTER), np.arange(len(day)) + 1, tomorrow)
    return np.select(
        [misread_days(races), timed, lone], [tomorrow, by_clock, np.arange(len(day)) + 1], tomorrow
    )


def _timed(day: np.ndarray, off: np.ndarray) -> np.ndarray:
    """Mark the races of days on which every race has an off time."""
    return ~np.isin(day, day[np.isnat(off)])
