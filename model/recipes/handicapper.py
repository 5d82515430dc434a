"""What `ensemble` and `form` share: the features, the committee and how it is trained."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from torch import nn

from gayau.data.history import History
from gayau.model.base import Checkpoint, Model, Schedule, run
from gayau.model.features.handicapping import RACE, handicapping
from gayau.model.inputs import Inputs
from gayau.model.networks.committee import Committee
from gayau.model.recipes.limits import within
from gayau.model.recipes.recency import weighted_by_age


@dataclass(frozen=True)
class Handicapper(Model):
    members: int = 8
    hidden: int = 32
    epochs: int = 6
    half_life: float = 8.0
    """The years after which a race counts half as much in training."""

    heads: ClassVar[int]
    sees_odds: ClassVar[bool]

    def __post_init__(self) -> None:
        within(self, members=(1, 256), hidden=(1, 1024), epochs=(1, 10_000), half_life=(0.1, 1000))

    def features(self, history: History, own: pd.DataFrame) -> Inputs:
        return handicapping(history, own)

    def network(self, inputs: Inputs) -> nn.Module:
        relative = [group != RACE for group in inputs.names["groups"]]
        return Committee(relative, self.heads, self.members, self.hidden, 0.2, self.sees_odds)

    def schedule(self, races: int) -> Schedule:
        return Schedule(self.epochs, 128, 3e-3, weight_decay=1.0, anneal=True)

    def prepare(self, network: nn.Module, train: Inputs) -> Inputs:
        assert isinstance(network, Committee)
        network.standardise.adapt(train.runner["features"])
        return weighted_by_age(train, self.half_life)

    def scores_without(self, checkpoint: Checkpoint, inputs: Inputs) -> Iterator[tuple[str, np.ndarray]]:
        network, groups = self.restore(checkpoint, inputs), np.array(inputs.names["groups"])
        for group in dict.fromkeys(inputs.names["groups"]):
            if group != RACE:
                blanked = np.where(groups == group, np.float32(np.nan), inputs.runner["features"])
                yield group, run(network, inputs.adding({"features": blanked}))
