"""The tables in running order, laid out for replay."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from gayau.data import soundness
from gayau.data.fields import Fields
from gayau.data.seasons import season_of
from gayau.data.tables import DIVIDEND_STAKE, RACE_KEY, SIMULATED_ID, WITHDRAWN, Tables, race_name
from gayau.support.errors import unknown

Odds = Literal["preoff", "final"]


@dataclass(frozen=True, eq=False)
class Board:
    """The Win odds that models and strategies may see."""

    odds: np.ndarray
    """For each starter; NaN where it has no price."""
    market: np.ndarray
    """For each starter, 1/odds scaled to sum to 1 in its race."""
    preoff: np.ndarray
    """For each race, whether these odds were read before the off. Final odds are hindsight."""

    @classmethod
    def of(cls, fields: Fields, odds: np.ndarray, preoff: np.ndarray) -> "Board":
        return cls(odds, fields.normalise(1 / odds), preoff)


@dataclass(frozen=True, eq=False)
class History:
    """Races in running order. A race is its row in `races`, which the other frames hold as `race`.

    `starters` are sorted by race and number, and every per-runner array in gayau lines up with them.
    """

    races: pd.DataFrame
    """The races table, with `season`, `state` (see `soundness`) and `sound_preoff`."""
    starters: pd.DataFrame
    withdrawn: pd.DataFrame
    dividends: pd.DataFrame
    odds: pd.DataFrame
    planted_edge: float | None = None
    """The edge that was planted, when this is the built-in simulation."""

    @classmethod
    def of(cls, tables: Tables, planted_edge: float | None = None) -> "History":
        """Lay out tables whose keys are unique and whose rows all belong to a listed race."""
        races = tables.races.sort_values(RACE_KEY, ignore_index=True)
        index = pd.MultiIndex.from_frame(races[RACE_KEY])

        def by_race(frame: pd.DataFrame) -> pd.DataFrame:
            rest = frame.drop(columns=RACE_KEY)
            rest.insert(0, "race", index.get_indexer(pd.MultiIndex.from_frame(frame[RACE_KEY])))
            return rest

        runners, dividends, odds = map(by_race, (tables.runners, tables.dividends, tables.odds))
        return cls.of_rows(races, runners, dividends, odds, planted_edge)

    @classmethod
    def of_rows(
        cls,
        races: pd.DataFrame,
        runners: pd.DataFrame,
        dividends: pd.DataFrame,
        odds: pd.DataFrame,
        planted_edge: float | None = None,
    ) -> "History":
        """Lay out races that are in running order, and frames that name them by `race`."""
        order = np.argsort(runners["race"].to_numpy() << 32 | runners["number"].to_numpy(), kind="stable")
        out = runners["status"].isin(WITHDRAWN).to_numpy()[order]
        starters, withdrawn = (runners.take(order[rows]).reset_index(drop=True) for rows in (~out, out))
        dividends, odds = (f.sort_values("race", kind="stable", ignore_index=True) for f in (dividends, odds))
        state, sound_preoff = soundness.judge(_fields(starters, len(races)), starters, runners, dividends)
        races = races.assign(season=season_of(races["date"]), state=state, sound_preoff=sound_preoff)
        return cls(races, starters, withdrawn, dividends, odds, planted_edge)

    def tables(self) -> Tables:
        """The tables that this history was made of."""
        runners = pd.concat([self.starters, self.withdrawn]).sort_values(["race", "number"])
        return Tables.of(
            races=self.races.drop(columns=["season", "state", "sound_preoff"]),
            runners=self.keyed(runners),
            dividends=self.keyed(self.dividends),
            odds=self.keyed(self.odds),
        )

    def keyed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame with its `race` column spelt out as date, race number and venue."""
        keys = self.races[RACE_KEY].take(frame["race"].to_numpy()).reset_index(drop=True)
        return pd.concat([keys, frame.drop(columns="race").reset_index(drop=True)], axis=1)

    def race_name(self, race: int) -> str:
        return race_name(*self.races.loc[race, RACE_KEY])

    @cached_property
    def fields(self) -> Fields:
        return _fields(self.starters, len(self.races))

    @cached_property
    def days(self) -> np.ndarray:
        """Each race's date, as `datetime64[D]`."""
        return self.races["date"].to_numpy().astype("datetime64[D]")

    @cached_property
    def sound(self) -> np.ndarray:
        """Whether each race may be trained on, scored and bet on. The others only feed form."""
        return (self.races["state"] == soundness.SOUND).to_numpy()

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
        dividends = np.where(first, listed / np.maximum(fields.sum(first), 1)[fields.race], 0.0)

        paid = self.dividends[self.dividends["pool"] == "win"]
        rows = self.locate(paid["race"].to_numpy(), paid["combination"].astype("int64").to_numpy())
        dividends[np.isin(fields.race, paid["race"])] = 0
        dividends[rows[rows >= 0]] = paid["dividend"].to_numpy()[rows >= 0]
        return dividends

    def board(self, odds: Odds = "preoff") -> Board:
        """Pre-off odds where they are sound and final odds elsewhere, or final odds throughout."""
        if odds not in ("preoff", "final"):
            raise unknown("board", odds, ["preoff", "final"])
        preoff = self.races["sound_preoff"].to_numpy() & (odds == "preoff")
        prices = np.where(preoff[self.fields.race], self.starters["preoff_odds"], self.starters["win_odds"])
        return Board.of(self.fields, prices, preoff)

    def between(self, start: date | None = None, end: date | None = None) -> np.ndarray:
        """Whether each race lies in the period, both ends included."""
        first, last = np.datetime64(start or date.min, "D"), np.datetime64(end or date.max, "D")
        return (self.days >= first) & (self.days <= last)

    def locate(self, races: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """The row in `starters` of each race's numbered runner, or -1."""
        keys = np.append(self.fields.race << 32 | self.starters["number"].to_numpy(), np.iinfo(np.int64).max)
        wanted = races.astype(np.int64) << 32 | numbers
        rows = np.searchsorted(keys, wanted)
        return np.where(keys[rows] == wanted, rows, -1)


def _fields(starters: pd.DataFrame, races: int) -> Fields:
    return Fields.of_sizes(np.bincount(starters["race"].to_numpy(), minlength=races))
