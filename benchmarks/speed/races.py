"""The races that the benchmarks run on."""

import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.speed import peer
from benchmarks.speed.measure import gayau
from gayau.data.forecasts import Forecasts
from gayau.data.history import History
from gayau.data.simulation import simulate
from gayau.data.store import Store
from gayau.data.tables import AFTER_THE_OFF, Tables
from gayau.support.files.output import write_table

LEAST_COLUMNS = ["date", "race_no", "venue", "number", "horse_id", "win_odds", "position"]


@dataclass(frozen=True)
class Given:
    history: Path
    fitted: Path | None
    other_files: list[Path]
    other_stores: list[Path]
    work: Path

    @cached_property
    def home(self) -> Path:
        """A fitted store of the history, which the benchmarks share."""
        if self.fitted:
            return self.copied(self.fitted)
        gayau(self.work / "history", "data", "import", self.history)
        gayau(self.work / "history", "fit")
        return self.work / "history"

    def copied(self, store: Path) -> Path:
        """A copy with an up-to-date fit, so that the user's own log of runs is left alone."""
        copy = shutil.copytree(store, Path(tempfile.mkdtemp(dir=self.work)), dirs_exist_ok=True)
        gayau(copy, "fit")
        return copy


def stored(home: Path) -> History:
    return Store(home).read()[0]


def written(tables: Tables, folder: Path) -> Path:
    for name, frame in tables:
        if len(frame):
            write_table(frame, folder / f"{name}.csv")
    return folder


def last_meeting(home: Path) -> tuple[Path, Callable[[], Path]]:
    """Its card, and a function that writes a file of new odds for it."""
    history, random = stored(home), np.random.default_rng(0)
    runners = history.with_race_keys(history.starters).merge(history.tables().races)
    runners = runners[runners["date"] == runners["date"].max()]
    write_table(runners.drop(columns=[*AFTER_THE_OFF, "win_odds"]), home / "card.csv")

    def odds() -> Path:
        moved = 1 + (runners["win_odds"] - 1) * random.uniform(0.9, 1.1, len(runners))
        write_table(runners[["race_no", "number"]].assign(odds=moved.round(1)), home / "odds.csv")
        return home / "odds.csv"

    return home / "card.csv", odds


def awkward(races: int) -> Tables:
    """Fields of 24, three races a day, no dividends, and only the columns that are required."""
    tables = simulate(races, field_size=24)
    order = tables.races[["date", "race_no", "venue"]].reset_index()
    runners = tables.runners[[*LEAST_COLUMNS, "status"]].merge(order)
    runners["date"] = pd.Timestamp("2015-09-01") + pd.to_timedelta(runners["index"] // 3, "D")
    runners["race_no"] = runners.pop("index") % 3 + 1
    return Tables.of(races=runners[["date", "race_no", "venue"]].drop_duplicates(), runners=runners)


def duel(races: int) -> tuple[Forecasts, pd.DataFrame]:
    """The same races of 12 runners and the same forecasts, for gayau and for the peer."""
    random = np.random.default_rng(0)
    shape = (races, peer.RUNNERS)
    truth = np.exp(random.normal(size=shape))
    truth /= truth.sum(1, keepdims=True)
    odds = np.maximum(1.1, np.floor(10 / (1.22 * truth)) / 10)
    chance = truth * np.exp(random.normal(0, 0.15, shape))
    chance /= chance.sum(1, keepdims=True)
    position = (-np.log(truth) - random.gumbel(size=shape)).argsort(1).argsort(1) + 1
    race = np.arange(races)
    keys = pd.DataFrame(
        {"date": pd.Timestamp("1990-01-01") + pd.to_timedelta(race // 10, "D"), "race_no": race % 10 + 1}
    )
    runners = keys.loc[race.repeat(peer.RUNNERS)].assign(
        number=np.tile(np.arange(peer.RUNNERS) + 1, races),
        horse_id=(np.arange(odds.size) % 20_000).astype(str),
        win_odds=odds.ravel(),
        position=position.ravel(),
        status="finished",
    )
    history = History.of(Tables.of(races=keys, runners=runners))
    wide = pd.DataFrame(np.hstack([odds, chance]), columns=peer.ODDS + peer.CHANCES)
    wide = wide.assign(date=keys["date"], winner=position.argmin(1), pick=chance.argmax(1))
    return Forecasts("duel", history, history.board(), chance.ravel()), wide[history.sound]
