"""Edges."""

from dataclasses import dataclass

import numpy as np

from gayau.data.fields import Fields
from gayau.data.history import History
from gayau.model.folds import folds
from gayau.model.inputs import Arrays, Inputs, probability_on
from gayau.model.metrics import log_probability
from gayau.support.regression import fit_logit

_POWER, _POWER_SD = 1.03, 0.05
"""A tote's favourites win a little more often than their odds say."""
_DISCOUNTS, _DISCOUNT_SD = np.array([0.82, 0.68, 0.58]), 0.1
"""Second, third and fourth places follow the win probability raised to about these."""
_PLACE_SD = 0.2
_PLACE_RACES = 5000

_BLEND_RACES = 8000
_BLEND_PRIOR, _BLEND_PRIOR_SD = np.array([1.0, 0.0]), np.array([0.02, 0.3])
"""Of u and w. Until results say otherwise, the model stands alone."""
_RIDGE = 1e-6


@dataclass(frozen=True, eq=False)
class Edge:
    """Runners finish ahead in proportion to `exp(evidence @ weights)`, times their chance to the `power`."""

    power: float
    weights: np.ndarray

    def of(self, evidence: np.ndarray, fields: Fields) -> np.ndarray:
        """As a logarithm that averages zero in each race."""
        return _centred(fields, (evidence * self.weights).sum(1))

    def columns(self, evidence: np.ndarray, fields: Fields) -> Arrays:
        return {"edge": self.of(evidence, fields), "power": np.full(len(evidence), self.power)}


def calibrate_edge(evidence: np.ndarray, earlier: Inputs, prior: np.ndarray, prior_sd: np.ndarray) -> Edge:
    """Weigh each column of out-of-sample `evidence` against the closing market of those earlier races."""
    scores = np.column_stack([np.log(earlier.outcome["closing"]), evidence])
    won = earlier.outcome["position"] == 1
    weights, _ = fit_logit(
        earlier.fields, scores, won, np.append(_POWER, prior), np.append(_POWER_SD, prior_sd)
    )
    return Edge(weights[0], weights[1:])


def calibrate_places(evidence: np.ndarray, earlier: Inputs, columns: Arrays) -> Edge:
    """Weigh the evidence on who came second to fourth, given the win probability that the columns make.

    Each place is a contest among the runners that did not finish ahead of it.
    """
    fields, position = earlier.fields, earlier.outcome["position"]
    chance = np.log(probability_on(fields, columns, earlier.outcome["closing"]))
    recent = np.arange(len(fields)) >= len(fields) - _PLACE_RACES
    sizes, scores, took = [], [], []
    for place, discount in enumerate(np.eye(len(_DISCOUNTS)), start=2):
        held = recent & (fields.sum(position == place) == 1)
        left = held[fields.race] & ~(position < place)
        sizes.append(fields.sum(left)[held])
        scores.append(np.column_stack([np.outer(chance[left], discount), evidence[left]]))
        took.append(position[left] == place)
    count = evidence.shape[1]
    prior = np.append(_DISCOUNTS, np.zeros(count))
    prior_sd = np.repeat([_DISCOUNT_SD, _PLACE_SD], [len(_DISCOUNTS), count])
    contests = Fields.of_sizes(np.concatenate(sizes))
    weights, _ = fit_logit(contests, np.concatenate(scores), np.concatenate(took), prior, prior_sd)
    return Edge(weights[0], weights[len(_DISCOUNTS) :])


@dataclass(frozen=True, eq=False)
class Blend:
    columns: Arrays
    """The model's, with a new `edge` and `power`; NaN in races that either leaves out."""
    weight: float | None
    """The last w; None if there were never enough earlier races to learn it from."""


def blended(history: History, model: Arrays, other: np.ndarray) -> Blend:
    """Blend another forecast, which is a probability for each starter, into a model's edge and power.

    Most of any forecast repeats what is known. Least squares, which needs no results, removes the part that
    the closing market, the morning line and the model's edge explain. Earlier results weigh the residual:

        log odds = u (power log closing + edge) + w (log other - a log closing - b log morning - c edge).

    The terms in the closing market make the new power, and the others the new edge.
    """
    fields, won = history.fields, history.starters["position"].to_numpy() == 1
    opinion, closing = log_probability(other), np.log(history.board("final").market)
    known = np.column_stack([closing, log_probability(model["morning"]), model["edge"]])
    covered = np.isfinite(fields.sum(opinion + model["edge"]))
    columns = {name: np.where(covered[fields.race], values, np.nan) for name, values in model.items()}
    edge, power, weight = columns["edge"], columns["power"], None
    for fold in folds(history, history.sound & covered):
        if not covered[fold.races].any():
            continue
        recent = fold.train[-_BLEND_RACES:]
        earlier, rows = fields.select(recent), fields.rows(recent)
        slopes = _least_squares(earlier, known[rows], opinion[rows])
        own = model["power"][rows] * closing[rows] + model["edge"][rows]
        scores = np.column_stack([own, opinion[rows] - known[rows] @ slopes])
        (trust, weight), _ = fit_logit(earlier, scores, won[rows], _BLEND_PRIOR, _BLEND_PRIOR_SD)
        rows = fields.rows(fold.races)
        edge[rows] = trust * edge[rows] + weight * (opinion[rows] - (known[rows, 1:] * slopes[1:]).sum(1))
        power[rows] = trust * power[rows] - weight * slopes[0]
    return Blend(columns | {"edge": _centred(fields, edge)}, weight and float(weight))


def _least_squares(fields: Fields, known: np.ndarray, values: np.ndarray) -> np.ndarray:
    known = np.column_stack([_centred(fields, column) for column in known.T])
    return np.linalg.solve(known.T @ known + _RIDGE * np.eye(known.shape[1]), known.T @ values)


def _centred(fields: Fields, values: np.ndarray) -> np.ndarray:
    return values - fields.sum(values)[fields.race] / fields.sizes[fields.race]
