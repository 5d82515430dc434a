"""Features of the jockey and the trainer."""

import numpy as np

from gayau.model.features.entries import Entries
from gayau.model.features.past import Columns, Past, only

_OVER_ODDS = ("won over odds", "placed over odds", "margin over odds")


def jockey(entries: Entries, result: Columns) -> Columns:
    key = entries.jockey
    record = _record(entries, entries.past(key), result)
    pair = entries.past(key, entries.horse)
    return {
        **record,
        "better than the last": record["long-run support"] - entries.last(record["long-run support"]),
        "better than the usual": record["long-run support"]
        - entries.career.mean(record["long-run support"], 180, 0),
        "last one's edge": entries.last(record["long-run margin over odds"]),
        "change": entries.changed(key),
        "rides on this horse": np.log1p(pair.total(entries.ran, 365)),
        "over odds on this horse": pair.mean(result["margin over odds"], 365, 3),
        "forward riding": entries.past(key).mean(
            result["early position"] - entries.last(result["early position"]), 365, 50
        ),
        **_habit(entries, result, "on this course", key, entries.course),
    }


def trainer(entries: Entries, result: Columns) -> Columns:
    key = entries.trainer
    rest = entries.day - entries.last(entries.day)
    stage = np.select([np.isnan(rest), rest > 60, rest > 24], [0, 1, 2], 3)
    stable = entries.past(key, entries.horse).total(entries.ran)
    mates = np.unique(entries.fields.race << 32 | np.maximum(key, 0), return_inverse=True, return_counts=True)
    return {
        **_record(entries, entries.past(key), result),
        "change": entries.changed(key),
        "new to the stable": np.where(stable < entries.career.total(entries.ran), 1 / (1 + stable), 0),
        "stablemates": np.where(key < 0, np.nan, mates[2][mates[1]] > 1),
        "rides for the stable": np.log1p(entries.past(key, entries.jockey).total(entries.ran, 180)),
        **_habit(entries, result, "with this jockey", key, entries.jockey),
        **_habit(entries, result, "on this course", key, entries.course),
        **_habit(entries, result, "after such a rest", key, stage),
    }


def _record(entries: Entries, past: Past, result: Columns) -> Columns:
    long_run = past.means(only(result, "won", "margin", "support", *_OVER_ODDS), 500, 150)
    lately = past.means(only(result, "won", "support", *_OVER_ODDS), 30, 30)
    return {
        **{f"long-run {name}": mean for name, mean in long_run.items()},
        **{f"recent {name}": mean for name, mean in lately.items()},
        "runners lately": np.log1p(past.total(entries.ran, 30)),
        "experience": np.log1p(past.total(entries.ran, 1000)),
    }


def _habit(entries: Entries, result: Columns, when: str, *parts: np.ndarray) -> Columns:
    means = entries.past(*parts).means(only(result, *_OVER_ODDS), 730, 100)
    return {f"{name} {when}": mean for name, mean in means.items()}
