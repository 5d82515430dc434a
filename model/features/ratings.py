"""Ratings, which allow for the strength of the fields that a horse has met."""

from itertools import pairwise

import numpy as np

from gayau.model.features.entries import Entries

_NEWCOMER_DOUBT = 1.5
"""The variance of a new horse's ability, in units of the variance of one run."""


def ratings(entries: Entries, marks: np.ndarray, drift: np.ndarray) -> np.ndarray:
    """Each starter's rating before its race, from each column of its earlier `marks` against its fields.

    A Kalman filter for each horse: a run is worth its field's mean rating plus its mark, and ability
    wanders by a variance of `drift` a day. A newcomer has no rating, and starts from its first field's.
    """
    race, horse = entries.fields.race, entries.horse
    rating = np.zeros((horse.max(initial=0) + 2, marks.shape[1]))
    doubt = np.full_like(rating, np.inf)
    wander = np.nan_to_num(entries.rest)[:, None] * drift
    marked = ~np.isnan(marks) & (horse >= 0)[:, None]
    before = np.empty_like(marks)
    days = np.append(np.flatnonzero(np.diff(entries.day, prepend=np.inf)), len(race))
    for start, end in pairwise(days):
        today, horses = slice(start, end), horse[start:end]
        opens = np.diff(race[today], prepend=-1) > 0
        firsts, field = np.flatnonzero(opens), opens.cumsum() - 1
        rated = np.isfinite(doubt[horses])
        known = rating[horses]
        level = (np.add.reduceat(known, firsts) / np.maximum(np.add.reduceat(rated, firsts), 1))[field]
        before[today] = np.where(rated, known, np.nan)

        prior = np.where(rated, known, level)
        unsure = np.where(rated, doubt[horses] + wander[today], _NEWCOMER_DOUBT)
        gain = unsure / (unsure + 1)
        rating[horses] = np.where(marked[today], prior + gain * (level + marks[today] - prior), known)
        doubt[horses] = np.where(marked[today], gain, doubt[horses])
    return before
