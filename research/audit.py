"""The audit of features, forecasts and bets for look-ahead."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.backtest.engine import replay
from gayau.backtest.statistics.verdict import reach_verdict, too_good_to_be_true
from gayau.backtest.tote import Tote
from gayau.data.checks.scramble import scramble
from gayau.data.forecasts import Forecasts
from gayau.data.history import History
from gayau.data.source import Source
from gayau.model.features.own import own_features
from gayau.model.inputs import Inputs
from gayau.research import look_ahead
from gayau.research.look_ahead import Changes, changed_columns
from gayau.research.pipeline import Pipeline
from gayau.research.plausibility import suspect_features
from gayau.research.spec import RunSpec
from gayau.research.strategies import load_strategy, strategy_name
from gayau.support.errors import GayauError
from gayau.support.jobs import Workers
from gayau.support.notebook import Displayed

_MOST_CUTS = 100
"""A guard against a typo, since each cut recomputes every feature and forecast."""
_BET = ["race", "pool", "legs", "combination", "stake"]
_UNSEEDED = "The bets differ from run to run, so they cannot be audited. Seed the strategy."
_NO_BETS = (
    "No bet was taken, so none was tested. Give the options and settings with which the strategy bets; "
    "'gayau backtest' says why it makes none."
)


@dataclass(frozen=True)
class AuditCheck:
    subject: str
    finding: str | None
    """A description of what is wrong, or None."""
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


def run_audit(spec: RunSpec, columns: Sequence[str], file: str | None, cuts: int, workers: Workers) -> Audit:
    """Audit the run or, if there are any, only the user's `columns` and `file` of features."""
    if not 1 <= cuts <= _MOST_CUTS:
        raise GayauError(f"--cuts must be from 1 to {_MOST_CUTS}, not {cuts}.")
    pipeline = spec.pipeline(spec.open(), workers)
    history, features_only = pipeline.history, bool(columns or file)
    if not features_only and (fit := pipeline.source.fit):
        columns, file = fit.settings.columns, fit.settings.features
    checks = [_check_user_features(history, columns, file, cuts)] if columns or file else []
    if features_only or any(check.finding for check in checks):
        return Audit(Source.of(history, np.flatnonzero(history.sound)), [], checks)

    checked = spec.checked_forecasts([pipeline])
    pipeline, forecasts = checked.pipelines[0], checked.forecasts[0]
    races = spec.races(forecasts)
    run = _AuditedRun(forecasts, pipeline, spec, races)
    baseline = run.observe(history, int(races[-1]))
    if (
        baseline.later_legs
        and file
        and (leak := look_ahead.find_feature_leak(history, file, cuts, whole_day=True))
    ):
        checks.append(AuditCheck("your own features, in later legs", leak))
    # A strategy that peeks at its own race shows it only in a race that it bets on.
    candidates = baseline.bets["race"].unique() if len(baseline.bets) else races
    points = look_ahead.cut_points(history, forecasts.board, candidates, cuts)
    changes = dict(workers.run(_try_cut, (run, baseline), points, "Auditing"))

    def finding(part: str) -> str | None:
        return look_ahead.describe_changes(history, {points[at]: each[part] for at, each in changes.items()})

    if fit := pipeline.source.fit:
        checks.append(AuditCheck(f"features ({fit.name})", finding("features")))
    faults = [finding("forecasts"), *checked.warnings]
    checks.append(AuditCheck(f"forecasts ({forecasts.name})", " ".join(filter(None, faults)) or None))
    name = f"bets ({strategy_name(spec.strategy)}: {len(baseline.bets):,})"
    if finding("reruns"):
        checks.append(AuditCheck(name, _UNSEEDED, tested=False))
    elif baseline.bets.empty and not finding("bets"):
        checks.append(AuditCheck(name, _NO_BETS, tested=False))
    else:
        too_good = too_good_to_be_true(reach_verdict(baseline.bets, len(races)).roi_low)
        checks.append(AuditCheck(name, finding("bets") or too_good))
    return Audit(spec.source(history, races), [history.race_name(cut) for cut in points], checks)


def _check_user_features(history: History, columns: Sequence[str], file: str | None, cuts: int) -> AuditCheck:
    leak = look_ahead.find_feature_leak(history, file, cuts)
    suspects = suspect_features(history, own_features(history, columns, file))
    return AuditCheck("your own features", leak or " ".join(suspects.values()) or None)


@dataclass(frozen=True, eq=False)
class _Observation:
    features: dict[str, np.ndarray]
    forecasts: dict[str, np.ndarray]
    bets: pd.DataFrame
    later_legs: dict[str, np.ndarray]
    """The forecasts of races as an earlier race's bets see them, if the strategy looks at any."""


@dataclass(frozen=True, eq=False)
class _AuditedRun:
    """A run that can be repeated on a scrambled history."""

    forecasts: Forecasts
    pipeline: Pipeline
    spec: RunSpec
    races: np.ndarray

    def observe(self, history: History, cut: int) -> _Observation:
        """Recompute the features, forecasts and bets up to and including the cut."""
        pipeline = self.pipeline.for_audit(history, cut)
        made, fit = pipeline.forecasts(), pipeline.source.fit
        walk = pipeline.fits.load(fit).walk if fit else None
        forecasts = {"The probabilities": made.probability, "The line": made.line, "The shares": made.share}
        tote = self.spec.tote(made)
        bets = self.bets(tote, cut)
        ahead = made.card_only() if made.card_only and tote.has_looked_ahead else None
        return _Observation(
            _input_columns(walk.inputs) if walk else {},
            {name: values for name, values in forecasts.items() if values is not None},
            bets,
            {"A later leg's probabilities": ahead.probability, "A later leg's line": ahead.line}
            if ahead
            else {},
        )

    def bets(self, tote: Tote, cut: int) -> pd.DataFrame:
        # The strategy is loaded again, so that it rereads whatever it reads on loading.
        spec, strategy = self.spec, load_strategy(self.spec.given, self.spec.settings)
        return replay(tote, strategy, self.races[self.races <= cut], spec.staking).ledger


def _try_cut(shared: tuple[_AuditedRun, _Observation], cut: int) -> dict[str, Changes]:
    run, before = shared
    history = run.forecasts.history
    # A bet over several races sees the cards of the day's later races, and nothing else of them.
    last_card = look_ahead.last_of_day(history, cut) if before.later_legs else cut
    with look_ahead.temporary_store(
        scramble(history, run.forecasts.board, cut, last_card=last_card)
    ) as scrambled:
        after = run.observe(scrambled, cut)
    bets = repeated = before.bets
    if _changed_bets(bets, after.bets, cut):
        # A set of names has another order in each process, so the unscrambled bets are redone in this one.
        bets, repeated = (run.bets(run.spec.tote(run.forecasts), cut) for _ in range(2))
    return {
        "features": changed_columns(before.features, after.features, history.fields.race, cut),
        "forecasts": changed_columns(before.forecasts, after.forecasts, history.fields.race, cut)
        | changed_columns(
            before.later_legs, after.later_legs or before.later_legs, history.fields.race, last_card
        ),
        "bets": _changed_bets(bets, after.bets, cut),
        "reruns": _changed_bets(bets, repeated, cut),
    }


def _input_columns(inputs: Inputs) -> dict[str, np.ndarray]:
    """Return every input with a row for each starter, column by column where the columns have names."""
    of_races = {key: values[inputs.fields.race] for key, values in inputs.race.items()}
    columns: dict[str, np.ndarray] = {}
    for key, values in (inputs.runner | of_races).items():
        if key in inputs.names:
            columns |= {f"'{name}'": values[..., index] for index, name in enumerate(inputs.names[key])}
        else:
            columns[f"'{key}'"] = values
    return columns


def _changed_bets(before: pd.DataFrame, after: pd.DataFrame, cut: int) -> Changes:
    """Return the first bet up to the cut that is in only one of the ledgers."""
    both = pd.concat([bets.loc[bets["race"] <= cut, _BET] for bets in (before, after)])
    changed = both.drop_duplicates(keep=False)
    if changed.empty:
        return {}
    bet = changed.iloc[changed["race"].argmin()]
    return {f"The {bet['pool']} bet on {bet['combination']}": int(bet["race"])}
