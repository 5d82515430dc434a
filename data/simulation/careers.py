"""Simulated horses, jockeys and trainers, raced one day at a time. Strengths are in log odds of winning."""

from typing import NamedTuple

import numpy as np

from gayau.data.simulation import meetings, running
from gayau.data.simulation.edge import figure_5_strength, hidden_strength
from gayau.data.simulation.meetings import CLASSES, COURSES, GOINGS, RACES_A_MEETING, RAILS

GEARS = ("", "TT", "B/TT", "B", "H/TT", "CP/TT", "V/TT", "XB")

_MEETINGS_BETWEEN_RUNS = 7
_TRAINERS_A_REGION = 22
_SCRATCHING_RATE = 0.11
_FALL_RATE = 0.025
_TOP_WEIGHT, _BOTTOM_WEIGHT = 135, 113
_MAX_CHANCE = 0.68
"""The cap on a favourite's chance, which keeps its odds clear of the least dividend."""
_RATING_MOVES = np.array([0, 7, 2, 1, 0, -1, -1, -1.5])
"""The change in rating for each finishing position. The last entry applies to all later positions."""

_HORSE = np.dtype(
    [(name, "i8") for name in ("id", "trainer", "gear", "position", "race_class", "last_entered")]
    + [(name, "f8") for name in ("ability", "form", "best_distance", "mud", "style", "body_weight")]
    + [(name, "f8") for name in ("rating", "carried_weight", "winning_margin")]
)


class Runs(NamedTuple):
    """Simulated races, with a row each. From `declared` on, arrays have a column for each runner's number."""

    day: np.ndarray
    race_no: np.ndarray
    region: np.ndarray
    course: np.ndarray
    distance: np.ndarray
    race_class: np.ndarray
    going: np.ndarray
    rail: np.ndarray
    declared: np.ndarray
    started: np.ndarray
    horse: np.ndarray
    """Each horse's state before the race."""
    jockey: np.ndarray
    draw: np.ndarray
    carried_weight: np.ndarray
    gear: np.ndarray
    public: np.ndarray
    """The strength that the crowd sees before the off."""
    informed: np.ndarray
    """The strength that late money knows, which is all but the planted edge."""
    position: np.ndarray
    lengths_behind: np.ndarray

    @classmethod
    def concatenate(cls, days: list["Runs"], limit: int) -> "Runs":
        return cls(*(np.concatenate(parts)[:limit] for parts in zip(*days, strict=True)))


class Population:
    """The horses and people, whose state each race day advances."""

    def __init__(self, rng: np.random.Generator, regions: int, field_size: int, edge: float, figure_5: bool):
        self.rng, self.regions, self.width = rng, regions, field_size
        self.edge, self.figure_5 = edge, figure_5
        self.jockeys = rng.normal(size=(regions, 2 * field_size))
        self.trainers = rng.normal(size=regions * _TRAINERS_A_REGION)
        self.meetings = self.next_id = 0
        self.horses = self._new_horses(regions * RACES_A_MEETING * field_size * _MEETINGS_BETWEEN_RUNS)
        self.horses["rating"] += 12 * self.horses["ability"]

    def race_day(self, day: np.datetime64) -> Runs:
        rng, races = self.rng, self.regions * RACES_A_MEETING
        self.meetings += 1
        race_no, region = np.divmod(np.arange(races), self.regions)
        course = meetings.courses(day, races, rng)
        going = rng.choice(len(GOINGS), self.regions, p=list(GOINGS.values()))[region]
        sizes = meetings.field_sizes(course, self.width, rng)
        declared = np.arange(self.width) < sizes[:, None]
        slots, race_class = self._fill_races(sizes, declared)
        horse = self.horses[slots]
        distance = meetings.nearest_distance(course, np.average(horse["best_distance"], 1, declared))

        started = declared & ~self._mark_one(sizes, _SCRATCHING_RATE)
        finished = started & ~self._mark_one(sizes, _FALL_RATE * (sizes > 6))
        draw = running.ranks(np.where(started, rng.random(started.shape), 2)) + 1
        inside = 1 - 2 * (draw - 1) / (started.sum(axis=1, keepdims=True) - 1)
        inside *= np.array([each.draw_bias for each in COURSES])[course, None]
        jockey, weight = self._assign_jockeys(region, horse), self._handicap(horse)
        gear = np.where(rng.random(slots.shape) < 0.12, rng.choice(len(GEARS), slots.shape), horse["gear"])

        public = (
            horse["ability"]
            + horse["form"]
            + 0.25 * self.jockeys.ravel()[jockey]
            + 0.12 * self.trainers[horse["trainer"]]
            + 0.2 * inside
            + horse["mud"] * (going[:, None] - 1)
            - 1.5 * np.abs(np.log(distance[:, None] / horse["best_distance"]))
            - 0.03 * weight
            + rng.normal(0, 0.38, slots.shape)
        )
        informed = public + rng.normal(0, 0.28, slots.shape)
        public, informed = _cap_favourites(public, started), _cap_favourites(informed, started)
        hidden = hidden_strength(horse, inside, self.edge)
        if self.figure_5:
            hidden = hidden + figure_5_strength(horse, weight, race_class[:, None])
        position, behind = running.finish(informed + hidden, finished, rng)

        rail = np.full(races, self.meetings // 2 % len(RAILS))
        runs = Runs(
            *(np.full(races, day), race_no + 1, region, course, distance, race_class, going, rail),
            *(declared, started, horse, jockey, draw, weight, gear, public, informed, position, behind),
        )
        self._advance(slots, runs)
        return runs

    def _new_horses(self, count: int) -> np.ndarray:
        rng, horses = self.rng, np.zeros(count, _HORSE)
        horses["id"] = self.next_id + np.arange(count)
        self.next_id += count
        horses["trainer"] = rng.integers(len(self.trainers), size=count)
        horses["gear"] = rng.integers(3, size=count)
        horses["last_entered"] = self.meetings - rng.integers(_MEETINGS_BETWEEN_RUNS, size=count)
        horses["ability"] = rng.normal(0, 1.1, count)
        horses["form"] = rng.normal(0, 0.7, count)
        horses["best_distance"] = 850 + rng.gamma(2.5, 230, count)
        horses["mud"] = rng.normal(0, 0.15, count)
        horses["style"] = rng.normal(size=count)
        horses["body_weight"] = rng.normal(1125, 62, count)
        horses["rating"] = 55 + 5 * horses["ability"] + rng.normal(0, 5, count)
        return horses

    def _fill_races(self, sizes: np.ndarray, declared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fill the races with the best rested horses, grouped by class and distance and numbered by rating.

        Returns each runner's index in `horses`, and each race's class.
        """
        rng, horses, count = self.rng, self.horses, sizes.sum()
        entered = np.argpartition(horses["last_entered"] + rng.exponential(5, len(horses)), count)[:count]
        entered.sort()
        horses["last_entered"][entered] = self.meetings
        # Figure 5 turns on changes of class, so with it about half of all starts are in a new one.
        merit = horses["rating"][entered] + rng.normal(0, 10 if self.figure_5 else 1, count)
        bounds = np.cumsum([each.share for each in CLASSES])[:-1] * count
        grade = np.searchsorted(bounds, merit.argsort().argsort())
        queue = np.lexsort((horses["best_distance"][entered] + rng.normal(0, 120, count), grade))

        order = rng.permutation(len(sizes))
        first = (np.cumsum(sizes[order]) - sizes[order])[order.argsort()]
        slots = entered[queue[np.where(declared, first[:, None] + np.arange(self.width), 0)]]
        by_rating = np.where(declared, -horses["rating"][slots], np.inf).argsort(axis=1, kind="stable")
        return np.take_along_axis(slots, by_rating, 1), grade[queue[first + sizes // 2]]

    def _mark_one(self, sizes: np.ndarray, chance: float | np.ndarray) -> np.ndarray:
        """With this probability, mark one random runner in each race."""
        marked = np.where(self.rng.random(len(sizes)) < chance, self.rng.integers(sizes), -1)
        return np.arange(self.width) == marked[:, None]

    def _assign_jockeys(self, region: np.ndarray, horse: np.ndarray) -> np.ndarray:
        """Assign jockeys, so that the better ones get more rides and better horses."""
        skill = self.jockeys[region]
        riding = (-skill + self.rng.normal(0, 1.5, skill.shape)).argsort(axis=1)
        choice = running.ranks(-horse["ability"] - horse["form"] + self.rng.normal(0, 2, horse.shape))
        return region[:, None] * skill.shape[1] + np.take_along_axis(riding, choice, 1)

    def _handicap(self, horse: np.ndarray) -> np.ndarray:
        """Assign weights: the top weight, less a pound for each rating point below the top horse."""
        if self.figure_5:
            # A handicap weight would give away the change of class that the rule turns on.
            return self.rng.integers(_BOTTOM_WEIGHT, _TOP_WEIGHT + 1, horse.shape)
        below_top = np.round(horse["rating"][:, :1] - horse["rating"])
        return np.clip(_TOP_WEIGHT - below_top, _BOTTOM_WEIGHT, _TOP_WEIGHT)

    def _advance(self, slots: np.ndarray, runs: Runs) -> None:
        """Record the results, re-rate the runners, let their form drift, and replace those that retire."""
        rng, started = self.rng, runs.started
        horse, race = runs.horse[started], np.nonzero(started)[0]
        count = len(horse)
        horse["position"] = np.nan_to_num(runs.position[started], nan=self.width)
        horse["winning_margin"] = np.sort(runs.lengths_behind, axis=1)[race, 1]
        horse["race_class"] = runs.race_class[race]
        horse["carried_weight"], horse["gear"] = runs.carried_weight[started], runs.gear[started]
        horse["rating"] += _RATING_MOVES.take(horse["position"], mode="clip")
        horse["ability"] += rng.normal(0, 0.12, count)
        horse["form"] = 0.8 * horse["form"] + rng.normal(0, 0.42, count)
        horse["body_weight"] += rng.normal(0, 8, count)
        retired = rng.random(count) < np.where(horse["rating"] < 30, 0.2, 0.04)
        horse[retired] = self._new_horses(retired.sum())
        self.horses[slots[started]] = horse
        self.jockeys = 0.999 * self.jockeys + rng.normal(0, 0.045, self.jockeys.shape)
        self.trainers = 0.999 * self.trainers + rng.normal(0, 0.045, self.trainers.shape)


def _cap_favourites(strength: np.ndarray, started: np.ndarray) -> np.ndarray:
    """Cap the strengths so that no runner's chance exceeds `_MAX_CHANCE`."""
    weights = np.exp(strength) * started
    rest = weights.sum(axis=1, keepdims=True) - weights
    return np.minimum(strength, np.log(rest * _MAX_CHANCE / (1 - _MAX_CHANCE)))
