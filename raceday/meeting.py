"""A card with one set of runners, and all about it that stays the same as the odds change."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gayau.backtest.engine import advise, hear
from gayau.backtest.strategy import Strategy
from gayau.backtest.tote import Tote
from gayau.data.boards import Board
from gayau.data.history import History
from gayau.data.locating import find_races
from gayau.data.tables import Tables, by_race, with_columns
from gayau.raceday import card_checks, card_tables
from gayau.raceday.appending import past_of
from gayau.research.fits.forecasts import Pipeline
from gayau.research.races import Stored
from gayau.research.spec import RunSpec
from gayau.support.digests import digest


@dataclass(eq=False)
class Meeting:
    """Slow to give its first tote, and quick to give one for each new set of boards."""

    stored: Stored
    spec: RunSpec
    card: Tables
    """Without odds."""
    first: int
    """The row in the card of the first race to advise on."""
    _tote: Tote | None = None
    _strategy: Strategy | None = None

    @classmethod
    def again(
        cls, last: "Meeting | None", stored: Stored, spec: RunSpec, card: Tables, first: int
    ) -> "Meeting":
        """The last meeting, unless the store, the card or its first race has changed since."""
        same_card = last and last.card.races.equals(card.races) and last.card.runners.equals(card.runners)
        if last and same_card and last.stored is stored and last.first == first:
            return last
        return cls(stored, spec, card, first)

    @cached_property
    def history(self) -> History:
        """The past, and then the card."""
        return self._past.followed_by(self._coming)

    @cached_property
    def races(self) -> np.ndarray:
        """The row in the history of each of the card's races, from the first to be advised on."""
        start = self.history.days.searchsorted(self.card.races["date"].to_numpy()[0])
        return start + find_races(self.card.races, self.history.races[start:])

    @cached_property
    def pipeline(self) -> Pipeline:
        appended = np.arange(len(self._past.races), len(self.history.races))
        card = (frame.to_csv() for frame in (self.card.races, self.card.runners))
        key = digest(self.stored.generation, str(appended[[0, -1]]), *card)
        return self.spec.pipeline(self.stored).on(self.history, appended, key=key)

    @cached_property
    def selected(self) -> np.ndarray:
        return self.spec.race_filter.races(self.history)

    @cached_property
    def warnings(self) -> list[str]:
        """What is wrong with the forecasts or the history. Ask for a `tote` first."""
        assert self._tote
        stale = card_checks.history_warnings(self.stored.history, self.history, self.races[self.first :])
        return [*self.pipeline.suspicions(self._tote.forecasts), *stale]

    @cached_property
    def form(self) -> pd.Series:
        return card_tables.last_runs(self.history, self.races[self.first :])

    def tote(self, odds: pd.DataFrame, pool_sizes: pd.DataFrame | None = None) -> Tote:
        """The tote with these rows of the odds table, and of the pools' sizes, for the card's races."""
        given = {"odds": odds, "pool_sizes": self.card.pool_sizes if pool_sizes is None else pool_sizes}
        rows = (self._numbered(table, frame) for table, frame in given.items())
        history = self.history.with_last_boards(len(self._past.races), *rows)
        history, board = self._decided_on(history)
        forecasts = replace(self.pipeline.forecasts(board), history=history)
        learnt = None if self.spec.odds == "final" else self._tote
        self._tote = learnt.on(forecasts) if learnt else self.spec.tote(forecasts)
        return self._tote

    def bets(self, tote: Tote, races: np.ndarray, staked: float, committed: float = 0) -> pd.DataFrame:
        """The strategy's bets. `staked` is the day's money in other races, and `committed` is money in these
        races that it no longer chooses to bet, which comes off its bankroll too.
        """
        staking = self.spec.staking
        if self._strategy is None:
            self._strategy = hear(tote, self.spec.strategy, self.races[self.first], staking)
        if committed and (bankroll := staking.bankroll or self.spec.strategy.default_bankroll):
            left = bankroll - committed
            staking = replace(staking, bankroll=max(left, tote.rules.unit))
            races = races if left >= tote.rules.unit else races[:0]
        return advise(tote, self._strategy, races, staking, staked + committed, heard=True)

    def _numbered(self, table: str, rows: pd.DataFrame) -> pd.DataFrame:
        race = self.races[find_races(rows, self.card.races)]
        return with_columns(rows.assign(race=race), by_race(table))[race >= len(self._past.races)][
            list(by_race(table))
        ]

    def _decided_on(self, history: History) -> tuple[History, Board]:
        """A race not yet run has no final odds, so `final` takes its board for them."""
        coming = np.arange(len(history.races)) >= self.races[self.first]
        if self.spec.odds == "final":
            final = history.starters["win_odds"].mask(
                coming[history.fields.race], history.board("preoff").odds
            )
            history = replace(history, starters=history.starters.assign(win_odds=final))
        board = history.board(self.pipeline.odds, self.spec.at)
        boardless = coming & np.isnan(history.fields.sum(board.market))
        return history, replace(board, preoff=board.preoff | boardless)

    @cached_property
    def _split(self) -> tuple[History, int]:
        return past_of(self.stored.history, self.card.races, self.first)

    @property
    def _past(self) -> History:
        return self._split[0]

    @property
    def _coming(self) -> Tables:
        races = self.card.races[self._split[1] :]
        runners = self.card.runners[find_races(self.card.runners, races) >= 0]
        return replace(self.card, races=races, runners=runners, pool_sizes=self.card.pool_sizes[:0])
