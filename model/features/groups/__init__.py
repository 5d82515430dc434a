"""What is known of a starter before its race, in groups named for a bettor."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gayau.data.fields import Fields
from gayau.model.features.entries import Entries
from gayau.model.features.groups import age, conditions, connections, horse, ratings
from gayau.model.features.past import Columns, only
from gayau.model.features.results import running_style

RACE = "the race"
OWN = "your own features"


def feature_groups(entries: Entries, result: Columns, own: pd.DataFrame) -> Iterator[tuple[str, Columns]]:
    style = running_style(entries, result)
    yield "recent form", horse.form(entries, result)
    yield "ratings", ratings.ratings(entries, result)
    yield "past odds", horse.past_odds(entries, result)
    yield "times", horse.times(entries, result)
    yield "pace", horse.pace(entries, result, style)
    yield "luck in running", horse.luck(entries, result)
    yield "fitness", horse.fitness(entries, result)
    yield "course and distance", horse.suitability(entries, result)
    yield "age and sex", (years := age.age_and_sex(entries, result))
    yield "gear", horse.gear(entries)
    yield "jockey", connections.jockey(entries, result, style)
    yield "trainer", connections.trainer(entries, result)
    yield "draw", conditions.draw(entries, result, style)
    yield "weight and class", conditions.handicap(entries, result)
    yield RACE, conditions.race(entries, result, only(years, "age", "female"))
    yield OWN, own_features(entries.fields, own)


def own_features(fields: Fields, own: pd.DataFrame) -> Columns:
    return {str(name): _without_blanks(fields, own[name].to_numpy(float)) for name in own}


def _without_blanks(fields: Fields, values: np.ndarray) -> np.ndarray:
    """Each blank filled with a rival's value, since being blank may itself give the result away."""
    known = np.isfinite(values)
    counts = fields.sum(known).astype(np.int64)[fields.race]
    before = np.append(0, known.cumsum())[fields.offsets[fields.race]]
    slot = np.arange(len(values)) - fields.offsets[fields.race]
    rival = np.where(counts > 0, before + slot % np.maximum(counts, 1), -1)
    return np.where(known, values, np.append(values[known], np.nan)[rival])
