"""Each horse's last runs, line by line, for a network to read."""

import numpy as np

from gayau.model.features import memories
from gayau.model.features.entries import Entries, log_of_positive
from gayau.model.features.lags import lags
from gayau.model.features.past import Columns, only
from gayau.model.inputs import Inputs

DEPTH = 10
_USUAL_LOG_DAYS = 5
_MARKS = (
    *("won", "placed", "finish", "margin", "won by", "field's spread", "beaten", "unfinished"),
    *("support", "support over expected", "margin over odds"),
    *("early position", "led", "middle move", "late move", "further forward than usual"),
    *("draw in the race", "position in the race"),
    *("speed", "speed in race", "race speed", "tempo"),
    *("first section", "first section in race", "last section", "last section in race"),
)
STANDING = ("ratings: steady", "ratings: by the market", "fitness: body weight gained")
"""The features that a run's line keeps, to say how the horse stood before it."""


def past_runs(entries: Entries, result: Columns, standing: Columns) -> Inputs:
    """Today's `terms`, the rows of the latest `runs`, and the `links` from each of those to today.

    The table `runs` has a line for each run: its terms, and then how it went.
    """
    rows, terms = lags(entries, DEPTH, entries.horse), _terms(entries, result)
    # A run's marks are measured against its whole day, so they are not known until the next.
    rows[entries.day[rows] >= entries.day[:, None]] = -1
    line = terms | only(result, *_MARKS) | standing
    keys = (entries.jockey, entries.trainer, entries.course, entries.trip)
    links = np.empty((*rows.shape, 1 + len(keys)), np.float16)
    for lag, run in enumerate(rows.T):
        days = np.maximum(entries.day - entries.day[run], 1)
        same = [(key == key[run]) - 0.5 for key in keys]
        links[:, lag] = np.column_stack([np.log(days) - _USUAL_LOG_DAYS, *same]) * (run >= 0)[:, None] + 0
    table = np.stack(list(line.values()), axis=1, dtype=np.float16)
    return Inputs(
        entries.fields,
        runner={"terms": table[:, : len(terms)].copy(), "runs": rows.astype(np.int32), "links": links},
        names={"terms": list(terms)},
        tables={"runs": table},
    )


def _terms(entries: Entries, result: Columns) -> Columns:
    """Known before the off."""
    return {
        "distance": log_of_positive(entries.distance),
        "class": entries.grade,
        "prize": log_of_positive(entries.of_race("prize")),
        "off turf": entries.off_turf,
        "soft": entries.soft,
        "starters": entries.size,
        "draw": entries.draw,
        "weight": entries.weight,
        "weight in the field": entries.centred(entries.weight),
        "body weight": entries.body_weight,
        "jockey": entries.rides.mean(result["margin"], memories.LONG_RUN),
        "rest": np.log(entries.rest),
        "runs": np.log1p(entries.runs),
        "rivals' speed": entries.race_mean(
            np.nan_to_num(entries.career.mean(result["speed"], memories.USUAL))
        ),
    }
