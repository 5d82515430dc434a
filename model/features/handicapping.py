"""The features as one table of inputs, for `ensemble` and `form`."""

import numpy as np
import pandas as pd
import torch

from gayau.data.history import History
from gayau.model.features.groups import feature_groups
from gayau.model.inputs import Inputs


def handicapping(history: History, own: pd.DataFrame) -> Inputs:
    """`features`, with each column's group in `names["groups"]`."""
    # Half precision halves what each worker holds, but a user's own numbers may be of any size.
    precision = torch.float32 if len(own.columns) else torch.float16
    names, groups, columns = [], [], []
    for group, features in feature_groups(history, own):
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


def _side_by_side(columns: list[torch.Tensor], rows: int = 1000) -> np.ndarray:
    # A block at a time, since writing whole columns into a row-major table misses the cache at every value.
    arrays = [column.numpy() for column in columns]
    table = np.empty((len(arrays[0]), len(arrays)), arrays[0].dtype)
    for start in range(0, len(table), rows):
        table[start : start + rows] = np.array([column[start : start + rows] for column in arrays]).T
    return table
