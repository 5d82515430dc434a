"""The inputs of `ensemble` and of a user's model: the table of features, and each horse's past runs."""

from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd
import torch

from gayau.data.history import History
from gayau.model.features import smoothing
from gayau.model.features.entries import Entries, log_of_positive
from gayau.model.features.own import impute
from gayau.model.features.past import Columns, select
from gayau.model.features.results import results
from gayau.model.features.table import OWN, feature_groups
from gayau.model.inputs import Inputs

DEPTH = 10
"""The most past runs that any size of the network encodes."""
_TYPICAL_LOG_DAYS = 5
_RUN_MEASURES = (
    *("won", "placed", "finish", "margin", "won by", "field's spread", "beaten", "unfinished"),
    *("support", "support over expected", "margin over odds"),
    *("early position", "led", "middle move", "late move", "further forward than usual"),
    *("draw in the race", "position in the race"),
    *("speed", "speed in race", "race speed", "tempo"),
    *("first section", "first section in race", "last section", "last section in race"),
)
_PRE_RUN_FEATURES = ("ratings: steady", "ratings: by the market", "fitness: body weight gained")
"""The features that are stored with a past run, to say how the horse stood before it."""


def ensemble_inputs(history: History, own: pd.DataFrame, runs: bool = False) -> Inputs:
    """Return `features`, with each column's group in `names["groups"]`, and with `runs` the past runs."""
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
        inputs = _past_runs(entries, result, {name: columns[name] for name in _PRE_RUN_FEATURES})
    inputs = replace(inputs, names=inputs.names | {"features": list(columns), "groups": groups})
    return inputs.with_arrays({"features": np.stack(list(columns.values()), axis=1)})


def _past_runs(entries: Entries, result: Columns, pre_run: Columns) -> Inputs:
    """Return today's `terms`, the indices of the latest `runs`, and `links` that compare each with today.

    The table `runs` has a row for each run: its terms, and then its measures.
    """
    rows, terms = entries.earlier_runs(DEPTH, entries.horse), _terms(entries, result)
    # A run's measures depend on all the races of its day, so they are not known until the next.
    rows[entries.day[rows] >= entries.day[:, None]] = -1
    run_columns = terms | select(result, *_RUN_MEASURES) | pre_run
    keys = (entries.jockey, entries.trainer, entries.course, entries.trip)
    links = np.empty((*rows.shape, 1 + len(keys)), np.float16)
    for lag, run in enumerate(rows.T):
        days = np.maximum(entries.day - entries.day[run], 1)
        same = [(key == key[run]) - 0.5 for key in keys]
        # Adding 0 turns -0 into 0, whose sign would otherwise depend on the last row, a later race.
        links[:, lag] = np.column_stack([np.log(days) - _TYPICAL_LOG_DAYS, *same]) * (run >= 0)[:, None] + 0
    table = np.stack(list(run_columns.values()), axis=1, dtype=np.float16)
    return Inputs(
        entries.fields,
        runner={"terms": table[:, : len(terms)].copy(), "runs": rows.astype(np.int32), "links": links},
        names={"terms": list(terms)},
        tables={"runs": table},
    )


def _terms(entries: Entries, result: Columns) -> Columns:
    """Return the terms of each run, which are known before the off."""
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
        "jockey": entries.by_jockey.mean(result["margin"], smoothing.LONG_RUN),
        "rest": np.log(entries.rest),
        "runs": np.log1p(entries.runs),
        "rivals' speed": entries.race_mean(
            np.nan_to_num(entries.by_horse.mean(result["speed"], smoothing.USUAL))
        ),
    }
