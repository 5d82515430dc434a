"""What is declared about each starter before its race, as numbers and keys."""

import numpy as np
import pandas as pd

from gayau.data.earlier_runs import EarlierRuns
from gayau.data.fields import Fields
from gayau.data.history import History
from gayau.model.features.past import Past, at, key_of

_GRADES = {"one|1|i": -1.5, "two|2|ii": -1.0, "three|3|iii": -0.5}
"""Where Group races stand, on the scale on which Listed races are 0 and Class 1 is 1."""


class Entries:
    """Every array has one row a starter, but for those under `races`."""

    def __init__(self, history: History) -> None:
        self.history, self.fields, self.races = history, history.fields, history.races
        starters, races, race = history.starters, history.races, history.fields.race

        self.race_day = history.days.astype(np.int64)
        race_jumps = (races["jumps"] == 1).to_numpy()
        race_surface = key_of(races["surface"].fillna(""), race_jumps)
        self.race_course = key_of(races["venue"], race_surface)
        self.race_trip = key_of(self.race_course, races["distance"].fillna(0))
        self.race_meeting = key_of(races["date"], races["venue"])
        self.day, self.meeting = self.race_day[race], self.race_meeting[race]
        self.course, self.trip = self.race_course[race], self.race_trip[race]
        self.venue, self.surface, self.jumps = (
            key_of(races["venue"])[race],
            race_surface[race],
            race_jumps[race],
        )
        self.month = races["date"].dt.month.to_numpy()[race]
        self.spring, self.winter = (turn(self.month * 2 * np.pi / 12) for turn in (np.sin, np.cos))
        self.size = self.fields.sizes[race]
        self.distance = self.of_race("distance")
        self.sprint = self.distance <= 1000
        self.off_turf = races["surface"].isin(("AWT", "DIRT")).to_numpy()[race]
        self.soft = races["going"].str.contains("YIELD|SOFT|WET|SLOW|HEAVY", case=False).to_numpy(bool)[race]
        self.grade = _grades(races["race_class"])[race]
        """The class as a number, which is lower for a better race."""

        horses = pd.concat([starters["horse_id"], history.withdrawn["horse_id"]])
        self.animal, self.withdrawn_animal = np.split(key_of(horses), [len(starters)])
        self.horse, self.jockey, self.trainer = (
            self._by_code(key) for key in (self.animal, self.key("jockey"), self.key("trainer"))
        )
        """Each is another horse or person over jumps, where form on the flat says little."""
        self.weight, self.body_weight, self.stall = (
            self._declared(starters[name].to_numpy()) for name in ("carried_weight", "body_weight", "draw")
        )
        self.draw = self.centred(self.stall) / self.size
        """From about -0.5 on the rail to 0.5 on the outside."""

        self.ran = (self.fields.sum(starters["position"].to_numpy() > 0) > 0)[race]
        """Whether the race has a result. This and `position` are only ever asked of earlier races."""
        self.position = self._positions()
        self.career, self.rides, self.stable = map(self.past, (self.horse, self.jockey, self.trainer))
        self.outings = self.past(self.animal)
        """Its runs on the flat and over jumps alike, which both keep it fit."""
        self.trips = self.past(self.trip)
        self.previous = self.career.latest(self.ran)
        """The row of the horse's last run, or -1."""
        self.runs = self.career.total(self.ran)
        self.last_outing = self.outings.latest(self.ran)
        self.rest = self.day - at(self.day, self.last_outing)

    def past(self, *parts: np.ndarray) -> Past:
        """The starters of earlier days that match in every part."""
        return Past(key_of(*parts), self.day)

    def last(self, values: np.ndarray) -> np.ndarray:
        """The value at each horse's last run."""
        return at(values, self.previous)

    def earlier_runs(self, depth: int, *parts: np.ndarray) -> np.ndarray:
        """Return `[starters, depth]`: a row from each of the latest races that match in every part, or -1.

        Unlike `past`, this includes a race of the same day once its result is official.
        """
        return EarlierRuns(self.history, key_of(*parts)).latest(depth)

    def changed(self, key: np.ndarray) -> np.ndarray:
        """Whether the key differs from that of the horse's last run; NaN if either is unknown."""
        last = self.last(key)
        return np.where((key >= 0) & (last >= 0), key != last, np.nan)

    def key(self, column: str) -> np.ndarray:
        """A key for each value of a starters' column, or -1 throughout a race in which one is blank."""
        key = key_of(self.history.starters[column])
        return np.where(self._complete(key >= 0), key, -1)

    def of_race(self, column: str) -> np.ndarray:
        return self.races[column].to_numpy()[self.fields.race]

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Each value less its race's mean."""
        return values - self.race_mean(values)

    def race_mean(self, values: np.ndarray) -> np.ndarray:
        """For each starter, its race's mean over the runners that have a value."""
        return field_mean(self.fields, values)[self.fields.race]

    def race_best(self, values: np.ndarray) -> np.ndarray:
        """For each starter, the largest value in its race."""
        best = self.fields.max(np.where(np.isnan(values), -np.inf, values))
        return np.where(best > -np.inf, best, np.nan)[self.fields.race]

    def race_min(self, values: np.ndarray) -> np.ndarray:
        """Return, for each starter, the smallest value in its race."""
        return -self.race_best(-values)

    def _declared(self, values: np.ndarray) -> np.ndarray:
        # Sources often lack a value just for the horses that fell, so one blank blanks the whole race.
        return np.where(self._complete(values > 0), values, np.nan)

    def _by_code(self, key: np.ndarray) -> np.ndarray:
        return key_of(np.where(key < 0, np.nan, 2 * key + self.jumps))

    def _positions(self) -> np.ndarray:
        """Where a source says only who won and who was placed, the rest share the places left to them."""
        starters, fields = self.history.starters, self.fields
        position = starters["position"].to_numpy()
        unranked = self.ran & (fields.sum(position > 1) == 0)[fields.race] & np.isnan(position)
        placed = (starters["placed"].to_numpy() == 1) | (position == 1)
        winners, paid = (fields.sum(flags)[fields.race] for flags in (position == 1, placed))
        return np.where(unranked, np.where(placed, winners + 1 + paid, paid + 1 + self.size) / 2, position)

    def _complete(self, known: np.ndarray) -> np.ndarray:
        return (self.fields.sum(~known) == 0)[self.fields.race]


def field_mean(fields: Fields, values: np.ndarray) -> np.ndarray:
    """Each race's mean over the runners that have a value."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return fields.sum(np.where(known, values, 0)) / fields.sum(known)


def log_of_positive(values: np.ndarray) -> np.ndarray:
    return np.log(np.where(values > 0, values, np.nan))


def _grades(classes: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(classes)
    patterns = {rf"\bgr(?:oup|ade)\W*(?:{words})\b": grade for words, grade in _GRADES.items()} | {
        "listed": 0
    }
    found = [distinct.str.contains(pattern, case=False) for pattern in patterns]
    numbered = number_in(distinct.to_series(), r"(?i)^(?:class\s*)?([0-9])\b")
    return at(np.select(found, list(patterns.values()), numbered), codes)


def number_in(texts: pd.Series, pattern: str) -> np.ndarray:
    """The number that the pattern's one group finds in each text, or NaN."""
    codes, distinct = pd.factorize(texts)
    return at(distinct.str.extract(pattern, expand=False).astype(float).to_numpy(), codes)
