"""The article's network, trained for profit or, as a baseline, for cross-entropy.

It reuses the racing code: a match is a race whose runners are the network's outputs. The article gives no
layer sizes, so the constants here are judgements.
"""

import math
from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from gayau.data.fields import Fields
from gayau.model.base import deterministic, run_network
from gayau.model.inputs import Inputs
from gayau.model.networks.layers import Standardise, mlp
from gayau.model.training import trainer
from gayau.model.training.batches import Batch, Schedule
from gayau.model.training.losses import Loss, cross_entropy, profit_loss
from gayau.papers.football import bets
from gayau.papers.football.matches import RESULTS

HIDDEN = (64, 32)
DROPOUT = 0.5
_BATCHES_PER_EPOCH = 5
_MATCHES_PER_EPOCH, _EPOCH_RANGE = 15, (10, 40)
"""A network soon overfits a few matches, so the epochs grow with their number."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """The networks' inputs, the odds of each choice, and the result, with one row a match."""

    inputs: np.ndarray
    odds: np.ndarray
    result: np.ndarray

    @property
    def gains(self) -> np.ndarray:
        return bets.gains(self.odds, self.result)


class MatchNetwork(nn.Module):
    """Two fully connected hidden layers with batch normalisation."""

    def __init__(self, columns: int, outputs: int) -> None:
        super().__init__()
        self.standardise = Standardise(columns)
        self.layers = mlp(columns, HIDDEN, outputs, DROPOUT)

    def forward(self, batch: Batch) -> Tensor:
        return self.layers(self.standardise(batch["inputs"]))


def stake_for_profit(dataset: Dataset, train: np.ndarray, seed: int) -> np.ndarray:
    """Return every match's shares of the stake, from a network that maximised the profit on `train`."""

    def loss(scores: Tensor, batch: Batch) -> Tensor:
        return profit_loss(scores.softmax(-1), batch["target"])

    return _train_and_predict(dataset.inputs, dataset.gains, loss, train, seed)


def stake_on_value(dataset: Dataset, train: np.ndarray, seed: int) -> np.ndarray:
    """Return every match's shares, from a network that forecasts the result and backs the best value."""

    def loss(scores: Tensor, batch: Batch) -> Tensor:
        return cross_entropy(scores, batch["target"], batch["mask"])

    labels = np.eye(len(RESULTS))[dataset.result]
    return bets.best_value(dataset.odds, _train_and_predict(dataset.inputs, labels, loss, train, seed))


def _train_and_predict(
    inputs: np.ndarray, targets: np.ndarray, loss: Loss, train: np.ndarray, seed: int
) -> np.ndarray:
    """Return the softmax of a trained network's outputs, one for each column of the targets."""
    fields = Fields.of_sizes(np.full(len(targets), targets.shape[1]))
    matches = Inputs(fields, race={"inputs": inputs}, outcome={"target": targets.ravel()})
    epochs = int(np.clip(len(train) // _MATCHES_PER_EPOCH, *_EPOCH_RANGE))
    schedule = Schedule(epochs, math.ceil(len(train) / _BATCHES_PER_EPOCH), learning_rate=5e-3, anneal=True)
    with deterministic(seed):
        network = MatchNetwork(inputs.shape[1], targets.shape[1])
        network.standardise.fit(inputs[train])
        trainer.train(network, loss, schedule, matches.take(train))
    return fields.softmax(run_network(network.eval(), matches.without_outcomes())).reshape(targets.shape)
