"""Composite keys for sorting, grouping and searching arrays."""

import numpy as np


def pair_keys(major: np.ndarray, minor: np.ndarray | int) -> np.ndarray:
    """Pack two integers into one that sorts by `major` and then by `minor`.

    `minor` must be from 0 to 2**32 - 1. Unlike a pair of columns, the result suits `np.searchsorted`.
    """
    return major.astype(np.int64, copy=False) << 32 | minor
