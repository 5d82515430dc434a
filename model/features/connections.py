"""Features of the jockey and the trainer."""

import numpy as np

from gayau.model.features.entries import Entries
from gayau.model.features.past import Columns, Past, only


def jockey(entries: Entries, result: Columns) -> Columns:
    key, past = entries.jockey, entries.past(entries.jockey)
    record = _record(entries, past, result)
    skill, change = record["long-run margin"], entries.changed(key)
    pair = entries.past(key, entries.horse)
    forward = result["early position"] - entries.last(result["early position"])
    return {
        **record,
        "better than the last": skill - entries.last(skill),
        "earlier riders": entries.career.mean(skill, 150, 1),
        "last rider's edge": entries.last(record["long-run ran over odds"]),
        "change": change,
        "rides on this horse": np.log1p(pair.total(entries.ran, 365)),
        "over odds on this horse": pair.mean(result["margin over odds"], 365, 3),
        "forward riding": past.mean(forward, 365, 50),
        "on this course": _habit(entries, result, key, entries.course),
        "on such a booking": _habit(entries, result, key, change == 0),
    }


def trainer(entries: Entries, result: Columns) -> Columns:
    key = entries.trainer
    stage = np.select([np.isnan(entries.rest), entries.rest > 60, entries.rest > 24], [0, 1, 2], 3)
    for_stable = entries.past(key, entries.horse).total(entries.ran)
    course, pair = entries.past(key, entries.course), entries.past(key, entries.jockey)
    return {
        **_record(entries, entries.past(key), result),
        "new to the stable": np.where(for_stable < entries.runs, 1 / (1 + for_stable), 0),
        "rides for the stable": np.log1p(pair.total(entries.ran, 180)),
        "with this jockey": pair.mean(result["ran over odds"], 1000, 150),
        "on this course": course.mean(result["ran over odds"], 1000, 150),
        "on this course lately": course.mean(result["ran over odds"], 120, 60),
        "after such a rest": _habit(entries, result, key, stage),
        "with such experience": _habit(entries, result, key, entries.runs < 5),
    }


def _record(entries: Entries, past: Past, result: Columns) -> Columns:
    marks = only(result, "won", "margin", "support", "won over odds", "placed over odds", "ran over odds")
    lately = only(result, "won", "support", "ran over odds")
    return {
        **{f"long-run {name}": mean for name, mean in past.means(marks, 700, 200).items()},
        **{f"recent {name}": mean for name, mean in past.means(lately, 30, 30).items()},
        "this year's ran over odds": past.mean(result["ran over odds"], 150, 100),
        "runners lately": np.log1p(past.total(entries.ran, 30)),
        "experience": np.log1p(past.total(entries.ran, 1000)),
    }


def _habit(entries: Entries, result: Columns, *parts: np.ndarray) -> np.ndarray:
    """How the runners that match in every part have done against their odds."""
    return entries.past(*parts).mean(result["ran over odds"], 1000, 150)
