"""Coupled entries: horses such as 1 and 1A, which run as one bet. Their races feed form and take no bets."""

import re

import numpy as np

from gayau.data.fields import Fields

LETTER_STEP = 100
"""A letter adds a multiple of this to the number: 1A is stored as 101, 2B as 202 and 1X as 701."""
_LETTERS = "ABCDEFXYZ"


def lettered_number(text: str) -> int | None:
    """The stored number for a cell such as 1A, or None for any other."""
    found = re.fullmatch(rf"([1-9]\d?) ?([{_LETTERS}])", text, re.ASCII)
    return int(found[1]) + LETTER_STEP * (_LETTERS.index(found[2]) + 1) if found else None


def has_coupled_entry(numbers: np.ndarray) -> bool:
    """Whether two of one race's starters share a number but for its letter."""
    return bool(coupled_by_number(Fields.of_sizes(np.array([len(numbers)])), numbers)[0])


def coupled_by_number(fields: Fields, numbers: np.ndarray) -> np.ndarray:
    """Whether each race has a starter with a letter, and another with the bare number."""
    entry, lettered = fields.race * LETTER_STEP + numbers % LETTER_STEP, numbers > LETTER_STEP
    return np.bincount(fields.race[lettered], np.isin(entry[lettered], entry[~lettered]), len(fields)) > 0
