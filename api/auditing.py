"""`audit`: look for look-ahead in features, forecasts and bets."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from gayau.backtest.engine import replay
from gayau.backtest.statistics import judge
from gayau.data.checks.scramble import scramble
from gayau.data.forecasts import Forecasts
from gayau.data.history import History
from gayau.data.source import Source
from gayau.model.inputs import Inputs
from gayau.research import look_ahead
from gayau.research.fits.forecasts import Pipeline
from gayau.research.fits.names import FitSettings
from gayau.research.look_ahead import Moved
from gayau.research.plausibility import suspect_bets, suspect_features
from gayau.research.spec import Choices, RunSpec
from gayau.research.strategies import AnyStrategy, strategy_name
from gayau.support.errors import GayauError
from gayau.support.jobs import Workers
from gayau.support.notebook import Displayed

_MOST_CUTS = 100
_BET = ["race", "pool", "combination", "stake"]
_UNSEEDED = "The bets differ from run to run, so they cannot be audited. Seed the strategy."
_NO_BETS = (
    "No bet was taken, so none was tested. Give the options and settings with which the strategy bets; "
    "'gayau backtest' says why it makes none."
)


@dataclass(frozen=True)
class AuditCheck:
    subject: str
    finding: str | None
    """What is wrong, or None."""
    tested: bool = True


@dataclass(frozen=True)
class Audit(Displayed):
    source: Source
    cuts: list[str]
    """The races from which on the future was scrambled."""
    checks: list[AuditCheck]

    @property
    def clean(self) -> bool:
        return not any(check.finding for check in self.checks)


def audit(
    strategy: AnyStrategy = "ev",
    *,
    columns: Sequence[str] = (),
    features: str | Path | None = None,
    cuts: int = 4,
    jobs: int | None = None,
    **choices: Unpack[Choices],
) -> Audit:
    """Audit a model or your own forecasts, and a strategy's bets on them.

    With `columns` or `features`, audit those features of your own instead, which needs no fit.
    """
    if not 1 <= cuts <= _MOST_CUTS:
        raise GayauError(f"--cuts must be from 1 to {_MOST_CUTS}, not {cuts}.")
    spec = RunSpec.of(strategy, **choices)
    stored, workers = spec.open(), Workers(jobs)
    history, pipeline = stored.history, spec.pipeline(stored, workers)

    asked = FitSettings(columns=list(columns), features=str(features) if features else None)
    checks = _own_features(history, asked if columns or features else pipeline.settings, cuts)
    if columns or features or any(check.finding for check in checks):
        return Audit(Source.of(history, np.flatnonzero(history.sound)), [], checks)

    checked = spec.checked([pipeline])
    pipeline, loaded = checked.pipelines[0], checked.forecasts[0]
    races = spec.races(loaded)
    subject = _Subject(loaded, pipeline, spec, races)
    seen = subject.observe(history, int(races[-1]))
    # A strategy that peeks at its own race shows it only in a race that it bets on.
    telling = seen.bets["race"].unique() if len(seen.bets) else races
    points = look_ahead.cut_points(history, loaded.board, telling, cuts)
    moves = {points[at]: found for at, found in workers.run(_try_cut, (subject, seen), points, "Auditing")}

    def finding(part: str) -> str | None:
        return look_ahead.finding(history, {cut: found[part] for cut, found in moves.items()})

    if pipeline.fitted:
        checks.append(AuditCheck(f"features ({pipeline.name})", finding("features")))
    forecasts = [finding("forecasts"), *checked.warnings]
    checks.append(AuditCheck(f"forecasts ({loaded.name})", " ".join(filter(None, forecasts)) or None))
    name = f"bets ({strategy_name(spec.strategy)}: {len(seen.bets):,})"
    if finding("reruns"):
        checks.append(AuditCheck(name, _UNSEEDED, tested=False))
    elif seen.bets.empty and not finding("bets"):
        checks.append(AuditCheck(name, _NO_BETS, tested=False))
    else:
        too_good = " ".join(suspect_bets(judge(seen.bets, len(races))))
        checks.append(AuditCheck(name, finding("bets") or too_good or None))
    return Audit(spec.source(history, races), [history.race_name(cut) for cut in points], checks)


def _own_features(history: History, own: FitSettings, cuts: int) -> list[AuditCheck]:
    if not own.columns and not own.features:
        return []
    found = look_ahead.own_features_finding(history, own.features, cuts)
    found = found or " ".join(suspect_features(history, own.columns, own.features))
    return [AuditCheck("your own features", found or None)]


@dataclass(frozen=True, eq=False)
class _Seen:
    features: dict[str, np.ndarray]
    forecasts: dict[str, np.ndarray]
    bets: pd.DataFrame


@dataclass(frozen=True, eq=False)
class _Subject:
    """The way from a history to bets, to be run on any history."""

    loaded: Forecasts
    pipeline: Pipeline
    spec: RunSpec
    races: np.ndarray

    def observe(self, history: History, cut: int) -> _Seen:
        pipeline = self.pipeline.on(history, np.array([cut]), afresh=True)
        made, inputs = pipeline.forecasts(), pipeline.inputs()
        forecasts = {"The probabilities": made.probability, "The line": made.line, "The shares": made.share}
        return _Seen(
            _named(inputs) if inputs else {},
            {name: values for name, values in forecasts.items() if values is not None},
            self.bets(made, cut),
        )

    def bets(self, forecasts: Forecasts, cut: int) -> pd.DataFrame:
        spec = self.spec.reloaded()
        return replay(spec.tote(forecasts), spec.strategy, self.races[self.races <= cut], spec.staking).ledger


def _try_cut(shared: tuple[_Subject, _Seen], cut: int) -> dict[str, Moved]:
    subject, before = shared
    history, bets = subject.loaded.history, before.bets
    with look_ahead.as_the_store(scramble(history, subject.loaded.board, cut)) as scrambled:
        after = subject.observe(scrambled, cut)
    again = bets
    if _moved_bets(bets, after.bets, cut):
        # A set of names has another order in each process, so bets are blamed only on this one's evidence.
        bets, again = (subject.bets(subject.loaded, cut) for _ in range(2))
    return {
        "features": look_ahead.moved(before.features, after.features, history.fields.race, cut),
        "forecasts": look_ahead.moved(before.forecasts, after.forecasts, history.fields.race, cut),
        "bets": _moved_bets(bets, after.bets, cut),
        "reruns": _moved_bets(bets, again, cut),
    }


def _named(inputs: Inputs) -> dict[str, np.ndarray]:
    """Every input, one row a starter, column by column where the columns have names."""
    named: dict[str, np.ndarray] = {}
    for key, values in (
        inputs.runner | {key: each[inputs.fields.race] for key, each in inputs.race.items()}
    ).items():
        if key in inputs.names:
            named |= {f"'{name}'": values[..., index] for index, name in enumerate(inputs.names[key])}
        else:
            named[f"'{key}'"] = values
    return named


def _moved_bets(before: pd.DataFrame, after: pd.DataFrame, cut: int) -> Moved:
    changed = pd.concat([bets.loc[bets["race"] <= cut, _BET] for bets in (before, after)]).drop_duplicates(
        keep=False
    )
    if changed.empty:
        return {}
    bet = changed.loc[changed["race"] == changed["race"].min()].iloc[0]
    return {f"The {bet['pool']} bet on {bet['combination']}": int(bet["race"])}
