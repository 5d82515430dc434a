"""The three models on the 33 features of Olaf Torné's paper, "Ga Yau".

DH_v1's labels, layers and dropout are the paper's. The training schedules are judgements.
"""

from dataclasses import dataclass
from math import isclose

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from gayau.data.history import History
from gayau.model.base import Calibration, Checkpoint, Model, check_ranges
from gayau.model.features.ga_yau import ga_yau_features
from gayau.model.inputs import Inputs
from gayau.model.networks.layers import mlp
from gayau.model.networks.tabular import EachRunner, RaceTable, WholeField
from gayau.model.training.batches import Batch, Schedule
from gayau.model.training.losses import cross_entropy, place_labels, placing_loss
from gayau.support.errors import GayauError
from gayau.support.regression import fit_logit

_LOGIT_STEPS = 300
"""The logit trains for about this many steps, however many races there are."""
_LOGIT_BATCH_SIZE = 256


@dataclass(frozen=True)
class Tabular(Model):
    def features(self, history: History, own: pd.DataFrame) -> Inputs:
        return ga_yau_features(history)

    def prepare(self, network: nn.Module, train: Inputs) -> Inputs:
        assert isinstance(network, WholeField | EachRunner)
        network.table.fit(train)
        return train


@dataclass(frozen=True)
class DhV1(Tabular):
    """The paper's network, which sees the whole field at once."""

    labels: tuple[float, float, float] = (0.5, 0.25, 0.25)
    """The soft labels of the first three finishers."""
    hidden: tuple[int, ...] = (60, 60)
    dropout: float = 0.5
    slots: int = 14
    """The largest field that the network has room for."""
    epochs: int = 30

    def __post_init__(self) -> None:
        check_ranges(
            self, labels=(0, 1), hidden=(1, 4096), dropout=(0, 0.99), slots=(2, 999), epochs=(1, 10_000)
        )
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
    """The model that the paper argues against: DH_v1's inputs and layers, for one runner at a time."""

    hidden: tuple[int, ...] = (60, 60)
    dropout: float = 0.5
    epochs: int = 6

    def __post_init__(self) -> None:
        check_ranges(self, hidden=(1, 4096), dropout=(0, 0.99), epochs=(1, 10_000))

    def network(self, inputs: Inputs) -> nn.Module:
        table = RaceTable(inputs, log_odds=False)
        return EachRunner(table, mlp(table.columns, self.hidden, 1, self.dropout))

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        mask = batch["mask"]
        return binary_cross_entropy_with_logits(output[mask], place_labels(batch["position"])[mask])

    def schedule(self, races: int) -> Schedule:
        batch_size = min(128, max(16, races // 32))
        return Schedule(self.epochs, batch_size, learning_rate=0.01, anneal=True)

    def calibrate(self, scores: np.ndarray, earlier: Inputs) -> Calibration:
        """Take each runner's sigmoid, and normalise them to sum to 1 in each race."""
        return lambda scores, inputs: {"probability": inputs.fields.softmax(-np.logaddexp(0, -scores))}


@dataclass(frozen=True)
class Logit(Tabular):
    """The multinomial logit of Bolton and Chapman (1986)."""

    depth: int = 3
    """The explosion depth: a race counts whole, then without its winner, and so on, this many times."""

    def __post_init__(self) -> None:
        check_ranges(self, depth=(1, 20))

    def network(self, inputs: Inputs) -> nn.Module:
        # With the log of the odds as a feature, the model can reproduce the market exactly.
        table = RaceTable(inputs, log_odds=True)
        weights = nn.Linear(table.columns, 1, bias=False)
        nn.init.zeros_(weights.weight)
        return EachRunner(table, weights)

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        batch = batch | {"weight": output.new_ones(len(output))}
        return torch.stack([placing_loss(output, batch, place + 1) for place in range(self.depth)]).mean()

    def schedule(self, races: int) -> Schedule:
        return Schedule(
            max(3, _LOGIT_STEPS * _LOGIT_BATCH_SIZE // races),
            _LOGIT_BATCH_SIZE,
            learning_rate=0.03,
            anneal=True,
        )

    def calibrate(self, scores: np.ndarray, earlier: Inputs) -> Calibration:
        # Minor places are less predictable than wins, so training on them leaves the scores too flat.
        won = earlier.outcome["position"] == 1
        [scale], _ = fit_logit(earlier.fields, scores[:, None], won, prior_mean=np.ones(1), prior_sd=0.2)
        return lambda scores, inputs: {"probability": inputs.fields.softmax(scores * scale)}

    def coefficients(self, checkpoint: Checkpoint, inputs: Inputs) -> pd.Series:
        """Return what one standard deviation more of each feature adds to a runner's log odds."""
        weights = checkpoint["weights"]["layers.weight"][0].double().numpy()
        return pd.Series(weights, ["log win_odds", *inputs.names["form"]])
