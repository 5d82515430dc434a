"""x"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from torch import Tensor, nn

from gayau.data.history import History
from gayau.model.base import Calibration, Checkpoint, Model, repeatable, run, weighted_by_age, within
from gayau.model.edge import calibrate_edge, calibrate_places
from gayau.model.features.ensemble import DEPTH, handicapping
from gayau.model.features.table import RACE
from gayau.model.inputs import Arrays, Inputs, probability_on
from gayau.model.networks.ensemble import Handicapper, Reader, Size
from gayau.model.training.batches import Batch, Batches, Schedule
from gayau.model.training.corrections import correction_losses, ridge
from gayau.model.training.losses import cross_entropy

PAST_RUNS = "past runs, line by line"

_GUIDES = {18_000: (DEPTH, 96), 4_000: (6, 48), 0: (0, 0)}
"""By the races to learn from: how many past runs are read, and by how many units. Few races teach nothing."""
_BATCH = 128
_PRICERS_SHARE = 0.3
"""How much the pricer learns from results, against 1 for prices, which are far less noisy."""
_RATES = {
    "guides": {"lr": 3e-3, "weight_decay": 0.3},
    "pricers": {"lr": 6e-3, "weight_decay": 0.3},
    "slant": {"lr": 3e-3, "weight_decay": 0.0},
}
_USUAL_MIX = np.array([0, 0, 0.15, 0.25, 0.5, 0.5, 0.25])
"""The network's scores as a long history weighs them.

They are right or wrong together, so one weight on this mix lets a short history learn how far to trust them.
"""
_PRIOR = np.array([0.5, 0.02, *[0] * 6])
_PRIOR_SD = np.array([0.25, 0.05, *[0.1] * 6])
"""For the weight of the mix, and then for each score's departure from it."""


@dataclass(frozen=True)
class Ensemble(Model):
    networks: int = 2
    """How many are trained and averaged, once the history is long."""
    members: int = 4
    """Of each network's committee."""
    hidden: int = 32
    epochs: int = 6
    half_life: float = 8.0
    """The years after which a race counts half as much in training."""

    def __post_init__(self) -> None:
        within(self, networks=(1, 32), members=(1, 256), hidden=(1, 1024))
        within(self, epochs=(1, 10_000), half_life=(0.1, 1000))

    def features(self, history: History, own: pd.DataFrame) -> Inputs:
        return handicapping(history, own, runs=True)

    def size(self, races: int) -> Size:
        runs, units = next(guide for least, guide in _GUIDES.items() if races >= least)
        networks = self.networks if runs else 1
        return Size(networks=networks, members=self.members, hidden=self.hidden, runs=runs, run_units=units)

    def network(self, inputs: Inputs) -> nn.Module:
        """Sized by the training races: how many they are, and which features vary in them."""
        reader = _reader(inputs)
        reader.adapt(inputs)
        return Handicapper(reader, inputs, self.size(int(reader.races)))

    def restore(self, checkpoint: Checkpoint, inputs: Inputs) -> Handicapper:
        reader, weights = _reader(inputs), checkpoint["weights"]
        reader.load_state_dict({name: weights[f"reader.{name}"] for name in reader.state_dict()})
        with repeatable():
            network = Handicapper(reader, inputs, self.size(int(reader.races)))
        network.load_state_dict(weights)
        return network.eval()

    def schedule(self, races: int) -> Schedule:
        return Schedule(
            self.epochs, _BATCH, learning_rate=3e-3, weight_decay=1.0, anneal=True, overrides=_RATES
        )

    def prepare(self, network: nn.Module, train: Inputs) -> Inputs:
        assert isinstance(network, Handicapper)
        train = weighted_by_age(network.read(train), self.half_life)
        network.linear.copy_(ridge(Batches(train.only("features"), _BATCH), network.linear.shape[1]))
        return train

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        priced = cross_entropy(output[:, 0], batch["closing"], batch["mask"], batch["weight"])
        corrected = correction_losses(output[:, 1::2], output[:, 2::2], batch)
        return priced + _PRICERS_SHARE * corrected[:, 0].mean() + corrected[:, 1:].mean()

    def scores(self, checkpoint: Checkpoint, inputs: Inputs) -> np.ndarray:
        network = self.restore(checkpoint, inputs)
        return run(network, network.read(inputs))

    def calibrate(self, scores: np.ndarray, earlier: Inputs) -> Calibration:
        edge = calibrate_edge(_evidence(scores), earlier, _PRIOR, _PRIOR_SD)
        places = calibrate_places(scores, earlier, edge.columns(_evidence(scores), earlier.fields))

        def columns(scores: np.ndarray, inputs: Inputs) -> Arrays:
            return {
                "morning": inputs.fields.softmax(scores[:, 0]),
                **edge.columns(_evidence(scores), inputs.fields),
                "place_edge": places.of(scores, inputs.fields),
            }

        return columns

    def scores_without(self, checkpoint: Checkpoint, inputs: Inputs) -> Iterator[tuple[str, np.ndarray]]:
        network = self.restore(checkpoint, inputs)
        read, groups = network.read(inputs), np.array(inputs.names["groups"])[network.reader.used]
        whole = run(network, read)
        for group in dict.fromkeys(inputs.names["groups"]):
            if group != RACE:
                blanked = read.adding({"features": read.runner["features"] * (groups != group)})
                yield group, run(network, blanked) if group in groups else whole
        unraced = {key: np.full_like(read.runner[key], -1) for key in read.tables}
        yield PAST_RUNS, run(network, read.adding(unraced)) if unraced else whole


def _reader(inputs: Inputs) -> Reader:
    return Reader(inputs, relative=[group != RACE for group in inputs.names["groups"]])


def _evidence(scores: np.ndarray) -> np.ndarray:
    return np.column_stack([(scores * _USUAL_MIX).sum(1), scores])


@dataclass(frozen=True)
class Form(Ensemble):
    def calibrate(self, scores: np.ndarray, earlier: Inputs) -> Calibration:
        calibration = super().calibrate(scores, earlier)

        def columns(scores: np.ndarray, inputs: Inputs) -> Arrays:
            free = calibration(scores, inputs)
            return free | {"probability": probability_on(inputs.fields, free, free["morning"])}

        return columns
