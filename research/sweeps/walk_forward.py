"""Replaying a sweep's cells: each over the whole period, and then one after another as they were chosen."""

import threading
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gayau.backtest.closing import as_closed
from gayau.backtest.engine import Replay, replay
from gayau.backtest.statistics.clusters import Grouping
from gayau.backtest.statistics.interval import EffectiveSample
from gayau.backtest.statistics.money import profit_cents, run_starts, totals
from gayau.backtest.tote import Tote
from gayau.data.rules import Rules
from gayau.research.sweeps.grid import Cell
from gayau.support.jobs import Workers

NO_CHOICE = -1
_LEAST_STEPS = 3
"""The first step is only watched, so with fewer the walk would make just one choice."""

# A Dask worker's threads share its totes, whose caches are not made for that.
_REPLAY_LOCK = threading.Lock()


@dataclass(frozen=True, eq=False)
class Trials:
    """A sweep's cells and races, which are all that a worker needs."""

    cells: list[Cell]
    totes: list[Tote]
    """Each cell's tote. Cells that share forecasts share a tote."""
    races: np.ndarray
    step: np.ndarray
    """Each race's step of the walk forward."""

    def replay(self, cell: int, races: np.ndarray, bankroll: float | None = None) -> Replay:
        chosen = self.cells[cell].spec
        staking = replace(chosen.staking, bankroll=bankroll or chosen.staking.bankroll)
        with _REPLAY_LOCK:
            return replay(self.totes[cell], chosen.strategy, races, staking)

    def run_all(self, workers: Workers) -> list["CellResult"]:
        """Replay every cell over the whole period."""
        cells = range(len(self.cells))
        results = dict(workers.run(_run_cell, self, cells, f"Backtesting {len(cells):,} cells"))
        return [results[cell] for cell in cells]

    def by_step(self, ledger: pd.DataFrame) -> Grouping:
        """Group a ledger's bets by their step."""
        return Grouping(self.step[self.races.searchsorted(ledger["race"].to_numpy())], self.step[-1] + 1)


@dataclass(frozen=True, eq=False)
class CellResult:
    """The summary of a cell that a worker sends back, which is far smaller than its ledger."""

    figures: dict[str, Any]
    profit: np.ndarray
    """The profit of each step, in cents."""
    bets: np.ndarray


def _run_cell(trials: Trials, cell: int) -> CellResult:
    replayed = trials.replay(cell, trials.races)
    ledger, tote = replayed.ledger, trials.totes[cell]
    sums = asdict(totals(ledger))
    low, high = EffectiveSample.of(ledger).interval()
    closed = np.all([tote.any_pool(pool).lacks_dividends[replayed.races] for pool in replayed.pools], axis=0)
    figures = {
        "races": len(replayed.races),
        "closed": int(closed.sum()),
        "ruined": replayed.ruined,
        **{name: sums[name] for name in ("bets", "winners", "staked", "profit", "roi")},
        "roi_low": low.item(),
        "roi_high": high.item(),
        "max_drawdown": sums["max_drawdown"],
    }
    by_step = trials.by_step(ledger)
    return CellResult(figures, by_step.sum(profit_cents(ledger)), by_step.sum(np.ones(len(ledger))))


def steps(days: np.ndarray, rules: Rules) -> tuple[str, np.ndarray, list[str]]:
    """Divide races into steps, and return the unit, each race's step and the steps' names.

    The unit is a season or, in a period with too few, a month or a race day.
    """
    seasons, step = np.unique(rules.season_of(days), return_inverse=True)
    if len(seasons) >= _LEAST_STEPS:
        return "season", step, [rules.season_name(season) for season in seasons.tolist()]
    months, step = np.unique(days.astype("datetime64[M]"), return_inverse=True)
    if len(months) >= _LEAST_STEPS:
        return "month", step, months.astype(str).tolist()
    dates, step = np.unique(days, return_inverse=True)
    return "race day", step, dates.astype(str).tolist()


def leaders(profit: np.ndarray, bets: np.ndarray) -> np.ndarray:
    """Return the cell with the most profit by the end of each step, of those that have bet.

    Both arguments have a row for each cell and a column for each step.
    """
    started = bets.cumsum(axis=1) > 0
    best = np.where(started, profit.cumsum(axis=1), -np.inf).argmax(axis=0)
    return np.where(started.any(axis=0), best, NO_CHOICE)


def choices(profit: np.ndarray, bets: np.ndarray) -> np.ndarray:
    """Return the cell to follow in each step: the leader at the end of the step before."""
    return np.append(NO_CHOICE, leaders(profit, bets)[:-1])


def follow(trials: Trials, choices: np.ndarray) -> tuple[Replay, pd.DataFrame]:
    """Replay one bettor, with one bankroll, who changes to each step's chosen cell.

    Returns the replay, and its ledger `as_closed`, in which each bet is valued by the model that chose it.
    """
    empty = trials.replay(0, trials.races[:0])
    ledgers, closed = [empty.ledger], [as_closed(trials.totes[0], empty.ledger)]
    covered, bankroll, ruined, tickets = [empty.races], empty.bankroll, False, 0
    chosen = choices[trials.step]
    starts = run_starts(chosen)
    for cell, races in zip(chosen[starts].tolist(), np.split(trials.races, starts[1:]), strict=True):
        if cell == NO_CHOICE or ruined:
            continue
        replayed = trials.replay(cell, races, bankroll)
        ledger = replayed.ledger.assign(ticket=replayed.ledger["ticket"] + tickets)
        tickets += ledger["ticket"].nunique()
        ledgers.append(ledger)
        closed.append(as_closed(trials.totes[cell], ledger))
        covered.append(replayed.races)
        bankroll, ruined = bankroll and bankroll + totals(ledger).profit, replayed.ruined
    walk = replace(empty, ledger=pd.concat(ledgers, ignore_index=True), races=np.concatenate(covered))
    return replace(walk, ruined=ruined), pd.concat(closed, ignore_index=True)
