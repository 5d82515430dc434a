"""The simulated calendar, courses and classes, which imitate the default circuit's."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

import numpy as np

RACES_A_MEETING = 10
_MEETINGS_A_SEASON = 80
_LAST_SEASON = 2023
_MAX_SEASONS = 21
_FIRST_SUNDAY_OFF, _FIRST_MIDWEEK_OFF = np.timedelta64(13 * 60, "m"), np.timedelta64(18 * 60 + 30, "m")
_BETWEEN_RACES = np.timedelta64(30, "m")


class Course(NamedTuple):
    venue: int
    """An index into the venues of the circuit's rules."""
    surface: str
    distances: tuple[int, ...]
    capacity: float
    """The course's largest field, as a share of the largest anywhere."""
    draw_bias: float
    """How much an inside draw is worth."""


SUNDAY_TURF, SUNDAY_DIRT, MIDWEEK = range(3)
COURSES = (
    Course(0, "TURF", (1000, 1200, 1400, 1600, 1800, 2000, 2400), 1, 0.4),
    Course(0, "AWT", (1200, 1650, 1800), 1, 0.2),
    Course(1, "TURF", (1000, 1200, 1650, 1800, 2200), 12 / 14, 1.0),
)
GOINGS = {"GOOD TO FIRM": 0.15, "GOOD": 0.73, "GOOD TO YIELDING": 0.07, "YIELDING": 0.04, "SOFT": 0.01}
"""The probability of each going, from fastest to slowest."""
RAILS = ("A", "A+3", "B", "B+2", "C", "C+3")


class RaceClass(NamedTuple):
    name: str
    rating_band: str
    prize: int
    share: float
    """The share of all horses that are in this class."""


CLASSES = (
    RaceClass("Class 5", "40-0", 875_000, 0.15),
    RaceClass("Class 4", "60-40", 1_170_000, 0.42),
    RaceClass("Class 3", "80-60", 1_860_000, 0.29),
    RaceClass("Class 2", "100-80", 2_840_000, 0.09),
    RaceClass("Class 1", "115-95", 3_720_000, 0.05),
)


def regions_for(races: int) -> int:
    """Return how many pairs of venues must race side by side for the simulation to fit in 21 seasons."""
    return ceil(races / (_MAX_SEASONS * _MEETINGS_A_SEASON * RACES_A_MEETING))


def seasons(races: int, regions: int) -> Iterator[np.ndarray]:
    """Yield each season's race days: Sundays and Wednesdays from September, until there are enough."""
    days = ceil(races / (regions * RACES_A_MEETING))
    for season in range(_LAST_SEASON + 1 - ceil(days / _MEETINGS_A_SEASON), _LAST_SEASON + 1):
        meetings = np.arange(min(days, _MEETINGS_A_SEASON))
        yield np.busday_offset(f"{season}-09-01", meetings, roll="forward", weekmask="Wed Sun")
        days -= len(meetings)


def off_times(days: np.ndarray, race_no: np.ndarray) -> np.ndarray:
    first = np.where(np.is_busday(days, weekmask="Wed"), _FIRST_MIDWEEK_OFF, _FIRST_SUNDAY_OFF)
    return (days + first + (race_no - 1) * _BETWEEN_RACES).astype("datetime64[us]")


def courses(day: np.datetime64, races: int, rng: np.random.Generator) -> np.ndarray:
    """Draw the index in `COURSES` of each of the day's races."""
    if np.is_busday(day, weekmask="Wed"):
        return np.full(races, MIDWEEK)
    return np.where(rng.random(races) < 0.15, SUNDAY_DIRT, SUNDAY_TURF)


def nearest_distance(course: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    distance = np.zeros(len(course))
    for index in set(course):
        offered = np.array(COURSES[index].distances)
        distance[course == index] = offered[np.abs(wanted[course == index, None] - offered).argmin(axis=1)]
    return distance


def field_sizes(course: np.ndarray, largest: int, rng: np.random.Generator) -> np.ndarray:
    """Draw field sizes. Most are nearly full, and a few are small enough to change how the pools pay."""
    full = np.round(np.array([each.capacity for each in COURSES])[course] * largest).astype(np.int64)
    sizes = np.maximum(full - rng.geometric(0.65, len(course)) + 1, 5)
    return np.where(rng.random(len(course)) < 0.06, rng.integers(5, full), sizes)
