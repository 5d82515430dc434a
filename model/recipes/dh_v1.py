"""DH_v1, from Olaf Torné's "Ga Yau: Machine analysis of Hong Kong horse racing data"."""

from dataclasses import dataclass
from math import isclose

import pandas as pd
from torch import Tensor, nn

from gayau.data.history import History
from gayau.model.inputs import Inputs
from gayau.model.networks.race_table import RaceTable, WholeField
from gayau.model.recipes.limits import within
from gayau.model.recipes.tabular import Tabular
from gayau.model.training.batches import Batch
from gayau.model.training.losses import cross_entropy, place_labels
from gayau.model.training.schedule import Schedule
from gayau.support.errors import GayauError


@dataclass(frozen=True)
class DhV1(Tabular):
    labels: tuple[float, float, float] = (0.5, 0.25, 0.25)
    """The labels of the first three home."""
    hidden: tuple[int, ...] = (60, 60)
    dropout: float = 0.5
    slots: int = 14
    """The largest field that the network has room for."""
    epochs: int = 30

    def __post_init__(self) -> None:
        within(self, labels=(0, 1), hidden=(1, 4096), dropout=(0, 0.99), slots=(2, 999), epochs=(1, 10_000))
        if not isclose(sum(self.labels), 1, abs_tol=0.011):
            raise GayauError(
                f"The labels add up to {sum(self.labels):g}. Make that 1, as in labels=.5,.25,.25."
            )

    def features(self, history: History, own: pd.DataFrame) -> Inputs:
        sizes = history.fields.sizes
        if sizes.max(initial=0) > self.slots:
            race = history.races.iloc[sizes.argmax()]
            raise GayauError(
                f"dh-v1 has room for {self.slots} runners, and race {race['race_no']} of "
                f"{race['date']:%Y-%m-%d} has {sizes.max()}.\n"
                f"Widen it with: gayau fit --model dh-v1 --set slots={sizes.max()}"
            )
        return super().features(history, own)

    def network(self, inputs: Inputs) -> nn.Module:
        return WholeField(RaceTable(inputs, log_odds=False), self.slots, self.hidden, self.dropout)

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        return cross_entropy(output, place_labels(batch["position"], self.labels), batch["mask"])

    def schedule(self, races: int) -> Schedule:
        return Schedule(self.epochs)
