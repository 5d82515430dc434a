"""A model that never sees today's odds: the price that the crowd would set, with a learned correction."""

from dataclasses import dataclass

from torch import Tensor

from gayau.model.recipes.handicapper import Handicapper
from gayau.model.training.batches import Batch
from gayau.model.training.corrections import correction_loss
from gayau.model.training.losses import cross_entropy
from gayau.model.training.schedule import Schedule

_RESULTS_WEIGHT = 0.3
"""Against 1 for past prices, which teach far more than results, and with far less noise."""


@dataclass(frozen=True)
class Form(Handicapper):
    members: int = 2
    hidden: int = 96

    heads = 3
    market = "closing"
    dropout = 0.05
    prior = ((1.03, 0.1), (0.15, 0.15), (0.35, 0.15), (0.55, 0.15), (0.5, 0.15))

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        price, win, place = output.unbind(1)
        priced = cross_entropy(price, batch["closing"], batch["mask"], batch["weight"])
        return priced + _RESULTS_WEIGHT * correction_loss(win, place, batch["closing"], batch)

    def schedule(self, races: int) -> Schedule:
        return Schedule(self.epochs, batch_size=128, learning_rate=6e-3, weight_decay=0.3, anneal=True)
