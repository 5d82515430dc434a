"""Runners' numbers, as combinations list them and as coupled entries carry them.

Coupled entries, such as 1 and 1A, run as one bet. Their races feed form and take no bets.
"""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gayau.data.fields import Fields

LETTER_STEP = 100
"""A letter adds a multiple of this to the number: 1A is stored as 101, 2B as 202 and 1X as 701."""
_LETTERS = "ABCDEFXYZ"


def split_combinations(combinations: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return the row and number of each runner named, in order. F (any horse) and M (any order) name none."""
    codes, distinct = combinations.factorize()
    split = pc.split_pattern(pa.array(distinct.tolist(), pa.string()), "-")
    named = pc.ascii_is_decimal(split.flatten())
    numbers = split.flatten().filter(named).cast(pa.int64()).to_numpy()
    layout = Fields.of_sizes(np.bincount(split.value_parent_indices().filter(named), minlength=len(distinct)))
    return layout.select(codes).race, numbers[layout.rows(codes)]


def lettered_number(text: str) -> int | None:
    """Return the stored number for a cell such as 1A, or None for any other."""
    found = re.fullmatch(rf"([1-9]\d?) ?([{_LETTERS}])", text, re.ASCII)
    return int(found[1]) + LETTER_STEP * (_LETTERS.index(found[2]) + 1) if found else None


def has_coupled_entry(numbers: np.ndarray) -> bool:
    """Return whether two of one race's starters share a number but for its letter."""
    return bool(coupled_races(Fields.of_sizes(np.array([len(numbers)])), numbers)[0])


def coupled_races(fields: Fields, numbers: np.ndarray) -> np.ndarray:
    """Return whether each race has a starter with a letter, and another with the bare number."""
    entry, lettered = fields.race * LETTER_STEP + numbers % LETTER_STEP, numbers > LETTER_STEP
    coupled = ~lettered & np.isin(entry, entry[lettered])
    return fields.sum(coupled) > 0
