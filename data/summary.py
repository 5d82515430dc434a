"""Summaries of the stored races, for `data info`, `data check` and the end of an import."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import pandas as pd

from gayau.data.checks.findings import Finding, coverage, findings
from gayau.data.history import History
from gayau.data.store import Store
from gayau.data.tables import COLUMNS
from gayau.support.errors import GayauError
from gayau.support.messages import say
from gayau.support.notebook import Displayed


@dataclass(frozen=True)
class Info(Displayed):
    """A store's circuit and period, and counts of what it holds."""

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
    """A store's counts, its coverage and its faults."""

    info: Info
    coverage: pd.DataFrame
    """For each season, its races, its sound races, and the share of each column and pool that is filled."""
    findings: list[Finding]


def check_history(history: History) -> DataCheck:
    """Summarise the history's coverage and list its faults."""
    history = _mark_recorded_boards(history)
    return DataCheck(describe_history(history), coverage(history), findings(history))


def describe_history(history: History) -> Info:
    """Count what the history holds."""
    history = _mark_recorded_boards(history)
    starters, dividends = history.starters, history.dividends.dropna(subset="dividend")
    first, last = history.period
    return Info(
        store=Store.home().folder,
        circuit=history.rules.title,
        simulated=history.simulated,
        planted_edge=history.planted_edge,
        first=first,
        last=last,
        **history.row_counts(),
        sound=int(history.sound.sum()),
        preoff=int(history.races["sound_preoff"].sum()),
        off_times=int(history.races["off_time"].notna().sum()),
        horses=starters["horse_id"].nunique(),
        jockeys=starters["jockey"].nunique(),
        trainers=starters["trainer"].nunique(),
        venues=history.races["venue"].replace("", "unknown").value_counts().to_dict(),
        pools=dividends.groupby("pool", sort=False)["race"].nunique().to_dict(),
        own_columns=[name for name in starters if name not in ("race", *COLUMNS["runners"])],
    )


def _mark_recorded_boards(history: History) -> History:
    """Count a recorded board as pre-off odds, without the cost of reading and validating it."""
    if not history.recorded:
        return history
    has_board = history.races["sound_preoff"].to_numpy(copy=True)
    try:
        has_board[history.recorded.with_boards()] = True
    except GayauError as error:
        say(f"The recordings are not counted. {error}")
    return replace(history, races=history.races.assign(sound_preoff=has_board), recorded=None)
