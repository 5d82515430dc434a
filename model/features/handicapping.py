"""The features as inputs: one table, and for `ensemble` each horse's past runs too."""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from gayau.data.history import History
from gayau.model.features.entries import Entries
from gayau.model.features.groups import feature_groups
from gayau.model.features.past_runs import STANDING, past_runs
from gayau.model.features.results import results
from gayau.model.inputs import Inputs


def handicapping(history: History, own: pd.DataFrame, runs: bool = False) -> Inputs:
    """`features`, with each column's group in `names["groups"]`; and if asked, what `past_runs` gives."""
    entries = Entries(history)
    result = results(entries)
    # Half precision halves what each worker holds, but a user's own numbers may be of any size.
    precision = torch.float32 if len(own.columns) else torch.float16
    columns, groups = {}, []
    for group, features in feature_groups(entries, result, own):
        groups += [group] * len(features)
        for name, values in features.items():
            columns[f"{group}: {name}"] = torch.tensor(
                np.asarray(values, np.float32), dtype=precision
            ).numpy()
    inputs = Inputs(history.fields)
    if runs:
        inputs = past_runs(entries, result, {name: columns[name] for name in STANDING})
    inputs = replace(inputs, names=inputs.names | {"features": list(columns), "groups": groups})
    return inputs.adding({"features": _side_by_side(list(columns.values()))})


def _side_by_side(columns: list[np.ndarray], rows: int = 1000) -> np.ndarray:
    # A block at a time, since writing whole columns into a row-major table misses the cache at every value.
    table = np.empty((len(columns[0]), len(columns)), columns[0].dtype)
    for start in range(0, len(table), rows):
        table[start : start + rows] = np.array([column[start : start + rows] for column in columns]).T
    return table
