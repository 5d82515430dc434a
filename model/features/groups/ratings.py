"""Ratings, which allow for the strength of the fields that a horse has met."""

from itertools import pairwise

import numpy as np

from gayau.model.features.entries import Entries
from gayau.model.features.past import Columns

_MARGIN_A_POUND = 0.05
_NEWCOMER_VARIANCE = 1.5
"""The variance of a new horse's ability, in units of the variance of one run."""
_STEADY, _MODERATE, _QUICK, _FICKLE = 3e-4, 3e-3, 5e-3, 2e-2
"""Drifts: the variance by which ability wanders in a day, in the same units."""


def ratings(entries: Entries, result: Columns) -> Columns:
    burden = _MARGIN_A_POUND * np.nan_to_num(entries.centred(entries.weight))
    at_level_weights = {
        "steady": (result["margin"] + burden, _STEADY),
        "quick": (result["margin"] + burden, _QUICK),
        "by the market": (result["support"] + burden, _FICKLE),
        "by placings": (result["finish"] + burden, _MODERATE),
    }
    timed = {
        "by time": (result["speed in race"], _MODERATE),
        "by first section": (result["first section in race"] / 3, _MODERATE),
        "by last section": (result["last section in race"] / 2, _MODERATE),
    }
    scales = at_level_weights | timed
    rated = dict(zip(scales, _filtered(entries, list(scales.values())), strict=True))
    level = entries.race_mean(rated["quick"])
    return {
        **{name: entries.centred(rated[name] - burden) for name in at_level_weights},
        **{name: entries.centred(rated[name]) for name in timed},
        "last field's strength": entries.last(level) - level,
    }


def _filtered(entries: Entries, scales: list[tuple[np.ndarray, float]]) -> np.ndarray:
    """For each scale of marks and drift, each starter's rating from its earlier marks against its fields.

    A Kalman filter for each horse: a run is worth its field's mean rating plus its mark, and ability
    wanders by a variance of the drift a day. A newcomer has no rating, and starts from its first field's.
    """
    marks, drift = np.column_stack([marks for marks, _ in scales]), [drift for _, drift in scales]
    race, horse = entries.fields.race, entries.horse
    rating = np.zeros((horse.max(initial=0) + 2, marks.shape[1]))
    variance = np.full_like(rating, np.inf)
    wander = np.nan_to_num(entries.rest)[:, None] * drift
    marked = ~np.isnan(marks) & (horse >= 0)[:, None]
    before = np.empty_like(marks)
    days = np.append(np.flatnonzero(np.diff(entries.day, prepend=np.inf)), len(race))
    opens = np.diff(race, prepend=-1) > 0
    for start, end in pairwise(days.tolist()):
        today, horses = slice(start, end), horse[start:end]
        (firsts,), field = opens[today].nonzero(), opens[today].cumsum() - 1
        known, last_variance = rating.take(horses, axis=0), variance.take(horses, axis=0)
        rated = last_variance < np.inf
        level = np.add.reduceat(known, firsts) / np.maximum(np.add.reduceat(rated, firsts), 1)
        level = level.take(field, axis=0)
        before[today] = np.where(rated, known, np.nan)

        prior = np.where(rated, known, level)
        unsure = np.where(rated, last_variance + wander[today], _NEWCOMER_VARIANCE)
        gain = unsure / (unsure + 1)
        rating[horses] = np.where(marked[today], prior + gain * (level + marks[today] - prior), known)
        variance[horses] = np.where(marked[today], gain, last_variance)
    return before.T
