"""Joining another forecast to a model of line times edge, with weights from earlier races only.

Most of any forecast repeats what is known. Least squares, which needs no results, takes out the part that
the closing market, the morning line and the model's edge account for. Results then weigh only what is left:

    log odds = u (power log closing + edge) + w (log other - a log closing - b log morning - c edge).

The terms in the closing market make the new power, and the others the new edge.
"""

from dataclasses import dataclass

import numpy as np

from gayau.data.fields import Fields
from gayau.data.history import History
from gayau.model.folds import folds
from gayau.model.inputs import Arrays
from gayau.model.metrics import log_probability
from gayau.support.regression import fit_logit

_RECENT_RACES = 8000
_PRIOR, _PRIOR_SD = np.array([1.0, 0.0]), np.array([0.02, 0.3])
"""Of u and w. Until results say otherwise, the model stands alone."""
_RIDGE = 1e-6


@dataclass(frozen=True, eq=False)
class Blend:
    columns: Arrays
    """The model's, with a new `edge` and `power`; NaN in races that either leaves out."""
    weight: float | None
    """The last w; None if there were never enough earlier races to learn it from."""


def blended(history: History, model: Arrays, other: np.ndarray) -> Blend:
    """`other` is a probability for each starter."""
    fields, won = history.fields, history.starters["position"].to_numpy() == 1
    opinion, closing = log_probability(other), np.log(history.board("final").market)
    known = np.column_stack([closing, log_probability(model["morning"]), model["edge"]])
    covered = np.isfinite(fields.sum(opinion + model["edge"]))
    columns = {name: np.where(covered[fields.race], values, np.nan) for name, values in model.items()}
    edge, power, weight = columns["edge"], columns["power"], None
    for fold in folds(history, history.sound & covered):
        if not covered[fold.races].any():
            continue
        recent = fold.train[-_RECENT_RACES:]
        earlier, rows = fields.select(recent), fields.rows(recent)
        slopes = _least_squares(earlier, known[rows], opinion[rows])
        own = model["power"][rows] * closing[rows] + model["edge"][rows]
        scores = np.column_stack([own, opinion[rows] - known[rows] @ slopes])
        (trust, weight), _ = fit_logit(earlier, scores, won[rows], _PRIOR, _PRIOR_SD)
        rows = fields.rows(fold.races)
        edge[rows] = trust * edge[rows] + weight * (opinion[rows] - (known[rows, 1:] * slopes[1:]).sum(1))
        power[rows] = trust * power[rows] - weight * slopes[0]
    return Blend(columns | {"edge": _centred(fields, edge)}, weight and float(weight))


def _least_squares(fields: Fields, known: np.ndarray, values: np.ndarray) -> np.ndarray:
    known = np.column_stack([_centred(fields, column) for column in known.T])
    return np.linalg.solve(known.T @ known + _RIDGE * np.eye(known.shape[1]), known.T @ values)


def _centred(fields: Fields, values: np.ndarray) -> np.ndarray:
    return values - fields.sum(values)[fields.race] / fields.sizes[fields.race]
