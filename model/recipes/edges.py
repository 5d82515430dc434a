"""Turning a model's scores into an edge: how the closing market will err."""

from dataclasses import dataclass

import numpy as np

from gayau.data.fields import Fields
from gayau.model.blend import weigh
from gayau.model.inputs import Arrays, Inputs

_POWER, _POWER_SD = 1.03, 0.05
"""A tote's favourites win a little more often than their odds say."""


@dataclass(frozen=True, eq=False)
class Edge:
    """Runners win in proportion to `closing ** power * exp(evidence @ weights)`."""

    power: float
    weights: np.ndarray

    def columns(self, evidence: np.ndarray, fields: Fields) -> Arrays:
        """`edge`, which averages zero in each race, and `power`."""
        edge = (evidence * self.weights).sum(1)
        return {
            "edge": edge - fields.sum(edge)[fields.race] / fields.sizes[fields.race],
            "power": np.full(len(edge), self.power),
        }


def calibrate_edge(evidence: np.ndarray, earlier: Inputs, prior: np.ndarray, prior_sd: np.ndarray) -> Edge:
    """Weigh each column of out-of-sample `evidence` against the closing market of those earlier races."""
    scores = np.column_stack([np.log(earlier.outcome["closing"]), evidence])
    won = earlier.outcome["position"] == 1
    weights, _ = weigh(earlier.fields, scores, won, np.append(_POWER, prior), np.append(_POWER_SD, prior_sd))
    return Edge(weights[0], weights[1:])
