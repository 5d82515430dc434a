"""Features of the jockey and the trainer."""

import numpy as np

from gayau.model.features import smoothing
from gayau.model.features.entries import Entries
from gayau.model.features.past import Columns, Past, at, only

_YEAR = 365
_FEW_RUNNERS = 10
_SURPRISES = ("ran over odds", "margin over odds")


def jockey(entries: Entries, result: Columns, style: np.ndarray) -> Columns:
    key, past = entries.jockey, entries.rides
    record = _record(entries, past, result)
    skill, edge = record["long-run margin"], record["long-run margin over odds"]
    change = entries.changed(key)
    occasions = {
        "on such a booking": change == 0,
        "on such a runner": style > 0,
        "from such a draw": entries.draw > 0,
        "at such a weight": entries.centred(entries.weight) > 0,
        "with such experience": entries.runs < 4,
    }
    return {
        **record,
        **_habits(past, result, occasions),
        "on this course": entries.past(key, entries.course).mean(_surprise(result), smoothing.HABIT),
        "better than the last": skill - entries.last(skill),
        "earlier riders": entries.career.mean(skill, smoothing.USUAL),
        "last rider's edge": entries.last(record["long-run ran over odds"]),
        "earlier riders' edge": entries.career.mean(edge, smoothing.USUAL),
        "change": change,
        "rides on this horse": np.log1p(entries.past(key, entries.horse).total(entries.ran, half_life=_YEAR)),
        "forward riding": past.mean(result["early position"] - style, smoothing.TACTICS),
        "weight over the usual": entries.weight - past.mean(entries.weight, smoothing.LEVEL),
    }


def trainer(entries: Entries, result: Columns) -> Columns:
    key, past = entries.trainer, entries.stable
    for_stable = entries.past(key, entries.horse).total(entries.ran)
    course, surprise = entries.past(key, entries.course), result["margin over odds"]
    rest, base = entries.rest, entries.key("stable")
    pairing, newcomer = entries.past(key, entries.jockey), entries.runs == 0

    def share(of: Past) -> np.ndarray:
        """The log of the part of the trainer's runners that are of this kind."""
        some, every = (each.total(entries.ran, half_life=_YEAR) for each in (of, past))
        return np.log((some + 1) / (every + _FEW_RUNNERS))

    occasions = {
        "after such a rest": np.select([np.isnan(rest), rest > 60, rest > 24, rest > 14], [0, 1, 2, 3], 4),
        "with such experience": entries.runs < 5,
        "at this time of year": entries.month // 2,
    }
    return {
        **_record(entries, past, result),
        **_habits(past, result, occasions),
        "this week": past.mean(surprise, smoothing.THIS_WEEK),
        "days since a win": np.log(entries.day - at(entries.day, past.latest(result["won"] > 0))),
        "new to the stable": np.where(for_stable < entries.runs, 1 / (1 + for_stable), 0),
        "with this jockey": pairing.mean(surprise, smoothing.HABIT),
        "support with this jockey": pairing.mean(result["support"], smoothing.PARTNERSHIP),
        "use of this jockey": share(pairing),
        "use of this venue": share(entries.past(key, entries.venue)),
        "its training centre at this venue": entries.past(base, entries.venue).mean(
            surprise, smoothing.PEERS
        ),
        "its training centre": entries.past(base).mean(result["margin"], smoothing.PEERS),
        **{
            f"{name} first time out or not": past.mean_of_kind(newcomer, result[name], smoothing.NEWCOMERS)
            for name in ("support", "margin")
        },
        "at this trip": entries.past(key, entries.trip).mean(surprise, smoothing.HABIT),
        **{
            f"{name} on this course": mean
            for name, mean in course.means(only(result, *_SURPRISES), smoothing.HABIT).items()
        },
        "on this course lately": course.mean(result["ran over odds"], smoothing.THIS_TERM),
    }


def _record(entries: Entries, past: Past, result: Columns) -> Columns:
    marks = only(result, "won", "margin", "support", "won over odds", *_SURPRISES)
    lately = only(result, "won", "support", "won over odds", *_SURPRISES)
    return {
        **{f"long-run {name}": mean for name, mean in past.means(marks, smoothing.LONG_RUN).items()},
        **{f"recent {name}": mean for name, mean in past.means(lately, smoothing.THIS_MONTH).items()},
        "this year's ran over odds": past.mean(result["ran over odds"], smoothing.THIS_YEAR),
        "following": past.mean(result["support"], smoothing.FOLLOWING),
        "support over expected": past.mean(result["support over expected"], smoothing.BACKING),
        "runners lately": np.log1p(past.total(entries.ran, half_life=30)),
    }


def _habits(past: Past, result: Columns, occasions: Columns) -> Columns:
    """How the runners on each kind of occasion have done against their odds."""
    surprise = _surprise(result)
    return {name: past.mean_of_kind(kind, surprise, smoothing.HABIT) for name, kind in occasions.items()}


def _surprise(result: Columns) -> np.ndarray:
    return (result["ran over odds"] + result["margin over odds"]) / 2
