"""The recordings joined to a history's races. Boards are read and validated only when a run asks for them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from gayau.data.boards import Distortion
from gayau.data.history import History
from gayau.data.horses import find_numbers
from gayau.data.locating import find_races
from gayau.data.soundness.readings import sound_boards
from gayau.data.store.recordings import Recordings, warn_once
from gayau.data.tables import KEYS, POOLS, RACE_KEY, TEXT, Tables, conform
from gayau.support.errors import GayauError

_ALL = -1
"""A limit on the number of boards that SQLite takes for no limit."""
_BATCH_RACES = {1: 2000, 8: 500, _ALL: 100}
"""For each number of boards to go back in search of a sound one, how many races to read at once. Each batch
holds under a million prices."""
_END = np.datetime64("9999-01-01", "us")


def with_recordings(history: History, recordings: Recordings) -> History:
    """Return the history with its recorded post times, and their boards and pool sizes on demand."""
    if not recordings.database.path.exists():
        return history
    recorded = RecordedRaces(recordings, history)
    # If the file cannot be read, the error comes again when a run asks for a board.
    with suppress(GayauError):
        history = replace(history, races=recorded.timed_races)
    return replace(history, recorded=recorded)


@dataclass(frozen=True, eq=False)
class RecordedRaces:
    """Implements `boards.Recorded`. In the frames that it returns, `race` is a row of the history."""

    recordings: Recordings
    history: History
    distortion: Distortion | None = None
    _cache: dict[object, tuple[object, pd.DataFrame]] = field(default_factory=dict, init=False)

    def joined_to(self, history: History) -> "RecordedRaces":
        return replace(self, history=history)

    def distorted(self, distortion: Distortion) -> "RecordedRaces":
        return replace(self, distortion=distortion)

    def post_times(self) -> pd.DataFrame:
        return self._to_history_races(self.recordings.post_times(), self._stored)

    def with_boards(self) -> np.ndarray:
        races = self._with_deadlines(self._usable, self.timed_races["off_time"].to_numpy(), None)
        return self.recordings.with_boards("win", races)["row"].to_numpy()

    def latest(self, pool: str, post_times: np.ndarray, cut_off: np.ndarray | None) -> pd.DataFrame:
        races = self._with_deadlines(self._usable, post_times, cut_off)
        times = races[["off_time", "until"]].to_numpy().tobytes()
        # The line learns from Win boards of several ages. Those of other pools are far larger.
        slot = times if pool == "win" else pool
        return self._cached(("latest", slot), times, lambda: self._last_sound_boards(pool, races))

    def so_far(
        self, race: int, pool: str, post_times: np.ndarray, cut_off: np.ndarray | None
    ) -> pd.DataFrame:
        # A replay asks race by race, and validating one takes nearly as long as validating a batch.
        size, rows = _BATCH_RACES[_ALL], self._usable["row"].to_numpy()
        start = rows.searchsorted(race) // size * size
        batch = slice(start, start + size)
        times = start, (post_times if cut_off is None else cut_off)[rows[batch]].tobytes()

        def read() -> pd.DataFrame:
            races = self._with_deadlines(self._usable[batch], post_times, cut_off)
            return self._sound_boards(pool, races, _ALL)

        boards = self._cached(("so_far", pool), times, read)
        return boards[slice(*boards["race"].searchsorted([race, race + 1]))]

    def sizes(self, pool: str, moments: np.ndarray) -> pd.DataFrame:
        try:
            races = self._stored
            until = moments[races["row"]]
            asked = pd.concat([races.assign(until=until).dropna(subset="until"), races.assign(until=_END)])
            found = self._cached(
                ("sizes", pool), until.tobytes(), lambda: self.recordings.last_sizes(pool, asked)
            )
        except GayauError as error:
            warn_once(f"The recorded pool sizes are passed over. {error}")
            return self.history.pool_sizes[:0]
        return self._to_history_races(found, races)

    @cached_property
    def timed_races(self) -> pd.DataFrame:
        """The history's races. The feed's post time is the last announced, so it overrules a card's."""
        off_times = self.history.races["off_time"].to_numpy(copy=True)
        off_times[self._stored["row"]] = self._stored["off_time"]
        return self.history.races.assign(off_time=off_times)

    def stored_tables(self) -> Tables:
        """Return the history's tables, with a row in `races` for each recorded race that it lacks."""
        tables = replace(self.history, races=self.timed_races).tables()
        unstored = conform("races", self._races.loc[self._races["row"] < 0, [*RACE_KEY, "off_time"]])
        return replace(tables, races=pd.concat([tables.races, unstored], ignore_index=True))

    def race_keys(self) -> pd.DataFrame:
        """Return the date, number and venue of every recorded race."""
        return self._races[RACE_KEY]

    def rows(self, table: str, stored: pd.DataFrame, renumbered: bool) -> Iterator[pd.DataFrame]:
        """Yield every recorded row of `odds` or `pool_sizes` that the `stored` table lacks, a day at a time.

        Boards have the feed's numbers or, if `renumbered`, those under which the same horses are stored.
        """
        known = dict(iter(stored.groupby("date")))
        for day, races in self._races.groupby("date"):
            rows = self._to_history_races(self.recordings.rows(table, races), races)
            if table == "odds" and renumbered:
                rows = self._renumber(rows)
                rows = rows[~rows["combination"].str.fullmatch(r"(.*-)?0(-.*)?")]
            if table == "odds" and self.distortion:
                rows = self.distortion(rows)
            if day in known:
                # An export that was imported again holds the same readings.
                ours, theirs = (pd.MultiIndex.from_frame(frame[KEYS[table]]) for frame in (rows, known[day]))
                rows = rows[~ours.isin(theirs)]
            yield rows.drop(columns="race")

    @cached_property
    def numbers(self) -> pd.DataFrame:
        """Each `race`'s recorded `number`s, and the `stored` number of the same horse, or 0."""
        horses = self._to_history_races(self.recordings.horses(self._stored), self._stored)
        found = find_numbers(self.history, horses)
        # A horse that is not found keeps its number, unless the race's stored numbers were generated.
        stored = np.where((found > 0) | self.history.made_up[horses["race"]], found, horses["number"])
        return horses[["race", "number"]].assign(stored=stored)

    @cached_property
    def _races(self) -> pd.DataFrame:
        """The recorded races, each with its `row` in the history, or -1, and the history's venue for it."""
        races = self.recordings.races()
        rows = np.maximum(find_races(races, self.history.races), -1)
        venues = self.history.races["venue"].array.take(rows, allow_fill=True)
        races = races.assign(row=rows, venue=races["venue"].mask(rows >= 0, venues))
        # A race that the history lacks cannot be distorted, and must not show as it really was.
        return races[rows >= 0] if self.distortion else races

    @cached_property
    def _stored(self) -> pd.DataFrame:
        return self._races[self._races["row"] >= 0].sort_values("row")

    @cached_property
    def _usable(self) -> pd.DataFrame:
        """The stored races, except those with generated numbers whose recordings do not name the horses."""
        races = self._stored
        if not (made_up := self.history.made_up[races["row"]]).any():
            return races
        return races[~made_up | races["row"].isin(self.numbers["race"])]

    def _with_deadlines(
        self, races: pd.DataFrame, post_times: np.ndarray, cut_off: np.ndarray | None
    ) -> pd.DataFrame:
        """Add each race's post time, and the last moment `until` which its boards count."""
        off_times = post_times[races["row"]]
        until = off_times - np.timedelta64(1, "us")
        if cut_off is not None:
            until = np.minimum(until, cut_off[races["row"]])
        return races.assign(off_time=off_times, until=until)

    def _last_sound_boards(self, pool: str, races: pd.DataFrame) -> pd.DataFrame:
        """Return each race's last sound board. Older boards are read only where the last is unsound."""
        wanted, found = self.recordings.with_boards(pool, races), [self._sound_boards(pool, races[:0], 1)]
        for count, step in _BATCH_RACES.items():
            for batch in [wanted[start : start + step] for start in range(0, len(wanted), step)]:
                boards = self._sound_boards(pool, batch, count)
                found.append(boards[boards["read_at"] == boards.groupby("race")["read_at"].transform("max")])
                wanted = wanted[~wanted["row"].isin(boards["race"].unique())]
        return pd.concat(found).sort_values("race", kind="stable", ignore_index=True)

    def _sound_boards(self, pool: str, races: pd.DataFrame, count: int) -> pd.DataFrame:
        """Return the sound ones among each race's last `count` boards."""
        history = self.history
        odds = self._renumber(self._to_history_races(self.recordings.last_boards(pool, races, count), races))
        win, others = sound_boards(
            self.timed_races, history.fields, history.starters, history.withdrawn, odds, history.limits
        )
        boards = win if pool == "win" else others
        return self.distortion(boards) if self.distortion else boards

    def _renumber(self, odds: pd.DataFrame) -> pd.DataFrame:
        """Convert combinations to the stored numbers, with 0 for a horse that cannot be identified."""
        differing = self.numbers["race"][self.numbers["number"] != self.numbers["stored"]]
        affected = odds["race"].isin(np.union1d(differing, np.flatnonzero(self.history.made_up)))
        if not affected.any():
            return odds
        tickets = pd.MultiIndex.from_frame(odds.loc[affected, ["race", "pool", "combination"]])
        codes, distinct = tickets.factorize()
        horses = self.numbers[self.numbers["race"].isin(tickets.levels[0])]
        stored = {(race, number): own for race, number, own in horses.to_numpy().tolist()}

        def renumbered(race: int, pool: str, combination: str) -> str:
            numbers = [stored.get((race, int(number)), 0) for number in combination.split("-")]
            return "-".join(map(str, numbers if POOLS[pool].ordered else sorted(numbers)))

        combinations = pd.array([renumbered(*ticket) for ticket in distinct], TEXT)
        odds = odds.copy()
        odds.loc[affected, "combination"] = combinations.take(codes)
        return odds

    def _to_history_races(self, rows: pd.DataFrame, races: pd.DataFrame) -> pd.DataFrame:
        """Keep the rows of these races, with the history's `race` in place of the file's."""
        found = pd.Index(races["race"]).get_indexer(rows["race"])
        return rows[found >= 0].assign(race=races["row"].to_numpy()[found[found >= 0]])

    def _cached(self, slot: object, key: object, read: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        """Return `read()`, cached. To bound memory, each slot holds only the frame of its latest key."""
        if slot not in self._cache or self._cache[slot][0] != key:
            if not (path := self.recordings.database.path).exists():
                raise GayauError(
                    f"Cannot find {path}. On a cluster, race.boards() needs every worker to see it.",
                    "not_found",
                )
            self._cache[slot] = key, read()
        return self._cache[slot][1]
