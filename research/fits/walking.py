"""Running a model's walk, training only the folds with no checkpoint and scoring only those that changed."""

import shutil
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from gayau.model import catalogue
from gayau.model.base import Checkpoint
from gayau.model.features.own import own_features
from gayau.model.folds import LEAST_RACES, Fold, folds
from gayau.model.inputs import Arrays
from gayau.model.walk import FoldTrainer, Walk, Walked, assemble, unpack, walk
from gayau.research.fits import explaining
from gayau.research.fits.files import Version
from gayau.research.fits.job import FitJob, Fitted, Training
from gayau.research.fits.recipes import recipe_of
from gayau.research.look_ahead import refuse_leaky_features
from gayau.support.digests import digest
from gayau.support.errors import GayauError
from gayau.support.file_reads import Reads, changed, recording_reads


def walk_and_keep(job: FitJob, stamp: str, training: Training, keeping: bool) -> Fitted:
    """Hold the fit's lock if `keeping`."""
    card, settings = job.races is not None, job.fit.settings
    earlier = [] if training.refit else job.files.newest_first()
    if settings.model not in catalogue.FITTED:
        # A fold's name covers its features, but not the files that the user's model reads.
        earlier = [each for each in earlier if not each.outdated(settings)]
    recording: AbstractContextManager[Reads] = recording_reads() if settings.files else nullcontext({})
    with recording as reads:
        plan = Plan.of(job, training.accelerator)
        outputs = plan.outputs()
        same = next((each for each in earlier if each.checkpoints == plan.digests and not each.card), None)
        if not (card and same):
            refuse_leaky_features(job.history, settings.features)

        explain = not card and (training.asked or same is None)
        wanted = explaining.races_to_explain(plan.folds) if explain else job.races
        before = len(outputs) if wanted is None else sum(fold.races[-1] < wanted[0] for fold in plan.folds)
        done, trained = plan.walk(training, keeping, _resumed(job, earlier, outputs[:before]))

        report = {} if card else explaining.standing(job, done)
        if not card:
            report["explanation"] = (
                same.report["explanation"] if same and not explain else explaining.of(job, done)
            )
        without = {} if job.races is None else _without(done, job.races)
    # Training may have been done in another process, or by an earlier command.
    for stage in done.stages:
        reads |= stage.checkpoint.get("reads", {})
    made = datetime.now(UTC).isoformat()
    version = Version(stamp, card, plan.digests, outputs, list(done.scores.shape), made, report, reads)
    if keeping:
        parts = {"forecasts": done.forecast, "scores": {"scores": done.scores.ravel()}}
        job.files.keep(version, parts | ({"without": without} if card else {}), alone=training.refit)
        _settle(job)
    return Fitted(done.forecast, version, without, trained, done)


def walk_afresh(job: FitJob, training: Training) -> Fitted:
    done, _ = Plan.of(job, training.accelerator).walk(training, keeping=False)
    return Fitted(done.forecast, walk=done)


@dataclass(frozen=True, eq=False)
class Plan:
    """A model's inputs and folds on one history."""

    job: FitJob
    trainer: FoldTrainer
    folds: list[Fold]
    digests: list[str]

    @classmethod
    def of(cls, job: FitJob, accelerator: str) -> "Plan":
        history, settings = job.history, job.fit.settings
        model, usable = recipe_of(settings), history.sound
        if job.board:
            usable = usable & np.isfinite(history.fields.sum(sum(job.given.values(), job.board.odds)))
        due = [fold for fold in folds(history, usable) if job.races is None or fold.races[0] <= job.races[-1]]
        if not due:
            kind = "sound races with a forecast" if settings.model == catalogue.STAKING else "sound races"
            raise GayauError(
                f"{job.fit.name} needs {LEAST_RACES} {kind} before the first day that it forecasts, "
                f"and there are {usable.sum():,} in all.\n"
                "Import more, or use --model market, which needs no fit."
            )
        own = own_features(history, settings.columns, settings.features)
        inputs = assemble(model, history, job.board, own).adding(job.given)
        trainer = FoldTrainer(model, inputs, settings.seed, accelerator)
        return cls(job, trainer, due, trainer.digests(due, settings.entry.revision))

    def outputs(self) -> list[str]:
        """A fold's forecasts follow from what the next is trained on, and from its own unusable races."""
        inputs, names = self.trainer.inputs, [""]
        for fold, later, trained in zip(self.folds, self.folds[1:], self.digests[1:], strict=False):
            rest = inputs.take(np.setdiff1d(fold.races, later.train))
            place = inputs.fields.offsets[fold.races]
            names.append(digest(names[-1], trained, place, *rest.blind().arrays()))
        return names[1:]

    def walk(self, training: Training, keeping: bool, resumed: Walked | None = None) -> tuple[Walk, int]:
        """The walk, and how many folds had to be trained."""
        known = resumed.folds if resumed else 0
        files, due, digests = self.job.files, self.folds[known:], self.digests[known:]
        found = [None if training.refit else _current(files.checkpoint(name, keeping)) for name in digests]
        # The longest first, so that no worker is left alone with one at the end.
        missing = [index for index, checkpoint in enumerate(found) if checkpoint is None][::-1]
        tasks, title = [due[index].train for index in missing], f"Fitting {self.job.fit.name}"
        for task, checkpoint in training.workers.run(FoldTrainer.train, self.trainer, tasks, title):
            found[missing[task]] = unpack(checkpoint)
            if keeping:
                files.keep_checkpoint(digests[missing[task]], checkpoint)
        return walk(self.trainer, self.folds, [each for each in found if each], resumed), len(missing)


def _current(packed: bytes | None) -> Checkpoint | None:
    """The checkpoint, unless a file that the user's model read in training has changed since."""
    checkpoint = unpack(packed) if packed else None
    return None if checkpoint and changed(checkpoint.get("reads", {})) else checkpoint


def _resumed(job: FitJob, earlier: list[Version], outputs: list[str]) -> Walked | None:
    """The longest start of a stored walk that still holds."""
    shared = [(len(set(version.outputs) & set(outputs)), version) for version in earlier]
    for count, version in sorted(shared, key=lambda each: -each[0]):
        scores = job.files.scores(version) if count else None
        if scores is not None and (forecast := job.files.arrays(version.stamp, "forecasts")):
            return Walked(count, scores, forecast)
    return None


def _without(done: Walk, races: np.ndarray) -> Arrays:
    parts: dict[str, list[np.ndarray]] = {}
    for stage, own in done.covering(races):
        for group, columns in stage.forecasts_without(done.inputs.take(own)):
            for name, values in columns.items():
                parts.setdefault(f"{group}/{name}", []).append(values)
    return {name: np.concatenate(values) for name, values in parts.items()}


def _settle(job: FitJob) -> None:
    """Record a new fit's settings. One that takes no odds needs no files for any kind of board."""
    if not job.fit.kept:
        job.fit.keep()
    if not job.board:
        for folder in set(job.fit.folder.glob("*/")) - {job.files.folder}:
            shutil.rmtree(folder, ignore_errors=True)
