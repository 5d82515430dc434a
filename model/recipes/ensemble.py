"""The default model, `ensemble`: a morning line and an edge, both from the card alone. `form` is a variant.

The constants were chosen on Hong Kong up to 2019/20 and Japan up to 2019 (see docs/models.md).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from torch import Tensor, nn

from gayau.data.history import History
from gayau.model.base import (
    Calibration,
    Checkpoint,
    Model,
    check_ranges,
    deterministic,
    run_network,
    with_recency_weights,
)
from gayau.model.edge import fit_edge, fit_place_edge
from gayau.model.features.ensemble import DEPTH, ensemble_inputs
from gayau.model.features.table import RACE
from gayau.model.inputs import Arrays, Inputs, probability_on
from gayau.model.networks.ensemble import EnsembleNetwork, InputScaler, Size
from gayau.model.training.batches import Batch, Batches, Schedule
from gayau.model.training.corrections import correction_losses, ridge
from gayau.model.training.losses import cross_entropy

PAST_RUNS = "past runs, line by line"

_ENCODER_SIZES = {18_000: (DEPTH, 96), 4_000: (6, 48), 0: (0, 0)}
"""The past runs encoded and the encoder's units, by the least number of training races."""
_BATCH_SIZE = 128
_PRICE_NETWORK_RESULTS_WEIGHT = 0.3
"""The weight of results in the price network's loss, against 1 for prices, which are far less noisy."""
_OPTIMISER_OVERRIDES = {
    "encoders": {"lr": 3e-3, "weight_decay": 0.3},
    "price_networks": {"lr": 6e-3, "weight_decay": 0.3},
    "market_adjustment": {"lr": 3e-3, "weight_decay": 0.0},
}
_TYPICAL_WEIGHTS = np.array([0, 0, 0.15, 0.25, 0.5, 0.5, 0.25])
"""The weights that the calibration gives the network's scores on a long history.

The scores are strongly correlated, so a short history need fit only one weight on this combination.
"""
_PRIOR = np.array([0.5, 0.02, *[0] * 6])
_PRIOR_SD = np.array([0.25, 0.05, *[0.1] * 6])
"""The prior is for the weight of that combination, and then for each score's departure from it."""


@dataclass(frozen=True)
class Ensemble(Model):
    networks: int = 2
    """How many networks are trained and averaged, once the history is long."""
    members: int = 4
    """How many small correction networks each of those has."""
    hidden: int = 32
    epochs: int = 6
    half_life: float = 8.0
    """The years after which a race counts half as much in training."""

    def __post_init__(self) -> None:
        check_ranges(self, networks=(1, 32), members=(1, 256), hidden=(1, 1024))
        check_ranges(self, epochs=(1, 10_000), half_life=(0.1, 1000))

    def features(self, history: History, own: pd.DataFrame) -> Inputs:
        return ensemble_inputs(history, own, runs=True)

    def size(self, races: int) -> Size:
        runs, units = next(size for min_races, size in _ENCODER_SIZES.items() if races >= min_races)
        networks = self.networks if runs else 1
        return Size(networks=networks, members=self.members, hidden=self.hidden, runs=runs, run_units=units)

    def network(self, inputs: Inputs) -> nn.Module:
        """Return a network sized by the number of training races and the features that vary in them."""
        scaler = _scaler(inputs)
        scaler.fit(inputs)
        return EnsembleNetwork(scaler, inputs, self.size(int(scaler.races)))

    def restore(self, checkpoint: Checkpoint, inputs: Inputs) -> EnsembleNetwork:
        scaler, weights = _scaler(inputs), checkpoint["weights"]
        scaler.load_state_dict({name: weights[f"scaler.{name}"] for name in scaler.state_dict()})
        with deterministic():
            network = EnsembleNetwork(scaler, inputs, self.size(int(scaler.races)))
        network.load_state_dict(weights)
        return network.eval()

    def schedule(self, races: int) -> Schedule:
        return Schedule(
            self.epochs,
            _BATCH_SIZE,
            learning_rate=3e-3,
            weight_decay=1.0,
            anneal=True,
            overrides=_OPTIMISER_OVERRIDES,
        )

    def prepare(self, network: nn.Module, train: Inputs) -> Inputs:
        assert isinstance(network, EnsembleNetwork)
        train = with_recency_weights(network.transform(train), self.half_life)
        network.linear.copy_(ridge(Batches(train.only("features"), _BATCH_SIZE), network.linear.shape[1]))
        return train

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        price_loss = cross_entropy(output[:, 0], batch["closing"], batch["mask"], batch["weight"])
        losses = correction_losses(output[:, 1::2], output[:, 2::2], batch)
        return price_loss + _PRICE_NETWORK_RESULTS_WEIGHT * losses[:, 0].mean() + losses[:, 1:].mean()

    def scores(self, checkpoint: Checkpoint, inputs: Inputs) -> np.ndarray:
        network = self.restore(checkpoint, inputs)
        return run_network(network, network.transform(inputs))

    def calibrate(self, scores: np.ndarray, earlier: Inputs) -> Calibration:
        edge = fit_edge(_predictors(scores), earlier, _PRIOR, _PRIOR_SD)
        places = fit_place_edge(scores, earlier, edge.columns(_predictors(scores), earlier.fields))

        def columns(scores: np.ndarray, inputs: Inputs) -> Arrays:
            return {
                "morning": inputs.fields.softmax(scores[:, 0]),
                **edge.columns(_predictors(scores), inputs.fields),
                "place_edge": places.of(scores, inputs.fields),
            }

        return columns

    def scores_without(self, checkpoint: Checkpoint, inputs: Inputs) -> Iterator[tuple[str, np.ndarray]]:
        network = self.restore(checkpoint, inputs)
        scaled, groups = network.transform(inputs), np.array(inputs.names["groups"])[network.scaler.used]
        scores = run_network(network, scaled)
        for group in dict.fromkeys(inputs.names["groups"]):
            if group != RACE:
                blanked = scaled.with_arrays({"features": scaled.runner["features"] * (groups != group)})
                yield group, run_network(network, blanked) if group in groups else scores
        no_runs = {key: np.full_like(scaled.runner[key], -1) for key in scaled.tables}
        yield PAST_RUNS, run_network(network, scaled.with_arrays(no_runs)) if no_runs else scores


def _scaler(inputs: Inputs) -> InputScaler:
    return InputScaler(inputs, relative=[group != RACE for group in inputs.names["groups"]])


def _predictors(scores: np.ndarray) -> np.ndarray:
    return np.column_stack([(scores * _TYPICAL_WEIGHTS).sum(1), scores])


@dataclass(frozen=True)
class Form(Ensemble):
    """`ensemble` held to its morning line, so that no odds ever move its probabilities."""

    def calibrate(self, scores: np.ndarray, earlier: Inputs) -> Calibration:
        calibration = super().calibrate(scores, earlier)

        def columns(scores: np.ndarray, inputs: Inputs) -> Arrays:
            unfixed = calibration(scores, inputs)
            return unfixed | {"probability": probability_on(inputs.fields, unfixed, unfixed["morning"])}

        return columns
