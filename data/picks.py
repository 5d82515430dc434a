"""The horses that combinations name."""

import numpy as np
import pandas as pd

from gayau.data.fields import Fields


def picks(combinations: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The row and the number of each horse named, in order. F (any horse) and M (any order) name none."""
    codes, distinct = combinations.factorize()
    named = [[int(pick) for pick in each.split("-") if pick.isdigit()] for each in distinct.tolist()]
    layout = Fields.of_sizes(np.array([len(numbers) for numbers in named]))
    numbers = np.array([number for numbers in named for number in numbers], dtype=np.int64)
    return layout.select(codes).race, numbers[layout.rows(codes)]
