"""The default model: a morning line and an edge, both from the card alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from torch import Tensor, nn

from gayau.data.history import History
from gayau.model.base import Calibration, Checkpoint, Model, run
from gayau.model.features.groups import RACE
from gayau.model.features.handicapping import handicapping
from gayau.model.inputs import Arrays, Inputs
from gayau.model.networks.handicapper import Handicapper
from gayau.model.recipes.edges import calibrate_edge
from gayau.model.recipes.limits import within
from gayau.model.recipes.recency import weighted_by_age
from gayau.model.training.batches import Batch, Batches
from gayau.model.training.corrections import correction_loss, ridge
from gayau.model.training.losses import cross_entropy
from gayau.model.training.schedule import Rate, Schedule

_BATCH = 128
_USUAL_MIX = np.array([0, 0.2, 0.55, 0.55, 0.3])
"""The network's scores as a long history weighs them.

They are right or wrong together, so one weight on this mix lets a short history learn how far to trust them.
"""
_PRIOR = np.array([0.5, 0.02, 0, 0, 0, 0])
_PRIOR_SD = np.array([0.25, 0.05, 0.1, 0.1, 0.1, 0.1])
"""For the weight of the mix, and then for each score's departure from it."""


@dataclass(frozen=True)
class Ensemble(Model):
    members: int = 8
    hidden: int = 32
    epochs: int = 6
    half_life: float = 8.0
    """The years after which a race counts half as much in training."""

    def __post_init__(self) -> None:
        within(self, members=(1, 256), hidden=(1, 1024), epochs=(1, 10_000), half_life=(0.1, 1000))

    def features(self, history: History, own: pd.DataFrame) -> Inputs:
        return handicapping(history, own)

    def network(self, inputs: Inputs) -> nn.Module:
        return Handicapper([group != RACE for group in inputs.names["groups"]], self.members, self.hidden)

    def schedule(self, races: int) -> Schedule:
        # Prices are far less noisy than results, so they can be learnt faster and held back less.
        parts = {"price": Rate(learning_rate=8e-3, weight_decay=0.3)}
        return Schedule(self.epochs, _BATCH, learning_rate=3e-3, weight_decay=1.0, anneal=True, parts=parts)

    def prepare(self, network: nn.Module, train: Inputs) -> Inputs:
        assert isinstance(network, Handicapper)
        network.standardise.adapt(train.runner["features"])
        train = weighted_by_age(train, self.half_life)
        network.linear.copy_(ridge(Batches(train, _BATCH), network.read, network.linear.shape[1]))
        return train

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        priced = cross_entropy(output[0], batch["closing"], batch["mask"], batch["weight"])
        return priced + correction_loss(output[1::2], output[2::2], batch)

    def calibrate(self, scores: np.ndarray, earlier: Inputs) -> Calibration:
        edge = calibrate_edge(_evidence(scores), earlier, _PRIOR, _PRIOR_SD)

        def columns(scores: np.ndarray, inputs: Inputs) -> Arrays:
            morning = inputs.fields.softmax(scores[:, 0])
            return {"morning": morning, **edge.columns(_evidence(scores), inputs.fields)}

        return columns

    def scores_without(self, checkpoint: Checkpoint, inputs: Inputs) -> Iterator[tuple[str, np.ndarray]]:
        network, groups = self.restore(checkpoint, inputs), np.array(inputs.names["groups"])
        for group in dict.fromkeys(inputs.names["groups"]):
            if group != RACE:
                blanked = np.where(groups == group, np.nan, inputs.runner["features"])
                yield group, run(network, inputs.adding({"features": blanked}))


def _evidence(scores: np.ndarray) -> np.ndarray:
    return np.column_stack([(scores * _USUAL_MIX).sum(1), scores])
