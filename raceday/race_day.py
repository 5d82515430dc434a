"""`predict`: probabilities and tickets for races that are not yet run."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from gayau.data.importing.cells import conditions
from gayau.data.importing.readers.odds.file import read_odds
from gayau.data.locating import find_races
from gayau.data.tables import COLUMNS, KEYS, Tables
from gayau.raceday import card_changes, card_checks, timing
from gayau.raceday.advice import Closed, Prediction, advice
from gayau.raceday.appending import has_result
from gayau.raceday.meeting import Meeting
from gayau.raceday.ticket_book import TicketBook
from gayau.research.races import Stored
from gayau.research.spec import RunSpec
from gayau.research.strategies import AnyStrategy
from gayau.support import limits
from gayau.support.arguments import as_list
from gayau.support.digests import digest
from gayau.support.errors import GayauError, unknown
from gayau.support.files.cache import remembered

Card: TypeAlias = str | Path | date | pd.DataFrame
OddsFile: TypeAlias = str | Path | pd.DataFrame

_POLL_SECONDS = 0.1


def predict(card: Card, *, odds_file: OddsFile | None = None, **choices: Any) -> Prediction:
    """Forecast a card, given as a file, a table or a date to fetch, and stake it by a strategy.

    Odds come from the card or from `odds_file`, and a race without them is decided on the card alone.
    `choices` are those of `RaceDay.open`, which also answers quickly again as odds change.
    """
    return RaceDay.open(card, **choices).predict(odds_file)


@dataclass(eq=False, repr=False)
class RaceDay:
    """A card and a strategy. The first prediction takes seconds, and one on new odds far less."""

    stored: Stored
    spec: RunSpec
    card: Tables
    asked: np.ndarray
    """The rows of the card's races that `races` and `venues` leave."""
    by_number: bool
    book: TicketBook
    _meeting: Meeting | None = None

    @classmethod
    def open(
        cls,
        card: Card,
        *,
        strategy: AnyStrategy = "ev",
        races: Iterable[int | str] = (),
        venues: str | Iterable[str] | None = None,
        journal: bool = False,
        mapping: dict[str, str] | None = None,
        date_order: str | None = None,
        **choices: Any,
    ) -> "RaceDay":
        """`races` and `venues` keep only those of the card, and `journal` records the advised tickets.

        `mapping` and `date_order` are as in `import_data`, and `choices` as in `backtest`.
        """
        spec = RunSpec.of(strategy, **choices)
        stored = spec.open()
        book = TicketBook.open(stored, spec, journal)
        tables = _card(card, stored, mapping, date_order)
        card_checks.refuse_real_card_on_simulation(stored.history, tables)
        listed = _at_venues(tables.races, as_list(venues))
        race_nos = card_checks.race_numbers(races, listed["race_no"])
        asked = listed.index[listed["race_no"].isin(race_nos or listed["race_no"])].to_numpy()
        return cls(stored, spec, tables, asked, bool(race_nos), book)

    def predict(self, odds_file: OddsFile | None = None) -> Prediction:
        self.stored = self.stored.current()
        (card, odds), chosen = self._apart, self._chosen()
        if odds_file is not None:
            zone = self.spec.rules.time_zone
            given = read_odds(odds_file, card.runners, card.races.take(chosen), zone)
            card = card_changes.scratched(card, given.scratched)
            odds = _overruled(odds, _timed(given.boards, card.races, odds_file, zone), card.races)
        self._meeting = meeting = Meeting.again(self._meeting, self.stored, self.spec, card, chosen[0])
        tote, now = meeting.tote(odds), timing.local_time(self.spec.rules)
        return advice(meeting, tote, chosen, self.book, Closed(once_off=not self.by_number), now)

    def watch(self, odds_file: str | Path) -> Iterator[Prediction | GayauError]:
        """A prediction, or what is wrong with the file: now, whenever it is saved, and as a race's tickets
        freeze or it goes off. This never ends.
        """
        seen: object = ()
        due: list[datetime] = []
        while True:
            state, now = _state(Path(odds_file).expanduser()), timing.local_time(self.spec.rules)
            if state == seen and not (due and min(due) <= now):
                time.sleep(_POLL_SECONDS)
                continue
            seen, due = state, []
            try:
                prediction = self.predict(odds_file)
            except GayauError as error:
                yield error
                continue
            moments = pd.concat([prediction.races["freezes"], prediction.races["off_time"]])
            due = moments[moments > prediction.as_of].tolist()
            yield prediction

    @cached_property
    def _apart(self) -> tuple[Tables, pd.DataFrame]:
        return card_changes.without_odds(self.card), card_changes.odds_on(self.card)

    def _chosen(self) -> np.ndarray:
        """Part way through a meeting, the races that are left, unless others were asked for by number."""
        (run,) = has_result(self.stored.history, self.card.races.take(self.asked)).nonzero()
        left = self.asked[run.max(initial=-1) + 1 :]
        return left if len(left) and not self.by_number else self.asked


def _card(card: Card, stored: Stored, mapping: dict[str, str] | None, date_order: str | None) -> Tables:
    """A card's file is read once, however often it is asked about."""

    def read() -> dict[str, pd.DataFrame]:
        from gayau.data.cards import read_card

        return dict(read_card(card, stored.store, mapping, date_order))

    path = Path(card).expanduser() if isinstance(card, str | Path) else None
    if not (path and path.is_file()):
        return Tables(**read())
    made_from = digest(limits.read_file(path)), path.name, mapping or {}, date_order, stored.generation
    return Tables.of(**remembered(stored.store.folder / "cards", made_from, COLUMNS, read))


def _at_venues(races: pd.DataFrame, venues: list[str]) -> pd.DataFrame:
    named = {conditions.venue(venue): venue for listed in venues for venue in listed.split(",")}
    for venue in named.keys() - set(races["venue"]):
        raise unknown("venue on the card", named[venue], filter(None, races["venue"].unique()))
    return races[races["venue"].isin(named)] if named else races


def _overruled(own: pd.DataFrame, given: pd.DataFrame, races: pd.DataFrame) -> pd.DataFrame:
    """Half of one board and half of another is no board, so a race's odds are the file's or the card's."""
    if own.empty:
        return given
    priced = find_races(given[given["pool"] == "win"], races)
    kept = own[~np.isin(find_races(own, races), priced)]
    return pd.concat([kept, given]).drop_duplicates(KEYS["odds"], keep="last")


def _timed(boards: pd.DataFrame, races: pd.DataFrame, source: OddsFile, zone: str) -> pd.DataFrame:
    """Odds in a file that was saved on race day, before the off, were read when it was saved."""
    state = None if isinstance(source, pd.DataFrame) else _state(Path(source).expanduser())
    if state is None or races["off_time"].isna().all():
        return boards
    saved = pd.Timestamp(datetime.fromtimestamp(state[1] // 10**9, ZoneInfo(zone)).replace(tzinfo=None))
    off = races["off_time"].to_numpy()[find_races(boards, races)]
    in_time = boards["read_at"].isna() & (boards["date"] <= saved) & (off > saved)
    return boards.assign(read_at=boards["read_at"].mask(in_time, saved))


def _state(path: Path) -> tuple[int, int, int] | None:
    """Changes whenever the file is saved, in place or by a rename over it."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
