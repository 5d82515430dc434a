"""One fit's forecasts for one history: read from the store where they still hold, and otherwise made."""

from contextlib import nullcontext

from gayau.research.fits.fingerprint import Fingerprint
from gayau.research.fits.job import FitJob, Fitted, Training
from gayau.support.files.disk import locked, writable
from gayau.support.progress import say


def fitted(job: FitJob, data: Fingerprint | None, training: Training) -> Fitted:
    """Without a fingerprint of the history, only checkpoints are read, and nothing is kept."""
    if data is None:
        from gayau.research.fits.walking import walk_afresh

        return walk_afresh(job, training)
    stamp, fit = job.stamp(data), job.fit
    if not training.refit and (found := _read(job, stamp)):
        return found
    keeping = writable(fit.folder)
    with locked(fit.folder) if keeping else nullcontext():
        # The command that held the lock may have been making this very fit.
        if not training.refit and (found := _read(job, stamp)):
            return found
        if job.races is None and not training.asked:
            state = "stale" if any(job.files.folder.glob("*.parquet")) else "missing"
            say(f"The fit of {fit.name} is {state}, so it is being run first.")
        if not keeping and job.races is None:
            say(f"{fit.folder} cannot be written to, so this fit will not be kept.")
        from gayau.research.fits.walking import walk_and_keep

        return walk_and_keep(job, stamp, training, keeping)


def _read(job: FitJob, stamp: str) -> Fitted | None:
    version = job.files.version(stamp)
    if not version or version.outdated(job.fit.settings):
        return None
    if not (columns := job.files.arrays(stamp, "forecasts")):
        return None
    without = job.files.arrays(stamp, "without") if version.card else {}
    return None if without is None else Fitted(columns, version, without)
