"""The boards that a bettor would have read before the off."""

import numpy as np

from gayau.data.rules import Rules
from gayau.data.simulation import tote
from gayau.data.simulation.careers import Runs

MINUTES = (2, 10, 120)
"""How long before the off each board is read."""
_NOISE = (0.17, 0.12, 0.2)
"""What each board adds, in log odds, to the error of the next. Real odds move by about 0.29 from two minutes
before the off, and by 0.36 from an hour or more."""
_UNREAD_MEETINGS = 5
"""One in this many has no boards."""


def boards(runs: Runs, rules: Rules, rng: np.random.Generator) -> np.ndarray:
    """Win odds by board, race and runner; NaN for a race whose boards nobody read."""
    noise = rng.normal(0, np.reshape(_NOISE, (-1, 1, 1)), (len(MINUTES), *runs.public.shape)).cumsum(axis=0)
    odds = [
        tote.displayed_odds(tote.crowd(runs.public + each, runs.started), runs.day, rules) for each in noise
    ]
    meeting = np.unique(runs.day, return_inverse=True)[1]
    return np.where((meeting % _UNREAD_MEETINGS == 1)[:, None], np.nan, odds)
