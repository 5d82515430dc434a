"""Everything that `ensemble` and `form` know about a starter, in groups named for a bettor."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gayau.data.fields import Fields
from gayau.data.history import History
from gayau.model.features import conditions, connections, horse
from gayau.model.features.entries import Entries
from gayau.model.features.past import Columns
from gayau.model.features.results import results
from gayau.model.inputs import Inputs

RACE = "the race"
OWN = "your own features"


def handicapping(history: History, own: pd.DataFrame) -> Inputs:
    """`features`, with each column's group in `names["groups"]`, and the outcomes `margin` and `closing`."""
    entries = Entries(history)
    result = results(entries)
    names, groups, columns = [], [], []
    for group, features in _groups(entries, result, own):
        names += [f"{group}: {name}" for name in features]
        groups += [group] * len(features)
        columns += [values.astype(np.float32, copy=False) for values in features.values()]
    outcome = {"margin": result["margin"], "closing": result["chance"] + 1 / entries.size}
    return Inputs(
        history.fields,
        runner={"features": _side_by_side(columns)},
        outcome={key: values.astype(np.float32) for key, values in outcome.items()},
        names={"features": names, "groups": groups},
    )


def _groups(entries: Entries, result: Columns, own: pd.DataFrame) -> Iterator[tuple[str, Columns]]:
    style = np.nan_to_num(entries.career.mean(result["early position"], 120, 0.5))
    yield "recent form", horse.form(entries, result)
    yield "past odds", horse.past_odds(entries, result)
    yield "times", horse.times(entries, result)
    yield "pace", horse.pace(entries, result, style)
    yield "luck in running", horse.luck(entries, result)
    yield "comments", horse.comments(entries)
    yield "fitness", horse.fitness(entries)
    yield "course and distance", horse.suitability(entries, result)
    yield "gear", horse.gear(entries)
    yield "jockey", connections.jockey(entries, result)
    yield "trainer", connections.trainer(entries, result)
    yield "draw", conditions.draw(entries, result, style)
    yield "weight and class", conditions.handicap(entries, result)
    yield RACE, conditions.race(entries)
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


def _side_by_side(columns: list[np.ndarray], rows: int = 2048) -> np.ndarray:
    # A block at a time, since writing whole columns into a row-major table misses the cache at every value.
    table = np.empty((len(columns[0]), len(columns)), np.float32)
    for start in range(0, len(table), rows):
        table[start : start + rows] = np.array([column[start : start + rows] for column in columns]).T
    return table
