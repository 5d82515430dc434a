"""x"""

from dataclasses import dataclass
from math import isclose

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from gayau.data.history import History
from gayau.model.base import Calibration, Checkpoint, Model, within
from gayau.model.features.ga_yau import ga_yau_features
from gayau.model.inputs import Inputs
from gayau.model.networks.layers import perceptron
from gayau.model.networks.tabular import EachRunner, RaceTable, WholeField
from gayau.model.training.batches import Batch, Schedule
from gayau.model.training.losses import cross_entropy, place_labels, placing_loss
from gayau.support.errors import GayauError
from gayau.support.regression import fit_logit

_STEPS = 300
_BATCH = 256


@dataclass(frozen=True)
class Tabular(Model):
    def features(self, history: History, own: pd.DataFrame) -> Inputs:
        return ga_yau_features(history)

    def prepare(self, network: nn.Module, train: Inputs) -> Inputs:
        assert isinstance(network, WholeField | EachRunner)
        network.table.adapt(train)
        return train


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


@dataclass(frozen=True)
class Logit(Tabular):
    depth: int = 3
    """Each race counts this many times: whole, then without its winner, then without its first two..."""

    def __post_init__(self) -> None:
        within(self, depth=(1, 20))

    def network(self, inputs: Inputs) -> nn.Module:
        # Over the log of the odds, the market itself is one of the model's possible answers.
        table = RaceTable(inputs, log_odds=True)
        weights = nn.Linear(table.columns, 1, bias=False)
        nn.init.zeros_(weights.weight)
        return EachRunner(table, weights)

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        batch = batch | {"weight": output.new_ones(len(output))}
        return torch.stack([placing_loss(output, batch, place + 1) for place in range(self.depth)]).mean()

    def schedule(self, races: int) -> Schedule:
        return Schedule(max(3, _STEPS * _BATCH // races), _BATCH, learning_rate=0.03, anneal=True)

    def calibrate(self, scores: np.ndarray, earlier: Inputs) -> Calibration:
        # Minor places are less predictable than wins, so sub-races make the scores too timid.
        won = earlier.outcome["position"] == 1
        [sharpness], _ = fit_logit(earlier.fields, scores[:, None], won, prior_mean=np.ones(1), prior_sd=0.2)
        return lambda scores, inputs: {"probability": inputs.fields.softmax(scores * sharpness)}

    def coefficients(self, checkpoint: Checkpoint, inputs: Inputs) -> pd.Series:
        """What one standard deviation more of each feature adds to a runner's log odds."""
        weights = checkpoint["weights"]["layers.weight"][0].double().numpy()
        return pd.Series(weights, ["log win_odds", *inputs.names["form"]])
