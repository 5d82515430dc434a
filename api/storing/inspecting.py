"""Looking at the stored races."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd

from gayau.api.races import Stored, open_races
from gayau.data.checks.findings import Finding, coverage, findings
from gayau.data.history import History
from gayau.data.store import Store
from gayau.data.store.recordings import Recordings
from gayau.data.tables import COLUMNS, Tables
from gayau.support.notebook import Displayed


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
    """The races with a sound pre-off board."""
    off_times: int
    """The races whose off time is known."""
    runners: int
    horses: int
    jockeys: int
    trainers: int
    dividends: int
    odds: int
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
    return every_table(open_races(recorded=False))


def every_table(stored: Stored) -> Tables:
    """With every recorded reading, whether or not its race is stored. Recordings outrank the simulation."""
    home = Store.home()
    if stored.store != home and len((recorded := Recordings.of(home).read()).races):
        return recorded
    return Recordings.of(stored.store).added_to(stored.history.tables())


def info() -> Info:
    """What the store holds."""
    return _info_of(open_races().history)


def check() -> DataCheck:
    """What the stored races cover, and what in them cannot be right."""
    return check_of(open_races().history)


def check_of(history: History) -> DataCheck:
    return DataCheck(_info_of(history), coverage(history), findings(history))


def _info_of(history: History) -> Info:
    starters, dividends = history.starters, history.dividends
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
