"""Running a model's walk over a history, training only the folds that have no stored checkpoint."""

from dataclasses import dataclass, replace

import numpy as np

from gayau.api.fitting.stored import Fits, FitSettings
from gayau.api.look_ahead import own_features_finding
from gayau.api.races import Stored
from gayau.data.history import Board, History, Odds
from gayau.model import catalogue
from gayau.model.features.own import own_features
from gayau.model.folds import LEAST_RACES, Fold, folds
from gayau.model.walk import FoldTrainer, Walk, assemble, unpack, walk
from gayau.support.errors import GayauError
from gayau.support.jobs import Workers
from gayau.support.period import as_day
from gayau.support.settings import configure


@dataclass(frozen=True, eq=False)
class Plan:
    """A model's inputs and folds on one history."""

    name: str
    trainer: FoldTrainer
    folds: list[Fold]
    digests: list[str]

    @classmethod
    def of(
        cls,
        name: str,
        settings: FitSettings,
        history: History,
        board: Board,
        base: np.ndarray | None = None,
        accelerator: str = "cpu",
    ) -> "Plan":
        """`base` holds the probabilities that the profit-loss network starts from."""
        model = configure(catalogue.recipe(name), settings.settings)
        usable = history.sound if base is None else history.sound & (history.fields.sum(base) > 0)
        start = as_day(settings.start)
        due = folds(history, usable, start)
        if not due:
            raise _nothing_to_forecast(name, history, usable, settings)
        inputs = assemble(model, history, board, own_features(history, settings.columns, settings.features))
        if base is not None:
            inputs = inputs.adding({"probability": base})
        trainer = FoldTrainer(model, inputs, settings.seed, accelerator)
        return cls(name, trainer, due, trainer.digests(due, catalogue.FITTED[name].revision))

    def train(self, fits: Fits, workers: Workers, refit: bool = False) -> tuple[list[bytes], int]:
        """Every fold's checkpoint, and how many had to be trained. Each is stored as soon as it exists."""
        found = [None if refit else fits.checkpoint(digest) for digest in self.digests]
        # The longest first, so that no worker is left alone with one at the end.
        missing = [index for index, checkpoint in enumerate(found) if checkpoint is None][::-1]
        tasks = [self.folds[index].train for index in missing]
        for task, checkpoint in workers.run(FoldTrainer.train, self.trainer, tasks, f"Fitting {self.name}"):
            found[missing[task]] = checkpoint
            fits.keep_checkpoint(self.digests[missing[task]], checkpoint)
        return [checkpoint for checkpoint in found if checkpoint], len(missing)

    def walk(self, checkpoints: list[bytes]) -> Walk:
        return walk(self.trainer, self.folds, [unpack(packed) for packed in checkpoints])


def fit_and_keep(
    fits: Fits,
    stored: Stored,
    odds: Odds,
    settings: FitSettings,
    base: np.ndarray | None,
    workers: Workers,
    accelerator: str = "cpu",
    refit: bool = False,
) -> tuple[Walk, int]:
    """Make the walk the model's stored fit, and count the folds that had to be trained. Hold the lock."""
    history, board = stored.history, stored.history.board(odds)
    stamp = fits.stamp(stored.generation, settings, base)
    if leak := own_features_finding(history, board, settings.features):
        raise GayauError(
            f"{settings.features} looks ahead: {leak}\nMake each feature from earlier races only."
        )
    plan = Plan.of(fits.model, settings, history, board, base, accelerator)
    checkpoints, trained = plan.train(fits, workers, refit)
    done = plan.walk(checkpoints)
    fits.keep(stamp, settings, done.forecast, plan.digests)
    return done, trained


def walk_until(fits: Fits, history: History, board: Board, last: int, base: np.ndarray | None = None) -> Walk:
    """The stored fit's walk over another history, as far as the fold that holds the race `last`."""
    plan = Plan.of(fits.model, fits.settings(), history, board, base)
    needed = sum(fold.races[0] <= last for fold in plan.folds)
    plan = replace(plan, folds=plan.folds[:needed], digests=plan.digests[:needed])
    return plan.walk(plan.train(fits, Workers())[0])


def _nothing_to_forecast(
    name: str, history: History, usable: np.ndarray, settings: FitSettings
) -> GayauError:
    if settings.start and folds(history, usable):
        return GayauError(f"No race is stored from {settings.start} on; the last is on {history.days[-1]}.")
    kind = "sound races with a forecast" if name == catalogue.STAKING else "sound races"
    return GayauError(
        f"{name} needs {LEAST_RACES} {kind} before the first day that it forecasts, "
        f"and there are {usable.sum():,} in all.\nImport more, or use --model market, which needs no fit."
    )
