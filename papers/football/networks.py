"""The article's network, trained for profit or, to compare, for cross-entropy.

It goes through the racing code: a match is a race whose runners are the network's outputs.
"""

from dataclasses import dataclass

import numpy as np
from torch import Tensor, nn

from gayau.data.fields import Fields
from gayau.model.base import repeatable, run
from gayau.model.inputs import Inputs
from gayau.model.networks.layers import Standardise, perceptron
from gayau.model.training import trainer
from gayau.model.training.batches import Batch, Schedule
from gayau.model.training.losses import Loss, cross_entropy, profit_loss
from gayau.papers.football import bets
from gayau.papers.football.matches import RESULTS

HIDDEN = (64, 32)
DROPOUT = 0.5
_BATCHES = 5
"""Steps in an epoch, whatever the number of matches."""
_MATCHES_AN_EPOCH, _EPOCHS = 15, (10, 40)
"""Few matches are soon learnt by heart, so they get few epochs."""


@dataclass(frozen=True, eq=False)
class Market:
    """Matches as the networks meet them."""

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
        self.layers = perceptron(columns, HIDDEN, outputs, DROPOUT)

    def forward(self, batch: Batch) -> Tensor:
        return self.layers(self.standardise(batch["inputs"]))


def stake_for_profit(market: Market, train: np.ndarray, seed: int) -> np.ndarray:
    """Every match's shares of the stake, from a network that maximised the profit on `train`."""

    def loss(scores: Tensor, batch: Batch) -> Tensor:
        return profit_loss(scores.softmax(-1), batch["target"])

    return _learn(market.inputs, market.gains, loss, train, seed)


def stake_on_value(market: Market, train: np.ndarray, seed: int) -> np.ndarray:
    """The same from a network that learnt each result's chance, and backs the best value."""

    def loss(scores: Tensor, batch: Batch) -> Tensor:
        return cross_entropy(scores, batch["target"], batch["mask"])

    labels = np.eye(len(RESULTS))[market.result]
    return bets.best_value(market.odds, _learn(market.inputs, labels, loss, train, seed))


def _learn(inputs: np.ndarray, targets: np.ndarray, loss: Loss, train: np.ndarray, seed: int) -> np.ndarray:
    """The softmax of the trained network's outputs, which are as many as the targets' columns."""
    fields = Fields.of_sizes(np.full(len(targets), targets.shape[1]))
    matches = Inputs(fields, race={"inputs": inputs}, outcome={"target": targets.ravel()})
    epochs = int(np.clip(len(train) // _MATCHES_AN_EPOCH, *_EPOCHS))
    schedule = Schedule(epochs, -(-len(train) // _BATCHES), learning_rate=5e-3, anneal=True)
    with repeatable(seed):
        network = MatchNetwork(inputs.shape[1], targets.shape[1])
        network.standardise.adapt(inputs[train])
        trainer.train(network, loss, schedule, matches.take(train))
    return fields.softmax(run(network.eval(), matches.blind())).reshape(targets.shape)
