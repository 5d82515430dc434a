"""The horses that combinations name."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gayau.data.fields import Fields


def picks(combinations: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The row and the number of each horse named, in order. F (any horse) and M (any order) name none."""
    codes, distinct = combinations.factorize()
    split = pc.split_pattern(pa.array(distinct.tolist(), pa.string()), "-")
    named = pc.ascii_is_decimal(split.flatten())
    numbers = split.flatten().filter(named).cast(pa.int64()).to_numpy()
    layout = Fields.of_sizes(np.bincount(split.value_parent_indices().filter(named), minlength=len(distinct)))
    return layout.select(codes).race, numbers[layout.rows(codes)]
