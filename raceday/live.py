"""`predict --live`: a meeting followed race by race on the Club's odds."""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from gayau.api.storing.recording import open_feed
from gayau.data.cards import read_card
from gayau.data.circuits.hong_kong.live import club
from gayau.data.circuits.hong_kong.live.feed import STALE, Feed
from gayau.data.store import Store
from gayau.data.store.recordings import Recordings
from gayau.data.tables import FINISHED, WITHDRAWN, Tables
from gayau.raceday import card_changes, card_checks
from gayau.raceday.advice import Closed, Prediction, advice
from gayau.raceday.meeting import Meeting
from gayau.raceday.ticket_book import TicketBook
from gayau.research.races import Stored
from gayau.research.spec import RunSpec
from gayau.research.strategies import AnyStrategy
from gayau.support.arguments import Day, as_day
from gayau.support.errors import GayauError

_ENDED = (club.State.CLOSED, club.State.ABANDONED)


def predict_live(
    day: Day,
    *,
    strategy: AnyStrategy = "ev",
    races: Iterable[int | str] = (),
    journal: bool = False,
    **choices: Any,
) -> Generator[Prediction | GayauError, None, None]:
    """A prediction for the next race to go, or for the `races`, after each reading, until betting closes.

    Every board is recorded. `choices` are as in `backtest`. A mistake that may pass is given, not raised.
    """
    spec = RunSpec.of(strategy, **choices)
    stored = spec.open()
    book = TicketBook.open(stored, spec, journal)
    with open_feed(stored.store.rules(), as_day(day)) as feed, TemporaryDirectory() as spare:
        feed.wanted = tuple(card_checks.race_numbers(races, pd.Series(list(feed.meeting.races))))
        night = _Night(stored, spec, feed, book, Recordings.of(Store.home()), Store(Path(spare)))
        night.read()
        # What stops the very first prediction is a wrong choice, and will not pass.
        yield night.prediction()
        while not feed.over:
            feed.wait()
            night.read()
            try:
                yield night.prediction()
            except GayauError as error:
                yield error


@dataclass(eq=False)
class _Night:
    stored: Stored
    spec: RunSpec
    feed: Feed
    book: TicketBook
    recordings: Recordings
    spare: Store
    """Takes the readings if the user's store cannot."""
    unrecorded: list[str] = field(default_factory=list)
    jockeys: dict[tuple[int, int], str] = field(default_factory=dict)
    """As they were first read."""
    _card: tuple[Stored, pd.DataFrame, Tables] | None = None
    _meeting: Meeting | None = None

    def read(self) -> None:
        readings = self.feed.read()
        try:
            self.recordings.add(readings)
        except GayauError as error:
            self.unrecorded = [f"The odds are not being recorded. {error}"]
            self.recordings = Recordings.of(self.spare)
            self.recordings.add(readings)

    def prediction(self) -> Prediction:
        self.stored, feed = self.stored.current(), self.feed
        numbers, day = list(feed.meeting.races), feed.meeting.day
        followed = feed.followed or [max(feed.wanted or numbers)]
        card = self._current_card(min(followed))
        chosen = np.flatnonzero(card.races["race_no"].isin(followed))
        if not len(chosen):
            raise GayauError(f"The Club lists no runners for race {followed[0]}.")
        self._meeting = meeting = Meeting.again(self._meeting, self.stored, self.spec, card, chosen[0])
        tote = meeting.tote(*self.recordings.readings(day, day, thinned=True, race_nos=followed))

        # Only now are the odds' ages judged, since a first forecast or a scratching takes a while.
        now, closed, shut = club.now(), {}, {}
        for row, race_no in zip(chosen.tolist(), card.races["race_no"].take(chosen), strict=True):
            passed_over = not self.spec.at and tote.forecasts.board.read_at[
                meeting.races[row]
            ] < np.datetime64(now - STALE)
            if obstacle := feed.obstacle(race_no) or ("The latest odds are faulty" if passed_over else None):
                closed[row] = obstacle
            shut[row] = feed.shut_pools(race_no)
        ended = card.races["race_no"].map(lambda no: feed.meeting.races[no].state in _ENDED)
        result = advice(meeting, tote, chosen, self.book, Closed(closed, shut, ended.index[ended]), now)
        fault = [f"{feed.fault} Still trying."] if feed.fault else []
        return replace(
            result,
            warnings=[*result.warnings, *self.unrecorded, *fault],
            changes=self._changes(result.runners),
        )

    def _current_card(self, first: int) -> Tables:
        """With the scratchings so far, and the placings of the races before the `first` to be advised on."""
        meeting, history = self.feed.meeting, self.stored.history
        if not (self._card and self._card[0] is self.stored and self._card[1].equals(meeting.card)):
            tables = read_card(meeting.card, self.stored.store)
            card_checks.refuse_real_card_on_simulation(history, tables)
            self._card = self.stored, meeting.card, card_changes.completed(tables, history)
        card = self._card[2]
        keys = list(zip(card.runners["race_no"].tolist(), card.runners["number"].tolist(), strict=True))
        card = card_changes.scratched(card, pd.Series(keys).isin(self.feed.scratched()).to_numpy())
        results = [meeting.results.get(key) if key[0] < first else None for key in keys]
        position, odds = np.array([result or (None, None) for result in results], float).T
        ran = ~card.runners["status"].isin(WITHDRAWN)
        runners = card.runners.assign(
            position=position,
            win_odds=odds,
            status=card.runners["status"].mask(ran & (position > 0), FINISHED),
        )
        offs = [meeting.races[race_no].off_time for race_no in card.races["race_no"]]
        return replace(
            card, runners=runners, races=card.races.assign(off_time=np.array(offs, "datetime64[us]"))
        )

    def _changes(self, runners: pd.DataFrame) -> list[str]:
        assert self._card
        for runner in self._card[2].runners.dropna(subset="jockey").itertuples():
            self.jockeys.setdefault((runner.race_no, runner.number), runner.jockey)
        return [
            f"Race {runner.race_no}, no. {runner.number}: {runner.jockey} rides in place of {was}."
            for runner in runners.dropna(subset="jockey").itertuples()
            if (was := self.jockeys[runner.race_no, runner.number]) != runner.jockey
        ]
