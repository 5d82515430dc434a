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
            new = self.inputs.take(fold.train[done:])
            for values in (new.fields.sizes, *new.runner.values(), *new.race.values(), *new.outcome.values()):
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
    """The model's columns, for each starter; NaN outside the stages' races."""

    def covering(self, races: np.ndarray) -> Iterator[tuple[Stage, np.ndarray]]:
        """Each stage that forecast some of the races, with those races."""
        for stage in self.stages:
            if (own := np.intersect1d(stage.races, races)).size:
                yield stage, own


def walk(trainer: FoldTrainer, folds: Sequence[Fold], checkpoints: Sequence[Checkpoint]) -> Walk:
    """Forecast the folds in order, calibrating each on the out-of-sample scores of those before."""
    model, inputs = trainer.model, trainer.inputs
    fields = inputs.fields
    forecast: Arrays = {}
    scores = np.empty(0)
    stages: list[Stage] = []
    for fold, checkpoint in zip(folds, checkpoints, strict=True):
        today, rows = inputs.take(fold.races).blind(), fields.rows(fold.races)
        scored = model.scores(checkpoint, today)
        if not stages:
            scores = np.full((len(fields.race), *scored.shape[1:]), np.nan)
        scores[rows] = scored
        earlier = fold.train[fold.train >= folds[0].races[0]]
        calibration = model.calibrate(scores[fields.rows(earlier)], inputs.take(earlier))
        for name, values in calibration(scored, today).items():
            forecast.setdefault(name, np.full(len(fields.race), np.nan))[rows] = values
        stages.append(Stage(model, fold.races, checkpoint, calibration))
    return Walk(inputs, stages, forecast)
