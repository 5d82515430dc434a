"""Turning a model's scores into edges: how the closing market will err on the win and on the places."""

from dataclasses import dataclass

import numpy as np

from gayau.data.fields import Fields
from gayau.model.inputs import Arrays, Inputs, probability_on
from gayau.support.regression import fit_logit

_POWER, _POWER_SD = 1.03, 0.05
"""A tote's favourites win a little more often than their odds say."""
_DISCOUNTS, _DISCOUNT_SD = np.array([0.82, 0.68, 0.58]), 0.1
"""Second, third and fourth places follow the win probability raised to about these."""
_PLACE_SD = 0.2
_PLACE_RACES = 5000


@dataclass(frozen=True, eq=False)
class Edge:
    """Runners finish ahead in proportion to `exp(evidence @ weights)`, times their chance to the `power`."""

    power: float
    weights: np.ndarray

    def of(self, evidence: np.ndarray, fields: Fields) -> np.ndarray:
        """As a logarithm that averages zero in each race."""
        edge = (evidence * self.weights).sum(1)
        return edge - fields.sum(edge)[fields.race] / fields.sizes[fields.race]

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
