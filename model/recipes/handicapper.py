"""What `ensemble` and `form` share: the features, the committee and how it is trained."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from torch import nn

from gayau.data.history import History
from gayau.model.base import Calibration, Checkpoint, Model, run
from gayau.model.blend import weigh
from gayau.model.features.handicapping import RACE, handicapping
from gayau.model.inputs import Inputs
from gayau.model.networks.committee import Committee
from gayau.model.recipes.limits import within
from gayau.model.recipes.recency import weighted_by_age
from gayau.model.training.batches import Batches
from gayau.model.training.corrections import ridge
from gayau.model.training.schedule import Schedule

_BATCH = 128


@dataclass(frozen=True)
class Handicapper(Model):
    members: int = 8
    hidden: int = 32
    epochs: int = 6
    half_life: float = 8.0
    """The years after which a race counts half as much in training."""

    heads: ClassVar[int]
    market: ClassVar[str]
    """The key of the market whose errors are learnt. Only the board's is an input."""
    dropout: ClassVar[float]
    prior: ClassVar[tuple[tuple[float, float], ...]]
    """For each column of `evidence`, its usual weight and its standard deviation."""

    def __post_init__(self) -> None:
        within(self, members=(1, 256), hidden=(1, 1024), epochs=(1, 10_000), half_life=(0.1, 1000))

    def features(self, history: History, own: pd.DataFrame) -> Inputs:
        return handicapping(history, own)

    def network(self, inputs: Inputs) -> nn.Module:
        relative = [group != RACE for group in inputs.names["groups"]]
        return Committee(
            relative, self.heads, self.members, self.hidden, self.dropout, self.market == "market"
        )

    def schedule(self, races: int) -> Schedule:
        return Schedule(self.epochs, _BATCH, learning_rate=3e-3, weight_decay=1.0, anneal=True)

    def prepare(self, network: nn.Module, train: Inputs) -> Inputs:
        assert isinstance(network, Committee)
        network.standardise.adapt(train.runner["features"])
        train = weighted_by_age(train, self.half_life)
        network.linear.copy_(ridge(Batches(train, _BATCH), network.read, self.market, network.prior_sd))
        return train

    def evidence(self, scores: np.ndarray, inputs: Inputs) -> np.ndarray:
        """The columns whose weighted sum is a runner's log odds."""
        return scores

    def calibrate(self, scores: np.ndarray, earlier: Inputs) -> Calibration:
        won, (prior, prior_sd) = earlier.outcome["position"] == 1, np.array(self.prior).T
        evidence = self.evidence(scores, earlier)
        weights, _ = weigh(earlier.fields, evidence, won, prior, prior_sd)
        return lambda scores, inputs: inputs.fields.softmax((self.evidence(scores, inputs) * weights).sum(1))

    def scores_without(self, checkpoint: Checkpoint, inputs: Inputs) -> Iterator[tuple[str, np.ndarray]]:
        network, groups = self.restore(checkpoint, inputs), np.array(inputs.names["groups"])
        for group in dict.fromkeys(inputs.names["groups"]):
            if group != RACE:
                blanked = np.where(groups == group, np.nan, inputs.runner["features"])
                yield group, run(network, inputs.adding({"features": blanked}))
