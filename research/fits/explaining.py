"""What is stored with a fit so that it can be described without torch: its gain, and what earned it."""

from typing import Any

import numpy as np

from gayau.model import metrics
from gayau.model.folds import Fold
from gayau.model.inputs import Arrays, Inputs, probability_on
from gayau.model.line import forecasts_of
from gayau.model.market import gains
from gayau.model.metrics import Mean
from gayau.model.walk import Walk
from gayau.research.fits.job import FitJob
from gayau.research.plausibility import suspect_features

_EXPLAINED_RACES = 6000


def races_to_explain(folds: list[Fold]) -> np.ndarray:
    return np.concatenate([fold.races for fold in folds])[-_EXPLAINED_RACES:]


def standing(job: FitJob, done: Walk) -> dict[str, Any]:
    """The gain over the final odds, which no new board changes, or over the board that the model takes."""
    history = job.history
    forecasts = (
        None
        if "share" in done.forecast
        else forecasts_of("", history, job.board or history.board("final"), done.forecast)
    )
    if not forecasts or not (history.fields.sum(forecasts.probability)[history.sound] > 0).any():
        return {}
    races = forecasts.races()
    gain = Mean.of(gains(forecasts, races))
    return {
        "races": len(races),
        "last": str(history.days[races[-1]]),
        "gain": gain.value,
        "error": gain.error,
    }


def of(job: FitJob, done: Walk) -> dict[str, Any]:
    settings, last = job.fit.settings, done.stages[-1]
    races = np.concatenate([stage.races for stage in done.stages])[-_EXPLAINED_RACES:]
    races = races[job.history.sound[races]]
    coefficients = last.model.coefficients(last.checkpoint, done.inputs)
    return {
        "groups": [] if "share" in done.forecast else _groups(done, races),
        "explained": len(races),
        "coefficients": None if coefficients is None else coefficients.to_dict(),
        "warnings": suspect_features(job.history, settings.columns, settings.features),
    }


def _groups(done: Walk, races: np.ndarray) -> list[tuple[str, float, float]]:
    losses: dict[str, list[np.ndarray]] = {}
    for stage, scored in done.covering(races):
        inputs, rows = done.inputs.take(scored), done.inputs.fields.rows(scored)
        whole = _loss(inputs, {name: values[rows] for name, values in done.forecast.items()})
        for group, columns in stage.forecasts_without(inputs):
            losses.setdefault(group, []).append(_loss(inputs, columns) - whole)
    means = {group: Mean.of(np.concatenate(parts)) for group, parts in losses.items()}
    return sorted(((group, mean.value, mean.error) for group, mean in means.items()), key=lambda row: -row[1])


def _loss(inputs: Inputs, columns: Arrays) -> np.ndarray:
    probability = probability_on(inputs.fields, columns, inputs.outcome["closing"])
    return metrics.log_loss(inputs.fields, probability, inputs.outcome["position"] == 1)
