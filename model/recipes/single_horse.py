"""The forecaster that Ga Yau argues against: will this horse win, whoever else is running?"""

from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from gayau.model.base import Calibration
from gayau.model.inputs import Inputs
from gayau.model.networks.perceptron import perceptron
from gayau.model.networks.race_table import EachRunner, RaceTable
from gayau.model.recipes.limits import within
from gayau.model.recipes.tabular import Tabular
from gayau.model.training.batches import Batch
from gayau.model.training.losses import place_labels
from gayau.model.training.schedule import Schedule


@dataclass(frozen=True)
class SingleHorse(Tabular):
    """DH_v1's inputs and layers, one runner at a time."""

    hidden: tuple[int, ...] = (60, 60)
    dropout: float = 0.5
    epochs: int = 6

    def __post_init__(self) -> None:
        within(self, hidden=(1, 4096), dropout=(0, 0.99), epochs=(1, 10_000))

    def network(self, inputs: Inputs) -> nn.Module:
        table = RaceTable(inputs, log_odds=False)
        return EachRunner(table, perceptron(table.columns, self.hidden, 1, self.dropout))

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        mask = batch["mask"]
        return binary_cross_entropy_with_logits(output[mask], place_labels(batch["position"])[mask])

    def schedule(self, races: int) -> Schedule:
        batch_size = min(128, max(16, races // 32))
        return Schedule(self.epochs, batch_size, learning_rate=0.01, anneal=True)

    def calibrate(self, scores: np.ndarray, earlier: Inputs) -> Calibration:
        """Each runner's sigmoid, scaled so that a race's add up to 1."""
        return lambda scores, inputs: {"probability": inputs.fields.softmax(-np.logaddexp(0, -scores))}
