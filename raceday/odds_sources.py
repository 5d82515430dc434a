"""The interface of a source of odds, and the source that reads a card and an odds file."""

import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Protocol, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from gayau.data.importing.readers.odds_file import read_odds
from gayau.data.locating import find_races
from gayau.data.rules import Rules
from gayau.data.tables import KEYS, Tables
from gayau.raceday import timing
from gayau.raceday.card import Card, StatedLegs, with_scratchings
from gayau.research.stored_races import StoredRaces

OddsFile: TypeAlias = str | Path | pd.DataFrame

_POLL_SECONDS = 0.1
"""A judgement: short enough for a redraw to seem to follow a save at once."""


@dataclass(frozen=True, eq=False)
class Update:
    """What a source knows of a meeting at one moment."""

    card: Tables
    """The races and runners, with the scratchings so far and without odds."""
    chosen: np.ndarray
    """The rows in the card of the races to advise on."""
    odds: pd.DataFrame
    pool_sizes: pd.DataFrame
    warnings: Sequence[str] = ()
    jockey_changes: Sequence[str] = ()
    legs: StatedLegs = field(default_factory=dict)


@dataclass(frozen=True)
class Restrictions:
    """What must not be bet on. Races are identified by their rows in the card."""

    barred: Mapping[int, str] = field(default_factory=dict)
    """The reason why a race gets no bets."""
    shut_pools: Mapping[int, Collection[str]] = field(default_factory=dict)
    ended: Collection[int] = ()
    """The races that are closed or abandoned, whose frozen tickets are no longer shown."""
    bar_once_off: bool = False
    """Whether races that are off get no bets while others are still to come."""


class OddsSource(Protocol):
    """Supplies a card and its latest odds to a `Predictor`."""

    def read(self, stored: StoredRaces) -> Update:
        """Return the meeting as it now stands."""

    def now(self) -> datetime:
        """Return the circuit's local time."""

    def restrictions(self, update: Update, read_at: np.ndarray) -> Restrictions:
        """Return what must not be bet on now, given when each chosen race's board was read."""

    def wait(self, deadline: datetime | None) -> bool:
        """Wait until there may be news, and return True, or return False if there will be no more.

        The advice changes at the `deadline` even without news, as tickets freeze or a race goes off.
        """


@dataclass(eq=False)
class FileSource:
    """A card's own odds, if it has any, overridden race by race by those of an optional odds file."""

    card: Card
    odds_file: OddsFile | None
    rules: Rules
    _seen: object = "never read"

    def read(self, stored: StoredRaces) -> Update:
        tables, odds = self.card.tables, self.card.odds
        chosen = self.card.races_to_advise(stored.history)
        if self.odds_file is not None:
            races, rules = tables.races.take(chosen), self.rules
            given = read_odds(self.odds_file, tables.runners, races, rules.time_zone, rules.name)
            tables = with_scratchings(tables, given.scratched)
            odds = _override(odds, self._with_read_times(given.boards), tables.races)
        return Update(tables, chosen, odds, tables.pool_sizes, legs=self.card.legs)

    def now(self) -> datetime:
        return timing.local_time(self.rules)

    def restrictions(self, update: Update, read_at: np.ndarray) -> Restrictions:
        return Restrictions(bar_once_off=not self.card.by_number)

    def wait(self, deadline: datetime | None) -> bool:
        while (version := self._version()) == self._seen and not (deadline and deadline <= self.now()):
            time.sleep(_POLL_SECONDS)
        self._seen = version
        return True

    def _version(self) -> tuple[int, int, int] | None:
        """Return the file's time in nanoseconds, inode and size, of which any kind of save changes one."""
        if isinstance(self.odds_file, str | Path):
            with suppress(OSError):
                status = Path(self.odds_file).expanduser().stat()
                return status.st_mtime_ns, status.st_ino, status.st_size
        return None

    def _with_read_times(self, boards: pd.DataFrame) -> pd.DataFrame:
        """Give untimed odds the time when their file was saved, if that was on race day before the off."""
        version, races = self._version(), self.card.tables.races
        if version is None or races["off_time"].isna().all():
            return boards
        local = datetime.fromtimestamp(version[0] // 10**9, ZoneInfo(self.rules.time_zone))
        saved = pd.Timestamp(local.replace(tzinfo=None))
        off = races["off_time"].to_numpy()[find_races(boards, races)]
        in_time = boards["read_at"].isna() & (boards["date"] <= saved) & (off > saved)
        return boards.assign(read_at=boards["read_at"].mask(in_time, saved))


def _override(card_odds: pd.DataFrame, file_odds: pd.DataFrame, races: pd.DataFrame) -> pd.DataFrame:
    """Drop the card's odds in each race that the file has Win odds for, so that two boards never mix."""
    if card_odds.empty:
        return file_odds
    priced = find_races(file_odds[file_odds["pool"] == "win"], races)
    others = card_odds[~np.isin(find_races(card_odds, races), priced)]
    return pd.concat([others, file_odds]).drop_duplicates(KEYS["odds"], keep="last")
