"""Looking at the stored races."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import pandas as pd

from gayau.data.checks.findings import Finding, coverage, findings
from gayau.data.history import History
from gayau.data.store import Store
from gayau.data.store.recorded import RECORDED_TABLES, RecordedRaces
from gayau.data.store.recordings import Recordings
from gayau.data.tables import COLUMNS, Tables
from gayau.research.races import open_races
from gayau.support.errors import GayauError
from gayau.support.notebook import Displayed
from gayau.support.progress import say


@dataclass(frozen=True)
class Info(Displayed):
    store: Path
    circuit: str
    simulated: bool
    planted_edge: float | None
    first: date
    last: date
    races: int
    sound: int
    """The races that can be trained on, scored and bet on."""
    preoff: int
    """The races with a sound pre-off board, or a recorded one."""
    off_times: int
    """The races whose off time is known."""
    runners: int
    horses: int
    jockeys: int
    trainers: int
    dividends: int
    odds: int
    """The imported prices from before the off."""
    venues: dict[str, int]
    pools: dict[str, int]
    """The races that have each pool's dividends."""
    own_columns: list[str]


@dataclass(frozen=True)
class DataCheck(Displayed):
    info: Info
    coverage: pd.DataFrame
    """By season: races, those that are sound, and the share that is filled of each column and pool."""
    findings: list[Finding]


def tables() -> Tables:
    """The races, runners, dividends, boards and pools' sizes, as data frames, with all that was recorded."""
    stored, recorded = stored_and_recorded()
    frames = {
        name: pd.concat(
            [getattr(stored, name), *recorded.rows(name, stored, renumbered=True)], ignore_index=True
        )
        for name in RECORDED_TABLES
    }
    return replace(stored, **frames)


def stored_and_recorded() -> tuple[Tables, RecordedRaces]:
    """The stored tables, with a row for each recorded race that they lack, and the recordings.

    Recordings outrank the simulation.
    """
    stored, home = open_races(), Store.home()
    history, recorded = stored.history, stored.history.recorded
    if not isinstance(recorded, RecordedRaces):
        recorded = RecordedRaces(Recordings.of(home), history)
    if stored.store != home and len(recorded.race_keys()):
        recorded = recorded.joined_to(history := History.of(Tables.of()))
    frames = history.tables()
    races = pd.concat([frames.races, recorded.unstored_races()], ignore_index=True)
    return replace(frames, races=races), recorded


def info() -> Info:
    """What the store holds."""
    return _info_of(_with_recorded_marked())


def check() -> DataCheck:
    """What the stored races cover, and what in them cannot be right."""
    return check_of(_with_recorded_marked())


def _with_recorded_marked() -> History:
    """The stored races, in which a recorded board counts as pre-off odds without being read or judged."""
    history = open_races().history
    boarded = history.races["sound_preoff"].to_numpy(copy=True)
    try:
        boarded[history.recorded.with_boards() if history.recorded else []] = True
    except GayauError as error:
        say(f"The recordings are not counted. {error}")
    return replace(history, races=history.races.assign(sound_preoff=boarded))


def check_of(history: History) -> DataCheck:
    return DataCheck(_info_of(history), coverage(history), findings(history))


def _info_of(history: History) -> Info:
    starters, dividends = history.starters, history.dividends.dropna(subset="dividend")
    first, last = history.days[[0, -1]].tolist()
    return Info(
        store=Store.home().folder,
        circuit=history.rules.title,
        simulated=history.simulated,
        planted_edge=history.planted_edge,
        first=first,
        last=last,
        races=len(history.races),
        sound=int(history.sound.sum()),
        preoff=int(history.races["sound_preoff"].sum()),
        off_times=int(history.races["off_time"].notna().sum()),
        runners=len(starters) + len(history.withdrawn),
        horses=starters["horse_id"].nunique(),
        jockeys=starters["jockey"].nunique(),
        trainers=starters["trainer"].nunique(),
        dividends=len(dividends),
        odds=len(history.odds),
        venues=history.races["venue"].replace("", "unknown").value_counts().to_dict(),
        pools=dividends.groupby("pool", sort=False)["race"].nunique().to_dict(),
        own_columns=[name for name in starters if name not in ("race", *COLUMNS["runners"])],
    )
