"""What is declared about each starter before its race, as numbers and keys."""

import numpy as np
import pandas as pd

from gayau.data.fields import Fields
from gayau.data.history import History
from gayau.model.features.past import Past, at, key_of


class Entries:
    """Every array has one row a starter, but for those under `races`."""

    def __init__(self, history: History) -> None:
        self.history, self.fields, self.races = history, history.fields, history.races
        starters, races, race = history.starters, history.races, history.fields.race

        self.race_day = history.days.astype(np.int64)
        self.race_course = key_of(races["venue"], races["surface"].fillna(""))
        self.race_trip = key_of(self.race_course, races["distance"].fillna(0))
        self.race_meeting = key_of(races["date"], races["venue"])
        self.day, self.meeting = self.race_day[race], self.race_meeting[race]
        self.course, self.trip = self.race_course[race], self.race_trip[race]
        self.month = races["date"].dt.month.to_numpy()[race]
        self.size = self.fields.sizes[race]
        self.distance = self.of_race("distance")
        self.sprint = self.distance <= 1000
        self.all_weather = (races["surface"] == "AWT").to_numpy()[race]
        self.soft = races["going"].str.contains("YIELD|SOFT|WET|SLOW|HEAVY", case=False).to_numpy(bool)[race]
        self.grade = number_in(races["race_class"], r"(?i)^(?:class\s*)?([0-9])\b")[race]
        """The class, where it has a number."""

        horses = pd.concat([starters["horse_id"], history.withdrawn["horse_id"]])
        self.horse, self.withdrawn_horse = np.split(key_of(horses), [len(starters)])
        self.jockey, self.trainer = (self._key(starters[name]) for name in ("jockey", "trainer"))
        self.weight, self.body_weight, self.stall = (
            self._declared(starters[name].to_numpy()) for name in ("carried_weight", "body_weight", "draw")
        )
        self.draw = self.centred(self.stall) / self.size
        """From about -0.5 on the rail to 0.5 on the outside."""

        self.ran = (self.fields.sum(starters["position"].to_numpy() > 0) > 0)[race]
        """Whether the race has a result. Only ever asked of earlier races."""
        self.career = self.past(self.horse)
        self.trips = self.past(self.trip)
        self.previous = self.career.latest(self.ran)
        """The row of the horse's last run, or -1."""
        self.runs = self.career.total(self.ran)
        self.rest = self.day - self.last(self.day)

    def past(self, *parts: np.ndarray) -> Past:
        """The starters of earlier days that match in every part."""
        return Past(key_of(*parts), self.day)

    def last(self, values: np.ndarray) -> np.ndarray:
        """The value at each horse's last run."""
        return at(values, self.previous)

    def changed(self, key: np.ndarray) -> np.ndarray:
        """Whether the key differs from that of the horse's last run; NaN if either is unknown."""
        last = self.last(key)
        return np.where((key >= 0) & (last >= 0), key != last, np.nan)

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

    def _declared(self, values: np.ndarray) -> np.ndarray:
        # Sources often lack a value just for the horses that fell, so one blank blanks the whole race.
        return np.where(self._complete(values > 0), values, np.nan)

    def _key(self, names: pd.Series) -> np.ndarray:
        key = key_of(names)
        return np.where(self._complete(key >= 0), key, -1)

    def _complete(self, known: np.ndarray) -> np.ndarray:
        return (self.fields.sum(~known) == 0)[self.fields.race]


def field_mean(fields: Fields, values: np.ndarray) -> np.ndarray:
    """Each race's mean over the runners that have a value."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return fields.sum(np.where(known, values, 0)) / fields.sum(known)


def number_in(texts: pd.Series, pattern: str) -> np.ndarray:
    """The number that the pattern's one group finds in each text, or NaN."""
    codes, distinct = pd.factorize(texts)
    return at(distinct.str.extract(pattern, expand=False).astype(float).to_numpy(), codes)
