"""The result of betting, whether in a backtest, a sweep's walk forward or the journal."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any, Self

import numpy as np
import pandas as pd

from gayau.backtest.ledger import INDEX_COLUMNS
from gayau.backtest.statistics.breakdowns import breakdown, by_pool
from gayau.backtest.statistics.luck import luck_band
from gayau.backtest.statistics.price_moves import PriceMoves
from gayau.backtest.statistics.summary import Summary, summarise
from gayau.backtest.statistics.verdict import Doubts, Tried
from gayau.backtest.tickets.table import settled_tickets
from gayau.data.history import History
from gayau.data.source import Source
from gayau.support.messages import plural
from gayau.support.notebook import Displayed


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result(Displayed):
    """A ledger with its statistics and verdict. A subclass adds what is particular to its command."""

    source: Source | None
    """The races that it stands on; None for a journal with no settled bet."""
    history: History = field(repr=False)
    races: np.ndarray
    """The rows in `history.races` of the races that could be bet on."""
    ledger: pd.DataFrame
    closed: pd.DataFrame
    """The ledger with the `market`, `final_odds` and `worth` of the close of betting."""
    summary: Summary
    seasons: pd.DataFrame
    pools: pd.DataFrame
    breakdowns: dict[str, pd.DataFrame]
    warnings: tuple[str, ...]
    bankroll: float | None
    """The money at the start, if it was limited."""
    ruin: date | None = None
    """The day on which the bankroll ran out."""
    no_bets: str | None = None
    """Why there were no bets."""
    run_id: int | None = None
    """Its number in `runs`, if it was logged."""

    @classmethod
    def of(
        cls,
        closed: pd.DataFrame,
        history: History,
        races: np.ndarray,
        doubts: Doubts,
        *,
        by: Iterable[str],
        closed_races: Mapping[str, int],
        warnings: Iterable[str],
        bankroll: float | None = None,
        drift: PriceMoves | None = None,
        **fields: Any,
    ) -> Self:
        """Compute the statistics of a ledger `as_closed`. The other `fields` are stored as they are given.

        `closed_races` names the pools to report, with the number of races in which each took no bets.
        """
        summary = summarise(closed, history, races, doubts, bankroll, drift, ruined=bool(fields.get("ruin")))
        return cls(
            history=history,
            races=races,
            closed=closed,
            summary=summary,
            seasons=breakdown(closed, history, "season"),
            pools=by_pool(closed, closed_races),
            breakdowns={name: breakdown(closed, history, name) for name in by},
            warnings=(*summary.verdict.suspicions, *warnings),
            bankroll=bankroll,
            **fields,
        )

    def __repr__(self) -> str:
        totals = self.summary.totals
        headline = f"{self.subject}: {plural(totals.bets, 'bet')}, profit {totals.profit:+,.2f}."
        return f"{headline}\n{self.no_bets or self.summary.verdict.sentence}"

    @property
    def subject(self) -> str:
        """What was bet on, as the `repr` begins."""
        return "Result"

    @property
    def tried(self) -> Tried | None:
        """The result seen as one of all the variants that have been logged on its races."""
        return self.summary.verdict.tried

    @property
    def tickets(self) -> pd.DataFrame:
        """A row for each ticket, with the ledger's columns for the ticket as a whole."""
        return settled_tickets(self.ledger, "horses")

    def breakdown(self, by: str) -> pd.DataFrame:
        """Return the result for each value of `odds`, `pool` or a pre-race column."""
        return breakdown(self.closed, self.history, by)

    def luck_band(self) -> pd.DataFrame:
        """Return the range of the running profit that the same bets would make if the market were right."""
        return luck_band(self.closed)

    def export(self) -> pd.DataFrame:
        """Return the ledger without the columns that only index the store."""
        return self.ledger.drop(columns=INDEX_COLUMNS, errors="ignore")

    def figures(self) -> dict[str, Any]:
        """Return the result as plain values, which are what `--json` prints."""
        return {
            "run_id": self.run_id,
            "races": self.source.races if self.source else 0,
            **self.summary.figures(),
            "ruined_on": self.ruin,
            "no_bets": self.no_bets,
            "tried": self.tried and asdict(self.tried),
            "warnings": list(self.warnings),
            "source": self.source and asdict(self.source),
            "pools": self.pools.to_dict("records"),
            "seasons": self.seasons.to_dict("records"),
            "by": {by: table.to_dict("records") for by, table in self.breakdowns.items()},
        }
