"""What a sweep found: the walk forward through its cells, and the best of them in hindsight."""

from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any

import pandas as pd

from gayau.backtest import statistics
from gayau.data.boards import Odds
from gayau.data.source import Source
from gayau.research.runs.tries import Tried
from gayau.support.notebook import Displayed
from gayau.support.words import counted

_RUN = "strategy fixed seed bankroll odds at preoff_races card_races where flexi commission".split()  # noqa: SIM905


@dataclass(frozen=True, eq=False)
class Hindsight:
    """The cell with the most profit, which nobody could have known to choose."""

    cell: int
    totals: statistics.Totals
    verdict: statistics.Verdict
    """With its interval widened for the number of tries."""
    curve: pd.DataFrame = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Displayed):
    source: Source
    strategy: str
    fixed: dict[str, Any]
    """The model, pool and settings that the grid did not vary."""
    seed: int | None
    """Of the fits, where they share one."""
    bankroll: float | None
    odds: Odds
    at: str | None
    preoff_races: int
    card_races: int
    where: tuple[str, ...]
    flexi: bool
    commission: float
    grid: dict[str, list[Any]]
    tries: list[dict[str, Any]]
    """Each cell's values."""
    cells: pd.DataFrame
    """Each cell's values and its result over the whole period."""
    step: str
    """How often the choice was made: each season or, in a short period, each month or race day."""
    walk: pd.DataFrame
    """For each step, the `cell` that led before it and what following it made. -1 is none."""
    ledger: pd.DataFrame
    """The bets of the walk."""
    closed: pd.DataFrame
    """The same as the final odds saw them."""
    summary: statistics.Summary
    """Of that ledger. Its verdict is the sweep's."""
    breakdowns: dict[str, pd.DataFrame]
    ruin: date | None
    no_bets: str | None
    """Why the walk had none."""
    best: Hindsight | None
    warnings: tuple[str, ...]
    run_id: int | None = None
    """Its number in `runs`; None if the store cannot be written to."""
    tried: Tried | None = None

    def __repr__(self) -> str:
        totals = self.summary.totals
        return (
            f"Sweep of {self.strategy} over {len(self.tries):,} cells on {self.source.races:,} "
            f"{self.source.label}. Walking forward: {counted(totals.bets, 'bet')}, "
            f"profit {totals.profit:+,.2f}.\n" + (self.no_bets or self.summary.verdict.sentence)
        )

    @property
    def next_settings(self) -> dict[str, Any] | None:
        """What the walk would follow next: the cell that leads now."""
        return self.tries[self.best.cell] if self.best else None

    def figures(self) -> dict[str, Any]:
        """The result as plain values, for JSON. The figures at its top level are the walk's."""
        best, chosen = self.best, dict(enumerate(self.tries))
        return {
            "run_id": self.run_id,
            "races": self.source.races,
            "tries": len(self.tries),
            **self.summary.figures(),
            "ruined_on": self.ruin,
            "no_bets": self.no_bets,
            "tried": self.tried and asdict(self.tried),
            "warnings": list(self.warnings),
            "source": asdict(self.source),
            "run": {name: getattr(self, name) for name in _RUN},
            "grid": self.grid,
            "step": self.step,
            "walk": [row | {"settings": chosen.get(row["cell"])} for row in self.walk.to_dict("records")],
            "best": best
            and {
                "cell": best.cell,
                "settings": chosen[best.cell],
                **asdict(best.totals),
                **best.verdict.figures(),
            },
            "next_settings": self.next_settings,
            "cells": self.cells.to_dict("records"),
            "by": {by: table.to_dict("records") for by, table in self.breakdowns.items()},
        }
