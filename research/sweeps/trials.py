"""Replaying a sweep's cells: each over the whole period, and then one after another as they were chosen."""

import threading
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gayau.backtest.closing import as_closed
from gayau.backtest.engine import Replay, replay
from gayau.backtest.statistics import totals
from gayau.backtest.statistics.choosing import NO_CHOICE
from gayau.backtest.statistics.dependence import Parts
from gayau.backtest.statistics.evidence import Evidence
from gayau.backtest.statistics.money import profit_cents, run_starts
from gayau.backtest.tote import Tote
from gayau.research.sweeps.grid import Cell

# A Dask worker's threads share its totes, whose caches are not made for that.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True, eq=False)
class Trials:
    """All that a worker needs."""

    cells: list[Cell]
    totes: list[Tote]
    """One for each cell. Cells that share forecasts share a tote."""
    races: np.ndarray
    step: np.ndarray
    """For each of the races."""

    def replay(self, cell: int, races: np.ndarray, bankroll: float | None = None) -> Replay:
        chosen = self.cells[cell].spec
        staking = replace(chosen.staking, bankroll=bankroll or chosen.staking.bankroll)
        with _ONE_AT_A_TIME:
            return replay(self.totes[cell], chosen.strategy, races, staking)

    def by_step(self, ledger: pd.DataFrame) -> Parts:
        return Parts(self.step[self.races.searchsorted(ledger["race"].to_numpy())], self.step[-1] + 1)


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a worker sends back in place of a ledger."""

    figures: dict[str, Any]
    profit: np.ndarray
    """In cents, for each step."""
    bets: np.ndarray


def try_cell(trials: Trials, cell: int) -> Outcome:
    done = trials.replay(cell, trials.races)
    ledger, pools = done.ledger, trials.totes[cell].pools
    sums = asdict(totals(ledger))
    low, high = Evidence.of(ledger).interval()
    figures = {
        "races": len(done.races),
        "closed": int((~np.any([pools[pool].open[done.races] for pool in done.pools], axis=0)).sum()),
        "ruined": done.ruined,
        **{name: sums[name] for name in ("bets", "winners", "staked", "profit", "roi")},
        "roi_low": low.item(),
        "roi_high": high.item(),
        "max_drawdown": sums["max_drawdown"],
    }
    steps = trials.by_step(ledger)
    return Outcome(figures, steps.sum(profit_cents(ledger)), steps.sum(np.ones(len(ledger))))


def follow(trials: Trials, choices: np.ndarray) -> tuple[Replay, pd.DataFrame]:
    """One bettor, with one bankroll, who changes to each step's chosen cell.

    Returns the replay, and its ledger `as_closed`, in which each bet is valued by the model that chose it.
    """
    whole = trials.replay(0, trials.races[:0])
    ledgers, closed = [whole.ledger], [as_closed(trials.totes[0], whole.ledger)]
    replayed, bankroll, ruined, tickets = [whole.races], whole.bankroll, False, 0
    chosen = choices[trials.step]
    starts = run_starts(chosen)
    for cell, races in zip(chosen[starts].tolist(), np.split(trials.races, starts[1:]), strict=True):
        if cell == NO_CHOICE or ruined:
            continue
        done = trials.replay(cell, races, bankroll)
        ledger = done.ledger.assign(ticket=done.ledger["ticket"] + tickets)
        tickets += ledger["ticket"].nunique()
        ledgers.append(ledger)
        closed.append(as_closed(trials.totes[cell], ledger))
        replayed.append(done.races)
        bankroll, ruined = bankroll and bankroll + totals(ledger).profit, done.ruined
    walk = replace(whole, ledger=pd.concat(ledgers, ignore_index=True), races=np.concatenate(replayed))
    return replace(walk, ruined=ruined), pd.concat(closed, ignore_index=True)
