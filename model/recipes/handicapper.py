"""What `ensemble` and `form` share: the features, the committee and how it is trained."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from torch import Tensor, nn

from gayau.data.errors import GayauError
from gayau.data.history import History
from gayau.model.base import Checkpoint, Model, Schedule, run
from gayau.model.batches import Batch
from gayau.model.features.handicapping import RACE, handicapping
from gayau.model.inputs import Inputs
from gayau.model.losses import cross_entropy, place_labels
from gayau.model.networks.committee import Committee

_YEAR = 365.25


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
        for name in ("members", "hidden", "epochs", "half_life"):
            if getattr(self, name) <= 0:
                raise GayauError(f"The setting {name} cannot be {getattr(self, name)}. It must be above 0.")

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
        weight = 0.5 ** ((train.race["day"].max() - train.race["day"]) / _YEAR / self.half_life)
        return train.adding(race={"weight": weight / weight.mean()})

    def scores_without(self, checkpoint: Checkpoint, inputs: Inputs) -> Iterator[tuple[str, np.ndarray]]:
        network, groups = self.restore(checkpoint, inputs), np.array(inputs.names["groups"])
        for group in dict.fromkeys(inputs.names["groups"]):
            if group != RACE:
                blanked = np.where(groups == group, np.float32(np.nan), inputs.runner["features"])
                yield group, run(network, inputs.adding({"features": blanked}))


def placing_loss(scores: Tensor, batch: Batch, place: int) -> Tensor:
    """The loss in picking the runner that took this place from those that did not finish ahead of it."""
    position = batch["position"]
    labels = place_labels(position, (0,) * (place - 1) + (1,))
    left = batch["mask"] & ~((position < place) & (labels == 0))
    return cross_entropy(scores, labels, left, batch["weight"])
