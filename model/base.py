"""What a model is."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gayau.data.history import History
from gayau.model.inputs import Arrays, Inputs
from gayau.model.training.batches import Batch, Batches, Schedule
from gayau.support.errors import GayauError

Checkpoint = dict[str, Any]
"""Tensors, numbers and text, in lists and dicts: what `torch.load` accepts without running code."""
Calibration = Callable[[np.ndarray, Inputs], Arrays]
"""From some races' scores and inputs to named columns, with a value for each runner.

A model that takes odds gives `probability`, and the staking network `share`. One that sees no odds gives
`morning`, `edge` and `power` (see `probability_on`), and may give `place_edge`.
"""

_SCORING_BATCH = 256
_GENERATOR = threading.RLock()

_YEAR = 365.25


@dataclass(frozen=True)
class Model(ABC):
    """A recipe. Its dataclass fields are its settings, which `--set` changes."""

    @abstractmethod
    def features(self, history: History, own: pd.DataFrame) -> Inputs:
        """Inputs for every starter, to the last bit unaffected by its own race's result or any later race.

        `own` holds the user's own features, one row a starter. Today's odds do not belong here:
        walk-forward fitting adds the board, each race's `day` and the results (see `Inputs`).
        """

    @abstractmethod
    def network(self, inputs: Inputs) -> nn.Module:
        """An untrained network from a batch to scores, which `restore` must be able to make again."""

    @abstractmethod
    def loss(self, output: Tensor, batch: Batch) -> Tensor: ...

    @abstractmethod
    def schedule(self, races: int) -> Schedule:
        """How to train on this many races."""

    def prepare(self, network: nn.Module, train: Inputs) -> Inputs:
        """Set the network's scalers from the training races, and add what the loss needs to them."""
        return train

    def fit(
        self, train: Inputs, seed: int, accelerator: str = "cpu", dev: Inputs | None = None
    ) -> Checkpoint:
        """Train a network. The checkpoint holds its `weights` and its loss `curves`."""
        # Lightning takes seconds to import, and stored checkpoints are scored without it.
        from gayau.model.training import trainer

        with repeatable(seed):
            network = self.network(train)
            schedule = self.schedule(len(train.fields))
            train = self.prepare(network, train)
            curves = trainer.train(network, self.loss, schedule, train, dev, accelerator)
        return {"weights": network.cpu().state_dict(), "curves": curves}

    def restore(self, checkpoint: Checkpoint, inputs: Inputs) -> nn.Module:
        """The trained network, ready to score."""
        with repeatable():
            network = self.network(inputs)
        network.load_state_dict(checkpoint["weights"])
        return network.eval()

    def scores(self, checkpoint: Checkpoint, inputs: Inputs) -> np.ndarray:
        """The trained network's output for each runner."""
        return run(self.restore(checkpoint, inputs), inputs)

    def calibrate(self, scores: np.ndarray, earlier: Inputs) -> Calibration:
        """Learn how to read scores from those of earlier races, all out of sample. There may be none."""
        return lambda scores, inputs: {"probability": inputs.fields.softmax(scores)}

    def scores_without(self, checkpoint: Checkpoint, inputs: Inputs) -> Iterator[tuple[str, np.ndarray]]:
        """Each group of features, by a name for users, with the scores when it tells the model nothing."""
        return iter(())

    def coefficients(self, checkpoint: Checkpoint, inputs: Inputs) -> pd.Series | None:
        """The fitted weight of each feature, if the model is simple enough to read."""
        return None


def run(network: nn.Module, inputs: Inputs) -> np.ndarray:
    """A network's `[races, slots, ...]` output as one row a runner."""
    with repeatable(), torch.inference_mode():
        outputs = [network(batch)[batch["mask"]] for batch in Batches(inputs, _SCORING_BATCH)]
    return torch.cat(outputs).double().numpy()


@contextmanager
def repeatable(seed: int = 0) -> Iterator[None]:
    """Seeded and on one thread, so that results depend on neither the cores nor the jobs beside this one."""
    with _GENERATOR, torch.random.fork_rng(devices=[]):
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        torch.manual_seed(seed)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


def within(recipe: object, **limits: tuple[float, float]) -> None:
    """Refuse any setting, or any entry of one, outside its least and greatest values."""
    for name, (least, most) in limits.items():
        value = getattr(recipe, name)
        entries = value if isinstance(value, tuple) else (value,)
        if not entries or not all(least <= entry <= most for entry in entries):
            given = ",".join(map(str, entries))
            raise GayauError(f"The setting {name} cannot be '{given}'. It takes {least:g} to {most:g}.")


def weighted_by_age(train: Inputs, half_life: float) -> Inputs:
    """The races with a `weight` that averages 1 and halves for every `half_life` years of age."""
    weight = 0.5 ** ((train.race["day"].max() - train.race["day"]) / _YEAR / half_life)
    return train.adding(race={"weight": weight / weight.mean()})
