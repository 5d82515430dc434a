"""Ratings, which allow for the strength of the fields that a horse has met.

The constants were chosen with the features, on the seasons that docs/models.md names.
"""

from itertools import pairwise

import numpy as np

from gayau.model.features.entries import Entries
from gayau.model.features.past import Columns

_MARGIN_PER_POUND = 0.05
_NEWCOMER_VARIANCE = 1.5
"""The variance of a new horse's ability, in units of the variance of one run."""
_STEADY, _MODERATE, _QUICK, _FASTEST = 3e-4, 3e-3, 5e-3, 2e-2
"""The variance by which ability drifts in a day (the process noise), in the same units."""


def ratings(entries: Entries, result: Columns) -> Columns:
    weight_effect = _MARGIN_PER_POUND * np.nan_to_num(entries.centred(entries.weight))
    at_level_weights = {
        "steady": (result["margin"] + weight_effect, _STEADY),
        "quick": (result["margin"] + weight_effect, _QUICK),
        "by the market": (result["support"] + weight_effect, _FASTEST),
        "by placings": (result["finish"] + weight_effect, _MODERATE),
    }
    timed = {
        "by time": (result["speed in race"], _MODERATE),
        "by first section": (result["first section in race"] / 3, _MODERATE),
        "by last section": (result["last section in race"] / 2, _MODERATE),
    }
    scales = at_level_weights | timed
    rated = dict(zip(scales, _kalman_ratings(entries, list(scales.values())), strict=True))
    level = entries.race_mean(rated["quick"])
    return {
        **{name: entries.centred(rated[name] - weight_effect) for name in at_level_weights},
        **{name: entries.centred(rated[name]) for name in timed},
        "last field's strength": entries.last(level) - level,
    }


def _kalman_ratings(entries: Entries, scales: list[tuple[np.ndarray, float]]) -> np.ndarray:
    """Return each starter's rating before its race, for each pair of a measure and a drift.

    Each horse has a Kalman filter: a run is observed as its field's mean rating plus the measure, and ability
    is a random walk. A newcomer has no rating, and starts from its first field's mean.
    """
    measures, drift = np.column_stack([measures for measures, _ in scales]), [drift for _, drift in scales]
    race, horse = entries.fields.race, entries.horse
    rating = np.zeros((horse.max(initial=0) + 2, measures.shape[1]))
    variance = np.full_like(rating, np.inf)
    drift_variance = np.nan_to_num(entries.rest)[:, None] * drift
    measured = ~np.isnan(measures) & (horse >= 0)[:, None]
    before = np.empty_like(measures)
    days = np.append(np.flatnonzero(np.diff(entries.day, prepend=np.inf)), len(race))
    starts_race = np.diff(race, prepend=-1) > 0
    for start, end in pairwise(days.tolist()):
        today, horses = slice(start, end), horse[start:end]
        (firsts,), field = starts_race[today].nonzero(), starts_race[today].cumsum() - 1
        known, last_variance = rating.take(horses, axis=0), variance.take(horses, axis=0)
        rated = last_variance < np.inf
        level = np.add.reduceat(known, firsts) / np.maximum(np.add.reduceat(rated, firsts), 1)
        level = level.take(field, axis=0)
        before[today] = np.where(rated, known, np.nan)

        prior = np.where(rated, known, level)
        prior_variance = np.where(rated, last_variance + drift_variance[today], _NEWCOMER_VARIANCE)
        gain = prior_variance / (prior_variance + 1)
        rating[horses] = np.where(measured[today], prior + gain * (level + measures[today] - prior), known)
        variance[horses] = np.where(measured[today], gain, last_variance)
    return before.T
