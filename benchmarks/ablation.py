"""What each part of `ensemble` earns on the stored races, as Markdown tables.

    python benchmarks/ablation.py parts       # refit without each group of features and each part
    python benchmarks/ablation.py finalists   # the model, `form` and a plain recipe, on both periods
    python benchmarks/ablation.py short       # histories of two seasons, whole and without some parts

`parts` stops at 2019/20, so that the later seasons play no part in choosing.
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from torch import Tensor

from gayau.api.races import open_races
from gayau.data.history import History
from gayau.data.rules import load_rules
from gayau.data.tables import RACE_KEY, Tables
from gayau.model import market, metrics
from gayau.model.base import Model
from gayau.model.folds import folds
from gayau.model.inputs import Inputs
from gayau.model.metrics import Mean
from gayau.model.recipes.ensemble import Ensemble
from gayau.model.recipes.form import Form
from gayau.model.training.batches import Batch
from gayau.model.training.corrections import log_of
from gayau.model.training.losses import placing_loss
from gayau.model.walk import Course, assemble, unpack, walk
from gayau.support.jobs import Workers

CHOOSING = range(2012, 2020)
PERIODS = (range(2016, 2020), range(2020, 2024), range(2016, 2024))
WARM_UP = 4
"""Seasons forecast before those scored, to calibrate on."""
UNUSED = (0, 1e-6)
"""The prior that keeps a score out of the blend."""


@dataclass(frozen=True)
class Without(Ensemble):
    groups: tuple[str, ...] = ()

    def features(self, history: History, own: pd.DataFrame) -> Inputs:
        inputs = super().features(history, own)
        kept = ~np.isin(inputs.names["groups"], self.groups)
        names = {key: np.array(values)[kept].tolist() for key, values in inputs.names.items()}
        return replace(inputs.adding({"features": inputs.runner["features"][:, kept]}), names=names)


@dataclass(frozen=True)
class NetworksOnly(Ensemble):
    prior = ((1.04, 0.05), UNUSED, (0.5, 0.2), (0.9, 0.2), UNUSED, UNUSED)


@dataclass(frozen=True)
class LinearOnly(Ensemble):
    members: int = 1
    epochs: int = 1
    prior = ((1.04, 0.05), UNUSED, UNUSED, UNUSED, (0.8, 0.2), (0.8, 0.2))


@dataclass(frozen=True)
class Recipe(Without):
    """Two small networks that correct the market for the winner, and for second and third at half weight."""

    members: int = 2
    epochs: int = 8
    groups: tuple[str, ...] = ("ratings", "luck in running")
    prior = ((1.07, 0.05), UNUSED, (0.75, 0.2), (0, 0.2), UNUSED, UNUSED)

    def loss(self, output: Tensor, batch: Batch) -> Tensor:
        (win, place), logs = output.unbind(1), log_of(batch["market"])
        minor = placing_loss(0.87 * logs + place, batch, 2) + placing_loss(0.75 * logs + place, batch, 3)
        return placing_loss(logs + win, batch, 1) + minor / 2


def seasons_of(history: History, seasons: range, bare: bool = False) -> History:
    """These seasons alone; if `bare`, with only the date, race, horse, odds and placing."""
    days = history.races["date"][history.races["season"].isin(seasons)]
    frames = {name: frame[frame["date"].between(days.min(), days.max())] for name, frame in history.tables()}
    if bare:
        least = [*RACE_KEY, "number", "horse_id", "win_odds", "status", "position"]
        frames |= {"races": frames["races"][RACE_KEY], "runners": frames["runners"][least]}
    return History.of(Tables.of(**frames))


def scored(model: Model, history: History, first: int) -> pd.DataFrame:
    """Each race's season, scores and gains from the season `first` on, on final odds."""
    board, season = history.board("final"), history.races["season"].to_numpy()
    due = folds(history, history.sound, history.days[np.argmax(season >= first - WARM_UP)].item())
    course = Course(model, assemble(model, history, board), seed=0)
    forecast = walk(course, due, [unpack(course.train(fold.train)) for fold in due]).forecast
    races = np.flatnonzero(history.sound & (season >= first) & (history.fields.sum(forecast) > 0))
    scores, public, recalibrated = (
        metrics.score(history, chance, races)
        for chance in (forecast, board.market, market.recalibrated(history, board, races))
    )
    return scores.assign(
        season=season[races],
        gain=public["log_loss"] - scores["log_loss"],
        lead=recalibrated["log_loss"] - scores["log_loss"],
    )


@dataclass(frozen=True)
class Trial:
    model: Model
    history: range
    first: int
    bare: bool = False


def run_trial(history: History, trial: Trial) -> pd.DataFrame:
    return scored(trial.model, seasons_of(history, trial.history, trial.bare), trial.first)


def run(trials: dict[str, Trial]) -> dict[str, pd.DataFrame]:
    done = dict(Workers().run(run_trial, open_races().history, list(trials.values()), "Fitting"))
    return {name: done[index] for index, name in enumerate(trials)}


def nats(values: pd.Series) -> str:
    mean = Mean.of(values)
    return f"{mean.value:+.4f} ± {mean.error:.4f}"


def span(seasons: range) -> str:
    return " to ".join(map(load_rules().season_name, (seasons[0], seasons[-1])))


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for cells in (header, ["---"] + ["--:"] * (len(header) - 1), *rows):
        print(f"| {' | '.join(cells)} |")
    print()


def parts() -> None:
    whole = Trial(Ensemble(), range(CHOOSING.stop), CHOOSING.start)
    history = seasons_of(open_races().history, CHOOSING[:1])
    groups = dict.fromkeys(assemble(whole.model, history, history.board("final")).names["groups"])
    models = {
        "nothing": whole.model,
        **{group: Without(groups=(group,)) for group in groups},
        "the linear member": NetworksOnly(),
        "the networks": LinearOnly(),
        "seven of the eight networks": Ensemble(members=1),
        "the fading of old races": Ensemble(half_life=1000),
    }
    trials = {name: replace(whole, model=model) for name, model in models.items()}
    results = run(trials | {"all but five columns": replace(whole, bare=True)})
    gains = {name: result["gain"] for name, result in results.items()}
    rows = [(name, f"{gain.mean():+.4f}", nats(gains["nothing"] - gain)) for name, gain in gains.items()]
    table(("without", f"gain, {span(CHOOSING)}", "lost"), rows)


def finalists() -> None:
    whole = Trial(Ensemble(), range(PERIODS[-1].stop), PERIODS[-1].start)
    models = {"ensemble": whole.model, "form": Form(), "recipe": Recipe()}
    results = run({name: replace(whole, model=model) for name, model in models.items()})
    ensemble, form, recipe = results.values()
    columns = []
    for period in PERIODS:
        within = ensemble["season"].isin(period)
        gains = ensemble["gain"], recipe["gain"], ensemble["gain"] - recipe["gain"], form["gain"]
        hits = (f"{model['accuracy'][within].mean():.1%}" for model in (ensemble, form))
        columns.append([f"{within.sum():,}", *(nats(gain[within]) for gain in gains), *hits])
    names = ["races", "ensemble", "recipe", "ensemble over recipe", "form", "ensemble's winners", "form's"]
    table(("", *map(span, PERIODS)), list(zip(names, *columns, strict=True)))


def short() -> None:
    pairs = [range(first, first + 2) for first in range(2004, 2024, 2)]
    slight = ("ratings", "past odds", "gear", "weight and class")
    cases = {
        "nothing": (Ensemble(), False),
        "the linear member": (NetworksOnly(), False),
        "; ".join(slight): (Without(groups=slight), False),
        "all but five columns": (Ensemble(), True),
    }
    leads = {}
    for name, (model, bare) in cases.items():
        results = run({span(pair): Trial(model, pair, pair.start, bare) for pair in pairs})
        leads[name] = pd.concat(results)["lead"]
    rows = []
    for name, lead in leads.items():
        means = lead.groupby(level=0).mean()
        ahead, worst = f"{(means > 0).sum()} of {len(means)}", lead[means.idxmin()]
        rows.append((name, nats(lead), nats(leads["nothing"] - lead), ahead, nats(worst)))
    table(("without", "over the recalibrated market", "lost", "histories ahead", "the worst"), rows)


if __name__ == "__main__":
    commands = {command.__name__: command for command in (parts, finalists, short)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", choices=commands)
    commands[parser.parse_args().table]()
