"""Running a sweep: many backtests, and what choosing among them as time went by would have made."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from gayau.backtest.result import Result
from gayau.backtest.statistics.breakdowns import breakdown_names
from gayau.backtest.statistics.money import Totals, cents, curve, profit_cents, totals
from gayau.backtest.statistics.verdict import Doubts, Verdict, check_late_money, reach_verdict
from gayau.backtest.tote import Tote
from gayau.data.source import Source
from gayau.research.backtests import Run, board_drift, count_closed_races
from gayau.research.runs.tracking import PendingRun
from gayau.research.spec import Choices, RunSpec
from gayau.research.strategies import AnyStrategy, settings_of
from gayau.research.sweeps import walk_forward
from gayau.research.sweeps.grid import GivenGrid, Grid, expand_grid
from gayau.research.sweeps.walk_forward import NO_CHOICE, CellResult, Trials
from gayau.support.cache import digest
from gayau.support.errors import GayauError
from gayau.support.jobs import Workers
from gayau.support.messages import plural

_UNREPEATABLE = (
    "The same cell gave two results. Either the strategy is unseeded, or it keeps one run's results for "
    "the next in a global variable, and so knows the future. Keep its memory in its own attributes."
)


@dataclass(frozen=True, kw_only=True)
class SweepRun(Run):
    """What the cells of a sweep have in common."""

    fixed: dict[str, Any]
    """The model, pool and settings that the grid did not vary."""


@dataclass(frozen=True, eq=False)
class BestCell:
    """The cell with the most profit, which nobody could have known to choose."""

    cell: int
    totals: Totals
    verdict: Verdict
    """Its interval is widened for the number of cells."""
    curve: pd.DataFrame = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sweep(Result):
    """The result of a sweep. Its ledger, summary and verdict are those of the walk forward."""

    source: Source
    run: SweepRun
    grid: dict[str, list[Any]]
    tries: list[dict[str, Any]]
    """Each cell's values."""
    cells: pd.DataFrame
    """Each cell's values and its result over the whole period."""
    step: str
    """How often the choice was made: each season or, in a short period, each month or race day."""
    walk: pd.DataFrame
    """For each step, the `cell` that led before it, or -1 for none, and what following it made."""
    best: BestCell | None = None

    @property
    def subject(self) -> str:
        races = f"{self.source.races:,} {self.source.label}"
        return f"Sweep of {self.run.strategy} over {len(self.tries):,} cells on {races}. Walking forward"

    @property
    def next_settings(self) -> dict[str, Any] | None:
        """The values of the cell that leads now, which the walk would follow next."""
        return self.tries[self.best.cell] if self.best else None

    def steps(self) -> list[dict[str, Any]]:
        """Return the rows of `walk`, each with the `settings` of its cell."""
        settings = dict(enumerate(self.tries))
        return [row | {"settings": settings.get(row["cell"])} for row in self.walk.to_dict("records")]

    def figures(self) -> dict[str, Any]:
        best = None
        if self.best:
            figures = asdict(self.best.totals) | self.best.verdict.figures()
            best = {"cell": self.best.cell, "settings": self.next_settings, **figures}
        return super().figures() | {
            "run": asdict(self.run),
            "tries": len(self.tries),
            "grid": self.grid,
            "step": self.step,
            "walk": self.steps(),
            "best": best,
            "next_settings": self.next_settings,
            "cells": self.cells.to_dict("records"),
        }


def run_sweep(
    strategy: AnyStrategy,
    given_grid: GivenGrid,
    choices: Choices,
    late_money: float,
    by: str | Iterable[str] | None,
    workers: Workers,
) -> Sweep:
    """Backtest every cell of the grid, walk forward through them, judge the walk and log the run."""
    spec = RunSpec.of(strategy, **choices)
    grid = expand_grid(given_grid, spec)
    check_late_money(late_money)
    stored = spec.open()
    history = stored.history
    breakdowns = breakdown_names(by, history)

    by_model = {cell.spec.model: cell.spec for cell in grid.cells}
    checked = spec.checked_forecasts([each.pipeline(stored, workers) for each in by_model.values()])
    tote_of_model = dict(zip(by_model, map(spec.tote, checked.forecasts), strict=True))
    totes = [tote_of_model[cell.spec.model] for cell in grid.cells]
    covered = [spec.races(each) for each in checked.forecasts]
    races = reduce(np.intersect1d, covered)
    if not races.size:
        raise GayauError("The grid's models forecast no race in common. Sweep them one at a time.", "no_data")
    unit, step, step_names = walk_forward.steps(history.days[races], history.rules)
    trials = Trials(grid.cells, totes, races, step)

    if workers.scheduler:
        for each in checked.forecasts:
            each.history.preload(each.board)
    results = trials.run_all(workers)
    cells = _cells_table(grid, results)
    profit, bets = np.array([each.profit for each in results]), np.array([each.bets for each in results])
    followed = walk_forward.choices(profit, bets)
    walked, closed = walk_forward.follow(trials, followed)
    if walked.ruined:
        followed[step[races.searchsorted(walked.races[-1])] + 1 :] = NO_CHOICE

    leader = int(walk_forward.leaders(profit, bets)[-1])
    rerun = None if leader == NO_CHOICE else trials.replay(leader, races)
    suspicions = list(checked.suspicions)
    if rerun and totals(rerun.ledger).profit != results[leader].figures["profit"]:
        suspicions.append(_UNREPEATABLE)

    source = spec.source(history, races)
    arguments = {"strategy": strategy, "grid": grid.axes, **choices, "by": by, "late_money": late_money}
    pending = PendingRun.of(stored, arguments, source, checked.odds, walked.ledger, _variants(trials), cells)
    doubts = Doubts(
        late_money=late_money,
        variants=pending.count_variants(),
        suspicions=suspicions,
        replayed=(history, races),
    )
    run = Run.of(spec, checked, totes[0], races, walked.bankroll)
    result = Sweep.of(
        closed,
        history,
        walked.races,
        doubts,
        by=breakdowns,
        closed_races=count_closed_races(totes[0], closed["pool"].unique(), walked.races),
        warnings=[*_warnings(grid, cells, max(map(len, covered)) - len(races)), *checked.hindsight],
        bankroll=walked.bankroll,
        drift=board_drift(totes[0].forecasts, walked.ledger, closed),
        source=source,
        ledger=walked.ledger,
        ruin=history.days[walked.races[-1]].item() if walked.ruined else None,
        no_bets=_why_no_bets(unit, bets) if walked.ledger.empty else None,
        run=SweepRun(**vars(run), fixed=_fixed(grid, totes[0])),
        grid=grid.axes,
        tries=[cell.values for cell in grid.cells],
        cells=cells,
        step=unit,
        walk=_walk_table(trials, step_names, followed, walked.ledger),
    )
    if rerun:
        doubts = Doubts(
            late_money=late_money, best_of=len(cells), suspicions=result.summary.verdict.suspicions
        )
        verdict = reach_verdict(rerun.ledger, len(rerun.races), doubts)
        result = replace(result, best=BestCell(leader, totals(rerun.ledger), verdict, curve(rerun.ledger)))
    return replace(result, run_id=pending.save(result, races))


def _variants(trials: Trials) -> list[str]:
    """Return the digests that identify the walk forward and then each cell in the run log."""
    pairs = zip(trials.cells, trials.totes, strict=True)
    cells = [cell.spec.variant_digest(tote.forecasts) for cell, tote in pairs]
    return [digest("walk", *sorted(set(cells)))[:16], *cells]


def _fixed(grid: Grid, tote: Tote) -> dict[str, Any]:
    strategy = grid.cells[0].spec.staked_strategy()
    values = {"model": tote.forecasts.name, "pool": "+".join(strategy.pools), **settings_of(strategy)}
    if strategy.rebate:
        values["rebate"] = True
    return {key: value for key, value in values.items() if key not in grid.axes}


def _cells_table(grid: Grid, results: list[CellResult]) -> pd.DataFrame:
    figures = pd.DataFrame([each.figures for each in results])
    values = pd.DataFrame([cell.values for cell in grid.cells])
    values = values.rename(columns={name: f"setting_{name}" for name in figures.columns})
    return pd.concat([values, figures], axis=1)


def _walk_table(trials: Trials, names: list[str], followed: np.ndarray, ledger: pd.DataFrame) -> pd.DataFrame:
    steps = trials.by_step(ledger)
    walk = pd.DataFrame({"step": names, "cell": followed})
    walk["bets"] = np.bincount(steps.labels, minlength=len(names))
    walk["staked"] = steps.sum(cents(ledger, "stake")) / 100
    walk["profit"] = steps.sum(profit_cents(ledger)) / 100
    return walk.assign(roi=walk["profit"] / walk["staked"])


def _why_no_bets(unit: str, bets: np.ndarray) -> str:
    if not bets.any():
        return "No cell made a bet. Run one of them with 'gayau backtest' to see why."
    if not bets[:, :-1].any():
        return f"No cell bet before the last {unit}, so there was nothing to choose from in time."
    return f"The cell that led before each {unit} found no bet in it."


def _warnings(grid: Grid, cells: pd.DataFrame, uncovered: int) -> Iterator[str]:
    if grid.refusals:
        yield f"The strategy refused {len(grid.refusals):,} of the cells. The first: {grid.refusals[0]}"
    if uncovered:
        yield f"Only races that every model forecasts are used, which leaves out {uncovered:,}."
    if closed := cells["closed"].max():
        yield f"Some cells could not bet in up to {plural(closed, 'race')} with no dividends for their pool."
