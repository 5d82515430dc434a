"""Fitting edges, which say how the closing market will err. This is the second stage of Benter (1994).

Each fit is a small conditional logit on earlier out-of-sample scores. The priors matter only to a short
history. Their spreads and the windows of races are judgements.
"""

from dataclasses import dataclass

import numpy as np

from gayau.data.fields import Fields
from gayau.data.history import History
from gayau.model.folds import folds
from gayau.model.inputs import Arrays, Inputs, probability_on
from gayau.model.metrics import log_probability
from gayau.support.regression import fit_logit

_POWER, _POWER_SD = 1.03, 0.05
"""The prior of the market's power. A tote's favourites win a little more often than their odds say."""
_DISCOUNTS, _DISCOUNT_SD = np.array([0.82, 0.68, 0.58]), 0.1
"""The prior powers of the win probability for second to fourth place. Benter found 0.81 and 0.65."""
_PLACE_SD = 0.2
_PLACE_RACES = 5000

_BLEND_RACES = 8000
_BLEND_PRIOR, _BLEND_PRIOR_SD = np.array([1.0, 0.0]), np.array([0.02, 0.3])
"""The prior of u and w in `blend`, under which the model stands alone until results say otherwise."""
_RIDGE = 1e-6
"""Just enough to keep the least squares solvable when a column is constant."""


@dataclass(frozen=True, eq=False)
class Edge:
    """Runners finish ahead in proportion to `exp(predictors @ weights)` times probability ** `power`."""

    power: float
    weights: np.ndarray

    def of(self, predictors: np.ndarray, fields: Fields) -> np.ndarray:
        """Return each runner's log edge, which averages zero in each race."""
        return centred(fields, (predictors * self.weights).sum(1))

    def columns(self, predictors: np.ndarray, fields: Fields) -> Arrays:
        return {"edge": self.of(predictors, fields), "power": np.full(len(predictors), self.power)}


def fit_edge(predictors: np.ndarray, earlier: Inputs, prior: np.ndarray, prior_sd: np.ndarray) -> Edge:
    """Fit the weights of out-of-sample predictors beside the closing market of those earlier races."""
    scores = np.column_stack([np.log(earlier.outcome["closing"]), predictors])
    won = earlier.outcome["position"] == 1
    weights, _ = fit_logit(
        earlier.fields, scores, won, np.append(_POWER, prior), np.append(_POWER_SD, prior_sd)
    )
    return Edge(weights[0], weights[1:])


def fit_place_edge(predictors: np.ndarray, earlier: Inputs, columns: Arrays) -> Edge:
    """Fit the weights of the predictors for second to fourth place, given the columns' win probability.

    Each place is a choice among the runners that did not finish ahead of it (a rank-ordered logit).
    """
    fields, position = earlier.fields, earlier.outcome["position"]
    log_win = np.log(probability_on(fields, columns, earlier.outcome["closing"]))
    recent = np.arange(len(fields)) >= len(fields) - _PLACE_RACES
    sizes, scores, took_place = [], [], []
    for place, discount in enumerate(np.eye(len(_DISCOUNTS)), start=2):
        usable = recent & (fields.sum(position == place) == 1)
        remaining = usable[fields.race] & ~(position < place)
        sizes.append(fields.sum(remaining)[usable])
        scores.append(np.column_stack([np.outer(log_win[remaining], discount), predictors[remaining]]))
        took_place.append(position[remaining] == place)
    count = predictors.shape[1]
    prior = np.append(_DISCOUNTS, np.zeros(count))
    prior_sd = np.repeat([_DISCOUNT_SD, _PLACE_SD], [len(_DISCOUNTS), count])
    choice_sets = Fields.of_sizes(np.concatenate(sizes))
    weights, _ = fit_logit(choice_sets, np.concatenate(scores), np.concatenate(took_place), prior, prior_sd)
    return Edge(weights[0], weights[len(_DISCOUNTS) :])


@dataclass(frozen=True, eq=False)
class Blend:
    columns: Arrays
    """The model's columns with a new `edge` and `power`. They are NaN in races that either forecast omits."""
    weight: float | None
    """The other forecast's weight in the last fold, or None if there were too few races to fit it."""


def blend(history: History, model: Arrays, other: np.ndarray) -> Blend:
    """Blend another forecast, which is a probability for each starter, into a model's edge and power.

    Most of any forecast repeats what is known. Least squares, which needs no results, removes the part that
    the closing market, the morning line and the model's edge explain. Earlier results weigh the residual:

        log odds = u (power log closing + edge) + w (log other - a log closing - b log morning - c edge).

    The terms in the closing market make the new power, and the others the new edge.
    """
    fields, won = history.fields, history.starters["position"].to_numpy() == 1
    log_other, closing = log_probability(other), np.log(history.board("final").market)
    controls = np.column_stack([closing, log_probability(model["morning"]), model["edge"]])
    covered = np.isfinite(fields.sum(log_other + model["edge"]))
    columns = {name: np.where(covered[fields.race], values, np.nan) for name, values in model.items()}
    edge, power, weight = columns["edge"], columns["power"], None
    for fold in folds(history, history.sound & covered):
        if not covered[fold.races].any():
            continue
        recent = fold.train[-_BLEND_RACES:]
        earlier, rows = fields.select(recent), fields.rows(recent)
        slopes = _least_squares(earlier, controls[rows], log_other[rows])
        model_score = model["power"][rows] * closing[rows] + model["edge"][rows]
        scores = np.column_stack([model_score, log_other[rows] - controls[rows] @ slopes])
        (model_weight, weight), _ = fit_logit(earlier, scores, won[rows], _BLEND_PRIOR, _BLEND_PRIOR_SD)
        rows = fields.rows(fold.races)
        residual = log_other[rows] - (controls[rows, 1:] * slopes[1:]).sum(1)
        edge[rows] = model_weight * edge[rows] + weight * residual
        power[rows] = model_weight * power[rows] - weight * slopes[0]
    return Blend(columns | {"edge": centred(fields, edge)}, weight and float(weight))


def _least_squares(fields: Fields, controls: np.ndarray, values: np.ndarray) -> np.ndarray:
    controls = np.column_stack([centred(fields, column) for column in controls.T])
    return np.linalg.solve(controls.T @ controls + _RIDGE * np.eye(controls.shape[1]), controls.T @ values)


def centred(fields: Fields, values: np.ndarray) -> np.ndarray:
    """Subtract each race's mean from its runners' values."""
    return values - fields.sum(values)[fields.race] / fields.sizes[fields.race]
