"""How far back each kind of mean looks, and how much evidence it needs."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, kw_only=True)
class Memory:
    """How a mean of the past is taken."""

    half_life: float
    """The days after which a row counts half as much."""
    prior_rows: float
    """The mean is shrunk as if by this many rows of zero, so that a short record says little."""


# A horse's own runs, which are few.
RECENT = Memory(half_life=60, prior_rows=0.3)
STYLE = Memory(half_life=120, prior_rows=0.5)
SPEED = Memory(half_life=150, prior_rows=0.5)
USUAL = Memory(half_life=150, prior_rows=1)
CAREER = Memory(half_life=365, prior_rows=1)
APTITUDE = Memory(half_life=365, prior_rows=2)
TEMPERAMENT = Memory(half_life=365, prior_rows=3)
TIME_OF_YEAR = Memory(half_life=2000, prior_rows=2)
RIVALS_SINCE = Memory(half_life=np.inf, prior_rows=3)

# Weights, distances and marks, whose ordinary value is not zero and so must not be drawn to it.
LEVEL = Memory(half_life=180, prior_rows=0)
LONG_LEVEL = Memory(half_life=365, prior_rows=0)

# A jockey's or a trainer's runners.
THIS_WEEK = Memory(half_life=7, prior_rows=10)
THIS_MONTH = Memory(half_life=40, prior_rows=40)
THIS_TERM = Memory(half_life=120, prior_rows=60)
THIS_YEAR = Memory(half_life=150, prior_rows=100)
TACTICS = Memory(half_life=200, prior_rows=50)
LONG_RUN = Memory(half_life=700, prior_rows=200)
FOLLOWING = Memory(half_life=200, prior_rows=30)
BACKING = Memory(half_life=60, prior_rows=30)
PARTNERSHIP = Memory(half_life=365, prior_rows=10)
NEWCOMERS = Memory(half_life=700, prior_rows=10)
HABIT = Memory(half_life=1000, prior_rows=150)

# Every runner at a course and distance.
TRACK = Memory(half_life=1500, prior_rows=500)
TRACK_BY_STYLE = Memory(half_life=1500, prior_rows=300)
TRACK_BY_RAIL = Memory(half_life=1500, prior_rows=200)
TRACK_PACE = Memory(half_life=730, prior_rows=300)
TRACK_LATELY = Memory(half_life=200, prior_rows=200)

# Every runner of a kind, such as an age and sex.
PEERS = Memory(half_life=1500, prior_rows=300)

# Races' times.
PAR = Memory(half_life=730, prior_rows=0)
CLASS_PAR = Memory(half_life=730, prior_rows=5)
