"""The source of odds for `predict --live`: a circuit's feed, followed race by race and recorded."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from gayau.data.cards import read_card
from gayau.data.circuits.following import STALE, Follower, follow
from gayau.data.history import History
from gayau.data.store import Store
from gayau.data.store.recordings import Recordings
from gayau.data.tables import FINISHED, WITHDRAWN, Tables
from gayau.raceday.card import check_not_real_card_on_simulation, parse_race_numbers, with_scratchings
from gayau.raceday.odds_sources import Restrictions, Update
from gayau.research.stored_races import StoredRaces
from gayau.support.errors import GayauError

_RECENT_RACES = 400
"""How far back to look for a similar race. A judgement: enough races to cover most classes and distances."""
_CLASS_COLUMNS = ["prize", "rating_band", "handicap"]
_HORSE_COLUMNS = ["sex", "country", "sire", "dam_sire", "age"]


@dataclass(eq=False)
class FeedSource:
    """Records each round of a feed's readings, and supplies the recorded boards, as a backtest sees them."""

    follower: Follower
    has_cut_off: bool
    """Whether the run has `--at`, and so decides on an older board on purpose."""
    _recordings: Recordings
    _fallback: Store
    """A temporary store, which takes the readings if the user's cannot be written."""
    _recording_warnings: list[str] = field(default_factory=list)
    _first_jockeys: dict[tuple[int, int], str] = field(default_factory=dict)
    _parsed: tuple[StoredRaces, pd.DataFrame, Tables] | None = None
    """The stored races and the feed's card as last seen, and the tables that were parsed from them."""

    @classmethod
    @contextmanager
    def open(
        cls, stored: StoredRaces, day: date | None, races: int | str | Iterable[int | str], has_cut_off: bool
    ) -> Iterator["FeedSource"]:
        """Connect to the feed and take the first round of readings."""
        with follow(stored.store.rules(), day) as follower, TemporaryDirectory() as fallback:
            follower.wanted = tuple(parse_race_numbers(races, follower.meeting.races))
            source = cls(follower, has_cut_off, Recordings.of(Store.home()), Store(Path(fallback)))
            source._record_round()
            yield source

    def read(self, stored: StoredRaces) -> Update:
        follower, day = self.follower, self.follower.meeting.day
        followed = follower.followed or [max(follower.wanted or follower.meeting.races)]
        card = self._with_news(self._parsed_card(stored), min(followed))
        chosen = np.flatnonzero(card.races["race_no"].isin(followed))
        if not len(chosen):
            raise GayauError(f"{follower.publisher} lists no runners for race {followed[0]}.", "no_data")
        odds, pool_sizes = self._recordings.readings(day, day, thinned=True, race_nos=followed)
        warnings = list(self._recording_warnings)
        if follower.fault:
            warnings.append(f"{follower.fault} Still trying.")
        changes = self._jockey_changes(card, followed)
        return Update(card, chosen, odds, pool_sizes, warnings, changes, follower.meeting.legs)

    def now(self) -> datetime:
        return self.follower.now()

    def restrictions(self, update: Update, read_at: np.ndarray) -> Restrictions:
        follower, stale_before = self.follower, np.datetime64(self.now() - STALE)
        barred, shut_pools, ended = {}, {}, []
        for row, board_time in zip(update.chosen.tolist(), read_at, strict=True):
            race_no = update.card.races["race_no"].iloc[row]
            if obstacle := follower.obstacle(race_no):
                barred[row] = obstacle
            elif board_time < stale_before and not self.has_cut_off:
                # The feed is current, so its newer boards must have been rejected as unsound.
                barred[row] = "The latest odds are faulty"
            shut_pools[row] = follower.shut_pools(race_no)
            if follower.meeting.races[race_no].has_ended:
                ended.append(row)
        return Restrictions(barred, shut_pools, ended)

    def wait(self, deadline: datetime | None) -> bool:
        """Take the next round of readings. Near the off they are seconds apart, so no deadline is needed."""
        if self.follower.over:
            return False
        self.follower.wait()
        self._record_round()
        return True

    def _record_round(self) -> None:
        readings = self.follower.read()
        try:
            self._recordings.add(readings)
        except GayauError as error:
            self._recording_warnings = [f"The odds are not being recorded. {error}"]
            self._recordings = Recordings.of(self._fallback)
            self._recordings.add(readings)

    def _parsed_card(self, stored: StoredRaces) -> Tables:
        """Parse the feed's card if it or the store has changed. Skipping that saves 0.3 s a redraw."""
        text = self.follower.meeting.card
        if not (self._parsed and self._parsed[0] is stored and self._parsed[1].equals(text)):
            tables = read_card(text, stored.store)
            check_not_real_card_on_simulation(tables, stored.history)
            self._parsed = stored, text, _fill_from_history(tables, stored.history)
        return self._parsed[2]

    def _with_news(self, card: Tables, first_race: int) -> Tables:
        """Apply the latest scratchings and off times, and the placings of the races before `first_race`."""
        meeting = self.follower.meeting
        keys = list(zip(card.runners["race_no"].tolist(), card.runners["number"].tolist(), strict=True))
        card = with_scratchings(card, pd.Series(keys).isin(self.follower.scratched()).to_numpy())
        results = [meeting.results.get(key) if key[0] < first_race else None for key in keys]
        position, odds = np.array([result or (None, None) for result in results], float).T
        finished = ~card.runners["status"].isin(WITHDRAWN) & (position > 0)
        status = card.runners["status"].mask(finished, FINISHED)
        off_times = [meeting.races[race_no].off_time for race_no in card.races["race_no"]]
        return replace(
            card,
            runners=card.runners.assign(position=position, win_odds=odds, status=status),
            races=card.races.assign(off_time=np.array(off_times, "datetime64[us]")),
        )

    def _jockey_changes(self, card: Tables, followed: list[int]) -> list[str]:
        """Describe each starter of the followed races whose jockey is not the one that was first listed."""
        changes = []
        for runner in card.runners.dropna(subset="jockey").itertuples():
            first = self._first_jockeys.setdefault((runner.race_no, runner.number), runner.jockey)
            if first != runner.jockey and runner.race_no in followed and runner.status not in WITHDRAWN:
                changes.append(
                    f"Race {runner.race_no}, no. {runner.number}: {runner.jockey} rides in place of {first}."
                )
        return changes


def _fill_from_history(card: Tables, history: History) -> Tables:
    """Fill in the columns that the model was trained on and that a feed does not give.

    A race copies the last one of its class and distance, and a horse copies its own last run.
    """
    races, recent = card.races, history.races.tail(_RECENT_RACES)
    for keys, columns in (
        (["race_class", "distance"], _CLASS_COLUMNS),
        (["race_class"], _CLASS_COLUMNS),
        (["venue"], ["direction", "jumps"]),
    ):
        races = races.fillna(races[keys].join(recent.groupby(keys)[columns].last(), on=keys)[columns])
    runners = card.runners
    runs = history.starters[history.starters["horse_id"].isin(runners["horse_id"].dropna())]
    # A horse is taken to age by one year each season.
    born = history.races["season"].to_numpy()[runs["race"]] - runs["age"]
    last = runs.assign(age=history.rules.season_of(races["date"])[0] - born).groupby("horse_id").last()
    known = runners[["horse_id"]].join(last[_HORSE_COLUMNS], on="horse_id")
    return replace(card, races=races, runners=runners.fillna(known))
