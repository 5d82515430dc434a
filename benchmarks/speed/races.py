"""The races that the benchmarks run on."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.speed import peer
from benchmarks.speed.measure import gayau
from gayau.data.forecasts import Forecasts
from gayau.data.history import History
from gayau.data.simulation import simulate
from gayau.data.store import Store
from gayau.data.tables import Tables
from gayau.support.output import write_table

LEAST_COLUMNS = ["date", "race_no", "venue", "number", "horse_id", "win_odds", "position"]


def real_home(history: Path, work: Path) -> Path:
    """A store of the real history, which the benchmarks share so that it is fitted once."""
    gayau(work / "history", "data", "import", history)
    return work / "history"


def stored(home: Path) -> History:
    return Store(home).read()[0]


def written(tables: Tables, folder: Path) -> Path:
    for name, frame in tables:
        if len(frame):
            write_table(frame, folder / f"{name}.csv")
    return folder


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
