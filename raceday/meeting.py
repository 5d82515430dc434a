"""A card appended to the stored history, which is all that sets a prediction apart from a backtest."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from gayau.backtest.engine import advise, warm_up
from gayau.backtest.multi_race.selection import built_in_legs
from gayau.backtest.strategy import Strategy
from gayau.backtest.tote import Tote
from gayau.data.boards import Board
from gayau.data.history import History
from gayau.data.legs import Legs, Meetings
from gayau.data.locating import find_races
from gayau.data.order import running_order
from gayau.data.tables import Tables, by_race, with_columns
from gayau.raceday.card import StatedLegs, has_result, stored_rows
from gayau.raceday.runners import last_runs
from gayau.research.pipeline import Pipeline
from gayau.research.spec import RunSpec
from gayau.research.stored_races import StoredRaces
from gayau.support.cache import digest

_LEAST_KNOWN_SHARE = 0.6
"""A judgement, well below the nine runners in ten that have run before on an ordinary card."""
_MAX_GAP_DAYS, _MAX_OFF_SEASON_DAYS = 14, 75
"""Judgements of how long racing may pause, within a season and between two, before results seem missing."""


class Meeting:
    """A card with one set of runners, and a cache of all about it that stays the same as the odds move.

    The first `tote` takes seconds. Later ones only price the new boards.
    """

    def __init__(self, stored: StoredRaces, spec: RunSpec, card: Tables, first: int) -> None:
        """Append the `card`, which has no odds. `first` is its row of the first race to advise on."""
        self.stored, self.spec, self.card, self.first = stored, spec, card, first
        past, appended_from = _split_history(stored.history, card.races, first)
        races = card.races[appended_from:]
        runners = card.runners[find_races(card.runners, races) >= 0]
        appended = replace(card, races=races, runners=runners, pool_sizes=card.pool_sizes[:0])
        self.history = past.followed_by(appended)
        start = self.history.days.searchsorted(card.races["date"].to_numpy()[0])
        self.races: np.ndarray = start + find_races(card.races, self.history.races[start:])
        """The row in `history` of each of the card's races, which is valid from `first` on."""
        self._past_races = len(past.races)
        self._tote: Tote | None = None
        self._strategy: Strategy | None = None

    def matches(self, stored: StoredRaces, card: Tables, first: int) -> bool:
        """Return whether the store, the card and its first race are still those of this meeting."""
        same_card = self.card.races.equals(card.races) and self.card.runners.equals(card.runners)
        return same_card and self.stored is stored and self.first == first

    @cached_property
    def pipeline(self) -> Pipeline:
        appended = np.arange(self._past_races, len(self.history.races))
        card = (frame.to_csv() for frame in (self.card.races, self.card.runners))
        key = digest(self.stored.generation, str(appended[[0, -1]]), *card)
        return self.spec.pipeline(self.stored).for_card(self.history, appended, key)

    @cached_property
    def passes_filter(self) -> np.ndarray:
        """Whether `--where` selects each race of the history."""
        return self.spec.race_filter.races(self.history)

    @cached_property
    def warnings(self) -> list[str]:
        """What is wrong with the forecasts or the history. Call `tote` first."""
        assert self._tote
        return [*self.pipeline.suspicions(self._tote.forecasts), *self._history_warnings()]

    @cached_property
    def last_runs(self) -> pd.Series:
        return last_runs(self.history, self.races[self.first :])

    def tote(self, odds: pd.DataFrame, pool_sizes: pd.DataFrame, legs: StatedLegs) -> Tote:
        """Return the tote with these rows of the odds and pool sizes tables, and these legs, for the card."""
        boards = self._by_race("odds", odds), self._by_race("pool_sizes", pool_sizes)
        history, board = self._deciding_board(self.history.with_last_boards(self._past_races, *boards))
        forecasts = replace(
            self.pipeline.forecasts(board), history=history, stated_legs=self._find_legs(legs)
        )
        if self._tote and self.spec.odds != "final":
            self._tote = self._tote.with_forecasts(forecasts)
        else:
            self._tote = self.spec.tote(forecasts)
        return self._tote

    def bets(self, tote: Tote, races: np.ndarray, staked: float, committed: float = 0) -> pd.DataFrame:
        """Return the ledger of the strategy's bets on these rows of the history.

        `staked` is the day's money in other races. `committed` is money already placed in these races that
        the strategy would no longer bet, which also comes off its bankroll.
        """
        staking = self.spec.staking
        if self._strategy is None:
            self._strategy = warm_up(tote, self.spec.strategy, self.races[self.first], staking)
        if committed and (bankroll := staking.bankroll or self.spec.strategy.default_bankroll):
            left = bankroll - committed
            staking = replace(staking, bankroll=max(left, tote.rules.unit))
            races = races if left >= tote.rules.unit else races[:0]
        return advise(tote, self._strategy, races, staking, staked + committed, warmed_up=True)

    def _find_legs(self, stated: StatedLegs) -> dict[str, list[Legs]]:
        """Return those of the stated legs that are on the card, and whose first race is to be advised on."""
        races, found = self.races[self.first :].tolist(), {}
        for name in stated.keys() & self.spec.rules.multi_race:
            count = built_in_legs(self.spec.rules.multi_race[name])
            pairs = (
                (race, self._meetings.ending(race, count, legs)) for legs in stated[name] for race in races
            )
            found[name] = [legs for race, legs in pairs if legs and legs[0] == race]
        return found

    @cached_property
    def _meetings(self) -> Meetings:
        return Meetings(self.history)

    def _by_race(self, table: str, rows: pd.DataFrame) -> pd.DataFrame:
        """Return the rows of the appended races, keyed by their `race` as the history's tables are."""
        on_card, columns = find_races(rows, self.card.races), by_race(table)
        race = self.races[on_card.clip(min=0)]
        appended = (on_card >= 0) & (race >= self._past_races)
        return with_columns(rows.assign(race=race), columns).loc[appended, list(columns)]

    def _deciding_board(self, history: History) -> tuple[History, Board]:
        """Return the board to decide on. For `--odds final`, coming races take theirs as the final odds."""
        coming = np.arange(len(history.races)) >= self.races[self.first]
        if self.spec.odds == "final":
            latest = history.board("preoff").odds
            final = history.starters["win_odds"].mask(coming[history.fields.race], latest)
            history = replace(history, starters=history.starters.assign(win_odds=final))
        board = history.board(self.pipeline.odds, self.spec.at)
        boardless = coming & np.isnan(history.fields.sum(board.market))
        return history, replace(board, preoff=board.preoff | boardless)

    def _history_warnings(self) -> list[str]:
        """Return the ways in which the stored history is a poor guide to the card."""
        history, races, warnings = self.history, self.races[self.first :], []
        day, first_runner = history.days[races[0]], history.fields.offsets[races[0]]
        if history.was_run.any():
            last = history.days[history.was_run][-1]
            gap = (day - last).astype(int)
            same_season = history.rules.season_of(day) == history.rules.season_of(last)
            if gap > (_MAX_GAP_DAYS if same_season else _MAX_OFF_SEASON_DAYS):
                from gayau.data.circuits.circuit import update_command

                warnings.append(
                    f"The stored results end on {last}, {gap:,} days before this card, so recent form is "
                    f"missing. '{update_command(history.rules.name)}' brings the results since then."
                )
        horses = history.starters["horse_id"]
        earlier, today = horses[:first_runner], horses[first_runner:]
        known = today.isin(earlier[earlier.isin(today)])
        if known.mean() < _LEAST_KNOWN_SHARE:
            warnings.append(
                f"Only {known.sum():,} of the card's {len(known):,} runners have a stored run. "
                "The others are taken for first starters, so trust these figures little."
            )
        if has_result(self.stored.history, history.races.take(races)).any():
            warnings.append("This card has been run. Results from its first race on are ignored.")
        return warnings


def _split_history(history: History, card: pd.DataFrame, first: int) -> tuple[History, int]:
    """Return the stored races that precede row `first` of the card, and the first row of the card to append.

    The card is in running order. Its earlier races are taken from the store if that has their results.
    """
    day, days = card["date"].iloc[first], history.races["date"].to_numpy()
    if not len(days) or days[-1] < card["date"].iloc[0]:
        return history, 0
    stored = stored_rows(history, card)
    run = has_result(history, card) & (np.arange(len(card)) < first)
    others = np.setdiff1d(np.flatnonzero((days >= card["date"].iloc[0]) & (days <= day)), stored)
    rank = np.argsort(running_order(pd.concat([card, history.races.take(others)], ignore_index=True)))
    card_rank, other_rank = rank[: len(card)], rank[len(card) :]
    earlier = other_rank < card_rank[first]
    is_past = days < card["date"].iloc[0]
    is_past[others[earlier]] = is_past[stored[run]] = True
    last_past = max(other_rank[earlier].max(initial=-1), card_rank[run].max(initial=-1))
    past = history if is_past.all() else history.subset(is_past)
    return past, min(int((card_rank <= last_past).sum()), first)
