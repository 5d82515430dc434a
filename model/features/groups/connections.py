"""Features of the jockey and the trainer. Thresholds and prior counts are judgements."""

import numpy as np

from gayau.model.features import smoothing
from gayau.model.features.entries import Entries
from gayau.model.features.past import Columns, Past, select, take_or_nan

_YEAR = 365
_PRIOR_RUNNERS = 10
_RESIDUALS = ("ran over odds", "margin over odds")
"""The measures of a run against what its odds predicted."""


def jockey(entries: Entries, result: Columns, style: np.ndarray) -> Columns:
    key, past = entries.jockey, entries.by_jockey
    record = _record(entries, past, result)
    skill, edge = record["long-run margin"], record["long-run margin over odds"]
    change = entries.changed(key)
    situations = {
        "on such a booking": change == 0,
        "on such a runner": style > 0,
        "from such a draw": entries.draw > 0,
        "at such a weight": entries.centred(entries.weight) > 0,
        "with such experience": entries.runs < 4,
    }
    return {
        **record,
        **_by_situation(past, result, situations),
        "on this course": entries.past(key, entries.course).mean(_mean_residual(result), smoothing.SITUATION),
        "better than the last": skill - entries.last(skill),
        "earlier riders": entries.by_horse.mean(skill, smoothing.USUAL),
        "last rider's edge": entries.last(record["long-run ran over odds"]),
        "earlier riders' edge": entries.by_horse.mean(edge, smoothing.USUAL),
        "change": change,
        "rides on this horse": np.log1p(entries.past(key, entries.horse).total(entries.ran, half_life=_YEAR)),
        "forward riding": past.mean(result["early position"] - style, smoothing.TACTICS),
        "weight over the usual": entries.weight - past.mean(entries.weight, smoothing.LEVEL),
    }


def trainer(entries: Entries, result: Columns) -> Columns:
    key, past = entries.trainer, entries.by_trainer
    for_stable = entries.past(key, entries.horse).total(entries.ran)
    course, residual = entries.past(key, entries.course), result["margin over odds"]
    rest, base = entries.rest, entries.key("stable")
    pairing, newcomer = entries.past(key, entries.jockey), entries.runs == 0

    def share(of: Past) -> np.ndarray:
        """Return the log of the fraction of the trainer's recent runners that are also in `of`."""
        some, every = (each.total(entries.ran, half_life=_YEAR) for each in (of, past))
        return np.log((some + 1) / (every + _PRIOR_RUNNERS))

    situations = {
        "after such a rest": np.select([np.isnan(rest), rest > 60, rest > 24, rest > 14], [0, 1, 2, 3], 4),
        "with such experience": entries.runs < 5,
        "at this time of year": entries.month // 2,
    }
    return {
        **_record(entries, past, result),
        **_by_situation(past, result, situations),
        "this week": past.mean(residual, smoothing.THIS_WEEK),
        "days since a win": np.log(entries.day - take_or_nan(entries.day, past.latest(result["won"] > 0))),
        "new to the stable": np.where(for_stable < entries.runs, 1 / (1 + for_stable), 0),
        "with this jockey": pairing.mean(residual, smoothing.SITUATION),
        "support with this jockey": pairing.mean(result["support"], smoothing.PARTNERSHIP),
        "use of this jockey": share(pairing),
        "use of this venue": share(entries.past(key, entries.venue)),
        "its training centre at this venue": entries.past(base, entries.venue).mean(
            residual, smoothing.PEERS
        ),
        "its training centre": entries.past(base).mean(result["margin"], smoothing.PEERS),
        **{
            f"{name} first time out or not": past.mean_by_category(
                newcomer, result[name], smoothing.NEWCOMERS
            )
            for name in ("support", "margin")
        },
        "at this trip": entries.past(key, entries.trip).mean(residual, smoothing.SITUATION),
        **{
            f"{name} on this course": mean
            for name, mean in course.means(select(result, *_RESIDUALS), smoothing.SITUATION).items()
        },
        "on this course lately": course.mean(result["ran over odds"], smoothing.RECENT_MONTHS),
    }


def _record(entries: Entries, past: Past, result: Columns) -> Columns:
    long_run = select(result, "won", "margin", "support", "won over odds", *_RESIDUALS)
    recent = select(result, "won", "support", "won over odds", *_RESIDUALS)
    return {
        **{f"long-run {name}": mean for name, mean in past.means(long_run, smoothing.LONG_RUN).items()},
        **{f"recent {name}": mean for name, mean in past.means(recent, smoothing.THIS_MONTH).items()},
        "this year's ran over odds": past.mean(result["ran over odds"], smoothing.THIS_YEAR),
        "following": past.mean(result["support"], smoothing.SUPPORT),
        "support over expected": past.mean(result["support over expected"], smoothing.EXCESS_SUPPORT),
        "runners lately": np.log1p(past.total(entries.ran, half_life=30)),
    }


def _by_situation(past: Past, result: Columns, situations: Columns) -> Columns:
    """Return how earlier runners in the same situation have done against their odds."""
    residual = _mean_residual(result)
    return {
        name: past.mean_by_category(category, residual, smoothing.SITUATION)
        for name, category in situations.items()
    }


def _mean_residual(result: Columns) -> np.ndarray:
    return (result["ran over odds"] + result["margin over odds"]) / 2
