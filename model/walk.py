"""Walking forward: each fold is forecast by a network and a calibration fitted on the races before it."""

import hashlib
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from gayau.data.history import Board, History
from gayau.model.base import Calibration, Checkpoint, Model
from gayau.model.folds import Fold
from gayau.model.inputs import Arrays, Inputs


def assemble(model: Model, history: History, board: Board | None, own: pd.DataFrame | None = None) -> Inputs:
    """The model's features for every starter, with the day, the results and, if given, the board."""
    features = model.features(history, pd.DataFrame(index=history.starters.index) if own is None else own)
    inputs = features.adding(race={"day": history.days.astype(np.int64)}).with_results(history)
    return inputs.on_board(board) if board else inputs


@dataclass(frozen=True, eq=False)
class FoldTrainer:
    """Everything that a worker needs to train any fold."""

    model: Model
    inputs: Inputs
    seed: int
    accelerator: str = "cpu"

    def train(self, races: np.ndarray) -> bytes:
        """The checkpoint of a network trained on these races."""
        file = io.BytesIO()
        torch.save(self.model.fit(self.inputs.take(races), self.seed, self.accelerator), file)
        return file.getvalue()

    def digests(self, folds: Sequence[Fold], revision: int) -> list[str]:
        """For each fold, a name that changes only if its training would."""
        digest = hashlib.sha256(repr((self.model, revision, self.seed)).encode())
        names, done = [], 0
        for fold in folds:
            for values in self.inputs.take(fold.train[done:]).arrays():
                digest.update(np.ascontiguousarray(values).data)
            names.append(digest.hexdigest()[:32])
            done = len(fold.train)
        return names


def unpack(checkpoint: bytes) -> Checkpoint:
    return torch.load(io.BytesIO(checkpoint), weights_only=True)


@dataclass(frozen=True, eq=False)
class Stage:
    """One fold's trained network and calibration."""

    model: Model
    races: np.ndarray
    checkpoint: Checkpoint
    calibration: Calibration

    def forecast(self, inputs: Inputs) -> Arrays:
        return self.calibration(self.model.scores(self.checkpoint, inputs.blind()), inputs.blind())

    def forecasts_without(self, inputs: Inputs) -> Iterator[tuple[str, Arrays]]:
        """Each group of features, with the forecast when that group tells the model nothing."""
        for group, scores in self.model.scores_without(self.checkpoint, inputs.blind()):
            yield group, self.calibration(scores, inputs.blind())


@dataclass(frozen=True, eq=False)
class Walk:
    inputs: Inputs
    stages: list[Stage]
    forecast: Arrays
    """The model's columns, for each starter; NaN outside the folds."""
    scores: np.ndarray
    """What the calibrations were given, likewise."""

    def covering(self, races: np.ndarray) -> Iterator[tuple[Stage, np.ndarray]]:
        """Each stage that forecast some of the races, with those races."""
        for stage in self.stages:
            if (own := np.intersect1d(stage.races, races)).size:
                yield stage, own


@dataclass(frozen=True, eq=False)
class Walked:
    """An earlier walk whose first `folds` still hold."""

    folds: int
    scores: np.ndarray
    forecast: Arrays


def walk(
    trainer: FoldTrainer,
    folds: Sequence[Fold],
    checkpoints: Sequence[Checkpoint],
    resumed: Walked | None = None,
) -> Walk:
    """Forecast the folds in order, calibrating each on the out-of-sample scores of those before.

    Folds that are `resumed` need no checkpoint, and have no stage.
    """
    model, inputs = trainer.model, trainer.inputs
    fields = inputs.fields
    scores: Arrays = {}
    forecast: Arrays = {}
    stages: list[Stage] = []

    def fill(whole: Arrays, rows: np.ndarray, part: Arrays) -> None:
        for name, values in part.items():
            if name not in whole:
                whole[name] = np.full((len(fields.race), *values.shape[1:]), np.nan)
            whole[name][rows] = values

    if resumed:
        rows = fields.rows(np.concatenate([fold.races for fold in folds[: resumed.folds]]))
        fill(scores, rows, {"scores": resumed.scores[rows]})
        fill(forecast, rows, {name: values[rows] for name, values in resumed.forecast.items()})
    for fold, checkpoint in zip(folds[resumed.folds if resumed else 0 :], checkpoints, strict=True):
        today, rows = inputs.take(fold.races).blind(), fields.rows(fold.races)
        scored = model.scores(checkpoint, today)
        fill(scores, rows, {"scores": scored})
        earlier = fold.train[fold.train >= folds[0].races[0]]
        calibration = model.calibrate(scores["scores"][fields.rows(earlier)], inputs.take(earlier))
        fill(forecast, rows, calibration(scored, today))
        stages.append(Stage(model, fold.races, checkpoint, calibration))
    return Walk(inputs, stages, forecast, scores["scores"])
