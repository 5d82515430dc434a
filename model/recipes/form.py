"""`ensemble` held to its morning line, so that no odds ever move its probabilities."""

from dataclasses import dataclass

import numpy as np

from gayau.model.base import Calibration
from gayau.model.inputs import Arrays, Inputs, probability_on
from gayau.model.recipes.ensemble import Ensemble


@dataclass(frozen=True)
class Form(Ensemble):
    def calibrate(self, scores: np.ndarray, earlier: Inputs) -> Calibration:
        calibration = super().calibrate(scores, earlier)

        def columns(scores: np.ndarray, inputs: Inputs) -> Arrays:
            free = calibration(scores, inputs)
            return free | {"probability": probability_on(inputs.fields, free, free["morning"])}

        return columns
