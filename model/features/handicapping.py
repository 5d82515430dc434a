"""Everything that `ensemble` and `form` know about a starter, in groups named for a bettor."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch

from gayau.data.fields import Fields
from gayau.data.history import History
from gayau.model.features import conditions, connections, horse, memories
from gayau.model.features.entries import Entries
from gayau.model.features.past import Columns
from gayau.model.features.ratings import ratings
from gayau.model.features.results import results
from gayau.model.inputs import Inputs

RACE = "the race"
OWN = "your own features"


def handicapping(history: History, own: pd.DataFrame) -> Inputs:
    """`features`, with each column's group in `names["groups"]`."""
    entries = Entries(history)
    result = results(entries)
    # Half precision halves what each worker holds, but a user's own numbers may be of any size.
    precision = torch.float32 if len(own.columns) else torch.float16
    names, groups, columns = [], [], []
    for group, features in _groups(entries, result, own):
        names += [f"{group}: {name}" for name in features]
        groups += [group] * len(features)
        columns += [
            torch.tensor(np.asarray(values, np.float32), dtype=precision) for values in features.values()
        ]
    return Inputs(
        history.fields,
        runner={"features": _side_by_side(columns)},
        names={"features": names, "groups": groups},
    )


def _groups(entries: Entries, result: Columns, own: pd.DataFrame) -> Iterator[tuple[str, Columns]]:
    style = np.nan_to_num(entries.career.mean(result["early position"], memories.STYLE))
    yield "recent form", horse.form(entries, result)
    yield "ratings", ratings(entries, result)
    yield "past odds", horse.past_odds(entries, result)
    yield "times", horse.times(entries, result)
    yield "pace", horse.pace(entries, result, style)
    yield "luck in running", horse.luck(entries, result)
    yield "fitness", horse.fitness(entries, result)
    yield "course and distance", horse.suitability(entries, result)
    yield "gear", horse.gear(entries)
    yield "jockey", connections.jockey(entries, result, style)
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


def _side_by_side(columns: list[torch.Tensor], rows: int = 1000) -> np.ndarray:
    # A block at a time, since writing whole columns into a row-major table misses the cache at every value.
    arrays = [column.numpy() for column in columns]
    table = np.empty((len(arrays[0]), len(arrays)), arrays[0].dtype)
    for start in range(0, len(table), rows):
        table[start : start + rows] = np.array([column[start : start + rows] for column in arrays]).T
    return table
