"""The tables in running order, laid out for replay."""

from copy import copy
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from gayau.data import order, soundness
from gayau.data.boards import (
    At,
    Board,
    Odds,
    Readings,
    Recorded,
    check_odds,
    choose_board,
    cut_offs,
    known_post_times,
)
from gayau.data.fields import Fields
from gayau.data.locating import RunnerIndex
from gayau.data.rules import Rules, load_rules
from gayau.data.soundness.books import Limits, book_limits
from gayau.data.soundness.races import race_states
from gayau.data.soundness.readings import sound_boards
from gayau.data.tables import (
    COLUMNS,
    DERIVED,
    DIVIDEND_STAKE,
    RACE_KEY,
    SIMULATED_ID,
    WHOLE,
    WITHDRAWN,
    Tables,
    by_race,
    race_name,
    single_race,
    with_columns,
)
from gayau.support.keys import pair_keys

BY_RACE = ("starters", "withdrawn", "dividends", "odds", "pool_sizes", "win_boards", "pool_boards")
"""The frames of a history that have a `race` column."""


@dataclass(frozen=True, eq=False)
class History:
    """Races in running order. A race is its row in `races`, which the other frames hold as `race`.

    `starters` are sorted by race and number, and every per-runner array in gayau lines up with them.
    """

    races: pd.DataFrame
    """The races table, with `season`, `state` (see `soundness`), `sound_preoff` and `made_up`."""
    starters: pd.DataFrame
    withdrawn: pd.DataFrame
    dividends: pd.DataFrame
    """A pool over several races is listed under its last leg. Without `legs`, they are consecutive."""
    odds: pd.DataFrame
    """Every board as it was given, sound or not. Decide races on `board`, never on this.

    `from_runners` marks the prices that were given as `preoff_odds`, and are exported there again.
    """
    pool_sizes: pd.DataFrame
    win_boards: pd.DataFrame
    """The sound Win readings in `odds`, with a row for each starter."""
    pool_boards: pd.DataFrame
    """The sound readings of the other pools."""
    rules: Rules
    planted_edge: float | None = None
    """The edge that was planted, when this is the built-in simulation."""
    recorded: Recorded | None = None
    """The boards and pool sizes of the recordings, which the frames above do not hold."""

    @classmethod
    def of(cls, tables: Tables, planted_edge: float | None = None, rules: Rules | None = None) -> "History":
        """Build a history from tables whose keys are unique and whose rows all belong to a listed race."""
        races = tables.races.take(order.running_order(tables.races)).reset_index(drop=True)
        index = pd.MultiIndex.from_frame(races[RACE_KEY])

        def numbered(frame: pd.DataFrame) -> pd.DataFrame:
            race = index.get_indexer(pd.MultiIndex.from_frame(frame[RACE_KEY]))
            return frame.drop(columns=RACE_KEY).assign(race=race)

        frames = {name: numbered(frame) for name, frame in tables if name != "races"}
        return cls.of_rows(races, frames, rules or load_rules(), planted_edge)

    @classmethod
    def of_rows(
        cls,
        races: pd.DataFrame,
        frames: dict[str, pd.DataFrame],
        rules: Rules,
        planted_edge: float | None = None,
    ) -> "History":
        """Build a history from races in running order, and tables that refer to them by `race`."""
        runners, *rest = (
            with_columns(frames.get(table, pd.DataFrame()), by_race(table))
            for table in ("runners", "dividends", "odds", "pool_sizes")
        )
        rows = np.argsort(pair_keys(runners["race"].to_numpy(), runners["number"].to_numpy()), kind="stable")
        out = runners["status"].isin(WITHDRAWN).to_numpy()[rows]
        starters, withdrawn = (runners.take(rows[side]).reset_index(drop=True) for side in (~out, out))
        dividends, odds, sizes = (
            frame.sort_values("race", kind="stable", ignore_index=True) for frame in rest
        )
        starters, withdrawn, odds = move_preoff_odds(starters, withdrawn, odds)
        made_up = races.get("made_up", False)
        races = with_columns(races, COLUMNS["races"]).drop(columns=DERIVED, errors="ignore")
        races = races.assign(season=rules.season_of(races["date"]))
        no_boards = pd.DataFrame()
        history = cls(
            races, starters, withdrawn, dividends, odds, sizes, no_boards, no_boards, rules, planted_edge
        )
        fields, limits, dividends = history.fields, history.limits, single_race(dividends)
        state = race_states(
            history.days, fields, starters, withdrawn, dividends, limits, rules, np.asarray(made_up, bool)
        )
        win, others = sound_boards(races, fields, starters, withdrawn, odds, limits, dividends)
        races = races.assign(state=state, sound_preoff=_has_board(races, win), made_up=made_up)
        return replace(history, races=races, win_boards=win, pool_boards=others)

    def with_rules(self, rules: Rules) -> "History":
        """Return the same races, validated again under these rules."""
        return self._share_recordings(self.of_rows(self.races, self.rows(), rules, self.planted_edge))

    def subset(self, kept: np.ndarray) -> "History":
        """Return the races that the mask keeps, without validating them again."""
        number = np.cumsum(kept) - 1

        def cut(frame: pd.DataFrame) -> pd.DataFrame:
            frame = frame[kept[frame["race"].to_numpy()]].reset_index(drop=True)
            return frame.assign(race=number[frame["race"].to_numpy()])

        frames = {name: cut(getattr(self, name)) for name in BY_RACE}
        return self._share_recordings(replace(self, races=self.races[kept].reset_index(drop=True), **frames))

    def followed_by(self, card: Tables) -> "History":
        """Append a card's races. Its boards are validated against the books of the races before them."""
        later, first = History.of(card, rules=self.rules), len(self.races)
        frames = {"races": pd.concat([self.races, later.races], ignore_index=True)}
        for name in BY_RACE:
            old, new = getattr(self, name), getattr(later, name)
            frames[name] = pd.concat([old, new.assign(race=new["race"] + first)], ignore_index=True)
        history = replace(self, **frames)
        if later.odds.empty:
            return history
        return history.with_last_boards(
            first, frames["odds"][len(self.odds) :], frames["pool_sizes"][len(self.pool_sizes) :]
        )

    def with_last_boards(self, first: int, odds: pd.DataFrame, pool_sizes: pd.DataFrame) -> "History":
        """Replace the boards and pool sizes of the races from `first` on, and validate only those."""

        def split(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
            frame = getattr(self, name)
            at = frame["race"].to_numpy().searchsorted(first)
            return frame[:at], frame[at:]

        starters, withdrawn = (split(name)[1] for name in ("starters", "withdrawn"))
        odds = odds.assign(from_runners=odds.get("from_runners", False))
        odds, sizes = (frame.sort_values("race", kind="stable") for frame in (odds, pool_sizes))
        win, others = sound_boards(self.races, self.fields, starters, withdrawn, odds, self.limits)
        new = {"odds": odds, "pool_sizes": sizes, "win_boards": win, "pool_boards": others}
        frames = {name: pd.concat([split(name)[0], frame], ignore_index=True) for name, frame in new.items()}
        races = self.races.assign(sound_preoff=_has_board(self.races, frames["win_boards"]))
        # Unlike `replace`, a copy keeps the cached properties, which a live run would rebuild at every board.
        history = copy(self)
        vars(history).update(frames, races=races, _boards={})
        return history

    def rows(self) -> dict[str, pd.DataFrame]:
        """Return every table but the races, as `of_rows` takes them."""
        runners = pd.concat([self.starters, self.withdrawn], ignore_index=True)
        return {
            "runners": self.with_preoff_odds(runners),
            "dividends": self.dividends,
            "odds": self.odds[~self.odds["from_runners"]].drop(columns="from_runners").reset_index(drop=True),
            "pool_sizes": self.pool_sizes,
        }

    def tables(self) -> Tables:
        """Return the tables that this history was built from."""
        frames = self.rows()
        frames["runners"] = frames["runners"].sort_values(["race", "number"])
        keyed = {name: self.with_race_keys(frame) for name, frame in frames.items()}
        return Tables.of(races=self.races.drop(columns=DERIVED), **keyed)

    def with_preoff_odds(self, runners: pd.DataFrame) -> pd.DataFrame:
        """Return starters or withdrawn runners as users see them, with the `preoff_odds` column."""
        board = self.odds[self.odds["from_runners"]]
        priced = pair_keys(board["race"].to_numpy(), board["combination"].astype(WHOLE).to_numpy())
        wanted = pair_keys(runners["race"].to_numpy(), runners["number"].to_numpy())
        odds = pd.Series(board["odds"].to_numpy(), priced).reindex(wanted).to_numpy()
        runners = runners.copy(deep=False)
        runners.insert(list(runners).index("win_odds"), "preoff_odds", odds)
        return runners

    def row_counts(self) -> dict[str, int]:
        """Count the races, runners, paid dividends and rows of the odds table."""
        return {
            "races": len(self.races),
            "runners": len(self.starters) + len(self.withdrawn),
            "dividends": int(self.dividends["dividend"].count()),
            "odds": int((~self.odds["from_runners"]).sum()),
        }

    def with_race_keys(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Replace the frame's `race` column by the date, race number and venue."""
        keys = self.races[RACE_KEY].take(frame["race"].to_numpy()).reset_index(drop=True)
        return pd.concat([keys, frame.drop(columns="race").reset_index(drop=True)], axis=1)

    def race_name(self, race: int) -> str:
        return race_name(*self.races.loc[race, RACE_KEY])

    @cached_property
    def fields(self) -> Fields:
        return Fields.of_sizes(np.bincount(self.starters["race"].to_numpy(), minlength=len(self.races)))

    @cached_property
    def days(self) -> np.ndarray:
        """Each race's date, as `datetime64[D]`."""
        return self.races["date"].to_numpy().astype("datetime64[D]")

    @property
    def period(self) -> tuple[date, date]:
        """The dates of the first and last races."""
        return self.days[0].item(), self.days[-1].item()

    @cached_property
    def sound(self) -> np.ndarray:
        """Whether each race may be trained on, scored and bet on. The others only feed form."""
        return (self.races["state"] == soundness.SOUND).to_numpy()

    @cached_property
    def was_run(self) -> np.ndarray:
        """Whether each race has a result."""
        return (self.races["state"] != soundness.UNRUN).to_numpy()

    @cached_property
    def simulated(self) -> bool:
        return bool(self.starters["horse_id"].head(1).str.startswith(SIMULATED_ID).any())

    @cached_property
    def win_dividends(self) -> np.ndarray:
        """What a Win ticket on each starter returned.

        That is the official dividend or, in a race with none, the listed odds shared among dead-heaters.
        """
        fields = self.fields
        first = self.starters["position"].to_numpy() == 1
        listed = self.starters["win_odds"].to_numpy() * DIVIDEND_STAKE
        dividends = np.where(first, listed / fields.per_runner(np.maximum(fields.sum(first), 1)), 0.0)

        paid = self.dividends[(self.dividends["pool"] == "win") & self.dividends["dividend"].notna()]
        rows = self.locate(paid["race"].to_numpy(), paid["combination"].astype("int64").to_numpy())
        dividends[fields.per_runner(np.bincount(paid["race"], minlength=len(fields)) > 0)] = 0
        dividends[rows[rows >= 0]] = paid["dividend"].to_numpy()[rows >= 0]
        return dividends

    @cached_property
    def known_from(self) -> np.ndarray:
        """For each race, the first race at whose off its result is official. This never falls."""
        return order.known_from(self.races)

    @cached_property
    def books(self) -> np.ndarray:
        """Each race's sum of 1/odds, on the final odds."""
        return self.fields.sum(1 / self.starters["win_odds"].to_numpy())

    @cached_property
    def limits(self) -> Limits:
        """The range of books that each race's odds must fall in."""
        return book_limits(self.books, self.fields.sizes, self.days, self.rules)

    @property
    def made_up(self) -> np.ndarray:
        """Whether each race's runners have generated numbers, because their source gave none."""
        return self.races["made_up"].to_numpy()

    def board(self, odds: Odds = "any", at: At = None) -> Board:
        """Return the odds that each race is decided on. `at` picks an earlier board than the last."""
        if (key := (odds, check_odds(odds, at))) not in self._boards:
            numbers, final = (self.starters[name].to_numpy() for name in ("number", "win_odds"))
            post_times = known_post_times(self.races, self.recorded, odds, at)
            cut_off = cut_offs(self.races.assign(off_time=post_times), odds, at)
            readings = Readings(
                self.win_boards, self.pool_boards, self.fields, numbers, cut_off, post_times, self.recorded
            )
            self._boards[key] = choose_board(readings, odds, final)
        return self._boards[key]

    def pool_sizes_at(self, pools: list[str], moments: np.ndarray) -> pd.DataFrame:
        """Return pool sizes that include each pool's last in a race, and its last by the race's moment."""
        stored = self.pool_sizes[self.pool_sizes["pool"].isin(pools)]
        recorded = [self.recorded.sizes(pool, moments) for pool in pools] if self.recorded else []
        return pd.concat([*recorded, stored], ignore_index=True)

    def preload(self, board: Board) -> None:
        """Read every pool's recorded board and sizes now, for workers that cannot see the recordings."""
        for pool in self.rules.all_pools if self.recorded else ():
            if pool != "win" and pool in self.rules.pools:
                board.pool(pool)
            self.pool_sizes_at([pool], board.read_at)

    def between(self, start: date | None = None, end: date | None = None) -> np.ndarray:
        """Return whether each race lies in the period, both ends included."""
        first, last = np.datetime64(start or date.min, "D"), np.datetime64(end or date.max, "D")
        return (self.days >= first) & (self.days <= last)

    def locate(self, races: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Return the row in `starters` of each race's numbered runner, or -1."""
        return self._starter_index.rows(races, numbers)

    @cached_property
    def _starter_index(self) -> RunnerIndex:
        return RunnerIndex(self.starters)

    @cached_property
    def _boards(self) -> dict[tuple[Odds, At], Board]:
        return {}

    def _share_recordings(self, other: "History") -> "History":
        """Return the other history with this one's recordings joined to its races."""
        return replace(other, recorded=self.recorded.joined_to(other)) if self.recorded else other


def move_preoff_odds(
    starters: pd.DataFrame, withdrawn: pd.DataFrame, odds: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Move the runners' `preoff_odds` into the odds, which are sorted by race, as an untimed Win board."""
    columns = ["race", "number", "preoff_odds"]
    given = pd.concat([starters[columns], withdrawn[columns]]).dropna().reset_index(drop=True)
    odds = odds.assign(from_runners=False)
    if len(given):
        board = given[["race"]].assign(pool="win", combination=given["number"], odds=given["preoff_odds"])
        board = with_columns(board, by_race("odds")).assign(from_runners=True)
        odds = pd.concat([board, odds]).sort_values("race", kind="stable", ignore_index=True)
    return starters.drop(columns="preoff_odds"), withdrawn.drop(columns="preoff_odds"), odds


def _has_board(races: pd.DataFrame, boards: pd.DataFrame) -> np.ndarray:
    return np.bincount(boards["race"].to_numpy(), minlength=len(races)) > 0
