"""Ga Yau's experiment, with the models that it mentions but did not run."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.source import Source
from gayau.model import metrics
from gayau.model.inputs import Inputs
from gayau.model.market import baseline_probability
from gayau.papers.ga_yau import claims as paper
from gayau.papers.ga_yau.claims import MEASURES, Scores, over_seeds
from gayau.papers.ga_yau.split import Split, paper_split
from gayau.papers.results import GaYau
from gayau.support.jobs import Workers

if TYPE_CHECKING:
    from gayau.model.base import Model

Curves = dict[str, list[float]]


@dataclass(frozen=True, eq=False)
class _SplitInputs:
    train: Inputs
    dev: Inputs
    held_out: Inputs


@dataclass(frozen=True, eq=False)
class _Training:
    """One network to train."""

    models: dict[str, "Model"]
    """The models that share the network, by name. They differ only in their calibration."""
    features: str
    seed: int


def rerun_ga_yau(history: History, seed: int, seeds: int, workers: Workers) -> GaYau:
    """Train every model on the paper's split, and score it beside the published figures."""
    split, board = paper_split(history, seed), history.board("final")
    trainings = _trainings(history, seed, seeds)
    parts = _split_inputs(history, split, trainings)
    results = dict(workers.run(_train, parts, trainings, f"Training {len(trainings)} networks"))

    rows = history.fields.rows(split.held_out)
    forecasts: dict[str, list[np.ndarray]] = {name: [] for name in paper.MODELS}
    forecasts[paper.UNIFORM].append(baseline_probability("uniform", history, board)[rows])
    forecasts[paper.PUBLIC].append(board.market[rows])
    curves = []
    for index in range(len(trainings)):
        probabilities, losses = results[index]
        for name, probability in probabilities.items():
            forecasts[name].append(probability)
            if name in paper.DH_V1:
                curves.append(pd.DataFrame(losses).assign(model=name, epoch=lambda frame: frame.index + 1))

    scores = {name: _score(history, split.held_out, runs) for name, runs in forecasts.items()}
    fields = history.fields.select(split.held_out)
    agrees = np.array(
        [fields.argmax(run) == fields.argmax(board.market[rows]) for run in forecasts[paper.SOFT]]
    )
    claims = paper.claims(scores)
    dev = int(split.in_dev.sum())
    return GaYau(
        source=Source.of(history, split.held_out, end=history.days[split.held_out[-1]].item()),
        seed=seed,
        seeds=seeds,
        races={"train": len(split.train), "dev": dev, "test": len(split.held_out) - dev},
        verdict=f"{split.caveat} {paper.verdict(scores, claims)}".strip(),
        claims=claims,
        table=_table(scores, split),
        curves=pd.concat(curves).groupby(["model", "epoch"], sort=False, as_index=False).mean(),
        agreement=over_seeds(agrees[:, ~split.in_dev]),
        published_agreement=paper.AGREEMENT,
    )


def _trainings(history: History, seed: int, seeds: int) -> list[_Training]:
    """List the networks to train, the slowest first, so that no core is left waiting at the end."""
    from gayau.model.recipes.dh_v2 import DhV2
    from gayau.model.recipes.tabular import DhV1, Logit, SingleHorse

    soft = DhV1(slots=max(DhV1.slots, int(history.fields.sizes.max())))
    repeated = {
        paper.LARGER: replace(soft, hidden=paper.LARGER_LAYERS),
        paper.SOFT: soft,
        paper.ONE_HOT: replace(soft, labels=(1, 0, 0)),
    }
    return [
        _Training({paper.DH_V2: DhV2(), paper.ODDS_FREE: DhV2(board=False)}, "runs", seed),
        *(
            _Training({name: model}, "table", seed + n)
            for name, model in repeated.items()
            for n in range(seeds)
        ),
        _Training({paper.SINGLE: SingleHorse()}, "table", seed),
        _Training({paper.LOGIT: Logit()}, "table", seed),
    ]


def _split_inputs(history: History, split: Split, trainings: list[_Training]) -> dict[str, _SplitInputs]:
    from gayau.model.walk import build_inputs

    parts = {}
    for features, models in {training.features: training.models for training in trainings}.items():
        inputs = build_inputs(next(iter(models.values())), history, history.board("final"))
        train, dev = inputs.take(split.train), inputs.take(split.held_out[split.in_dev])
        parts[features] = _SplitInputs(train, dev, inputs.take(split.held_out).without_outcomes())
    return parts


def _train(shared: dict[str, _SplitInputs], training: _Training) -> tuple[dict[str, np.ndarray], Curves]:
    parts, first = shared[training.features], next(iter(training.models.values()))
    dev = parts.dev if training.models.keys() & paper.DH_V1 else None
    checkpoint = first.fit(parts.train, training.seed, dev=dev)
    scores = first.scores(checkpoint, parts.held_out)
    # One split leaves no earlier out-of-sample scores to calibrate on.
    no_earlier_races = scores[:0], parts.train.take(np.arange(0))
    forecasts = {
        name: model.calibrate(*no_earlier_races)(scores, parts.held_out)["probability"]
        for name, model in training.models.items()
    }
    return forecasts, checkpoint["curves"]


def _score(history: History, races: np.ndarray, runs: list[np.ndarray]) -> Scores:
    padded = np.full((len(runs), len(history.starters)), np.nan)
    padded[:, history.fields.rows(races)] = runs
    frames = [metrics.score(history, probability, races) for probability in padded]
    return {measure: np.array([frame[measure] for frame in frames], np.float64) for measure in MEASURES}


def _table(scores: dict[str, Scores], split: Split) -> pd.DataFrame:
    rows = []
    for part, races in {"dev": split.in_dev, "test": ~split.in_dev}.items():
        for name, measured in scores.items():
            accuracy, top3 = paper.PUBLISHED[part].get(name, (np.nan, np.nan))
            row = {"part": part, "model": name, "published_accuracy": accuracy, "published_top3": top3}
            for measure, values in measured.items():
                mean = over_seeds(values[:, races])
                low, high = mean.interval
                row |= {measure: mean.value, f"{measure}_low": max(low, 0), f"{measure}_high": high}
            rows.append(row)
    return pd.DataFrame(rows)
