"""x"""

from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd
import torch

from gayau.data.history import History
from gayau.model.features import smoothing
from gayau.model.features.entries import Entries, log_of_positive
from gayau.model.features.own import impute
from gayau.model.features.past import Columns, only
from gayau.model.features.results import results
from gayau.model.features.table import OWN, feature_groups
from gayau.model.inputs import Inputs

DEPTH = 10
_USUAL_LOG_DAYS = 5
_MARKS = (
    *("won", "placed", "finish", "margin", "won by", "field's spread", "beaten", "unfinished"),
    *("support", "support over expected", "margin over odds"),
    *("early position", "led", "middle move", "late move", "further forward than usual"),
    *("draw in the race", "position in the race"),
    *("speed", "speed in race", "race speed", "tempo"),
    *("first section", "first section in race", "last section", "last section in race"),
)
STANDING = ("ratings: steady", "ratings: by the market", "fitness: body weight gained")
"""The features that a run's line keeps, to say how the horse stood before it."""


def handicapping(history: History, own: pd.DataFrame, runs: bool = False) -> Inputs:
    """`features`, with each column's group in `names["groups"]`; and if asked, what `past_runs` gives."""
    entries = Entries(history)
    result = results(entries)
    # Half precision halves what each worker holds, but a user's own numbers may be of any size.
    precision = torch.float32 if len(own.columns) else torch.float16
    columns, groups = {}, []
    for group, features in chain(feature_groups(entries, result), [(OWN, impute(history.fields, own))]):
        groups += [group] * len(features)
        for name, values in features.items():
            # Torch converts to half precision four times as fast as numpy: 0.6 s saved on 700,000 runners.
            converted = torch.tensor(np.asarray(values, np.float32), dtype=precision)
            columns[f"{group}: {name}"] = converted.numpy()
    inputs = Inputs(history.fields)
    if runs:
        inputs = past_runs(entries, result, {name: columns[name] for name in STANDING})
    inputs = replace(inputs, names=inputs.names | {"features": list(columns), "groups": groups})
    return inputs.adding({"features": np.stack(list(columns.values()), axis=1)})


def past_runs(entries: Entries, result: Columns, standing: Columns) -> Inputs:
    """Today's `terms`, the rows of the latest `runs`, and the `links` from each of those to today.

    The table `runs` has a line for each run: its terms, and then how it went.
    """
    rows, terms = entries.earlier_runs(DEPTH, entries.horse), _terms(entries, result)
    # A run's marks are measured against its whole day, so they are not known until the next.
    rows[entries.day[rows] >= entries.day[:, None]] = -1
    line = terms | only(result, *_MARKS) | standing
    keys = (entries.jockey, entries.trainer, entries.course, entries.trip)
    links = np.empty((*rows.shape, 1 + len(keys)), np.float16)
    for lag, run in enumerate(rows.T):
        days = np.maximum(entries.day - entries.day[run], 1)
        same = [(key == key[run]) - 0.5 for key in keys]
        links[:, lag] = np.column_stack([np.log(days) - _USUAL_LOG_DAYS, *same]) * (run >= 0)[:, None] + 0
    table = np.stack(list(line.values()), axis=1, dtype=np.float16)
    return Inputs(
        entries.fields,
        runner={"terms": table[:, : len(terms)].copy(), "runs": rows.astype(np.int32), "links": links},
        names={"terms": list(terms)},
        tables={"runs": table},
    )


def _terms(entries: Entries, result: Columns) -> Columns:
    """Known before the off."""
    return {
        "distance": log_of_positive(entries.distance),
        "class": entries.grade,
        "prize": log_of_positive(entries.of_race("prize")),
        "off turf": entries.off_turf,
        "soft": entries.soft,
        "starters": entries.size,
        "draw": entries.draw,
        "weight": entries.weight,
        "weight in the field": entries.centred(entries.weight),
        "body weight": entries.body_weight,
        "jockey": entries.rides.mean(result["margin"], smoothing.LONG_RUN),
        "rest": np.log(entries.rest),
        "runs": np.log1p(entries.runs),
        "rivals' speed": entries.race_mean(
            np.nan_to_num(entries.career.mean(result["speed"], smoothing.USUAL))
        ),
    }
