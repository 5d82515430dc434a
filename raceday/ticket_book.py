"""Tracking the tickets of one run of `predict` from one redraw to the next."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import product

import pandas as pd

from gayau.data.history import History
from gayau.data.horses import horses_in
from gayau.data.store import Store
from gayau.data.store.journal import Advice, Journal, Race, Ticket, Timing
from gayau.raceday.journal.advising import Adviser, record_advice
from gayau.raceday.journal.matching import find_ticket_races, is_rescheduled, race_keys
from gayau.research.spec import RunSpec
from gayau.research.stored_races import StoredRaces


@dataclass(frozen=True, eq=False)
class TicketBook:
    """An adviser's tickets, held in the journal, or in memory without `--journal` or while it fails."""

    adviser: Adviser
    journal: Journal
    journalled: bool
    """Whether advice is recorded in the journal."""
    _unrecorded: dict[Race, list[Ticket]] = field(default_factory=dict)
    """The latest advice on each race, if the journal does not hold it."""
    _recorded: dict[Race, list[Ticket]] = field(default_factory=dict)
    """What the journal last held, in case it becomes unreadable."""

    @classmethod
    def open(cls, stored: StoredRaces, spec: RunSpec, journalled: bool) -> "TicketBook":
        """Open the book, failing before any advice is given if the journal is wanted and unwritable."""
        book = cls(Adviser.of(spec, stored.history.simulated), Journal.of(Store.home()), journalled)
        if journalled:
            record_advice(book.journal, book.adviser, [])
        return book

    def standing(self, days: set[date]) -> list[Ticket]:
        """Return the journal's standing tickets on these days, whoever made them."""
        found = [ticket for day in sorted(days) for ticket in self.journal.standing(day)[0]]
        return [ticket for ticket in found if self.adviser.simulated or not ticket.simulated]

    def as_recorded(self, races: pd.DataFrame, history: History) -> pd.DataFrame:
        """Return the races, which are indexed by row in the history, with the numbers that the journal has.

        These differ after a delay where a race's number is its off time.
        """
        numbers = races["race_no"].copy()
        for day in set(races["date"].dt.date):
            cards = self.journal.cards(day)
            gone = cards.keys() - race_keys(history.races[history.between(day, day)])
            for (race, new), old in product(zip(races.index, race_keys(races), strict=True), gone):
                if new not in cards and is_rescheduled(old, cards[old], new, horses_in(history, race)):
                    numbers[race] = old.race_no
        return races.assign(race_no=numbers)

    def latest(self, races: pd.DataFrame, standing: list[Ticket] | None) -> list[list[Ticket]]:
        """Return the adviser's tickets in each race. `standing` is None if the journal cannot be read."""
        keys = race_keys(races)
        if self.journalled and standing is not None:
            own = list(filter(self.adviser.owns, standing))
            rows = find_ticket_races(own, races)
            for row, key in enumerate(keys):
                self._recorded[key] = [ticket for ticket, at in zip(own, rows, strict=True) if at == row]
        return [self._unrecorded.get(key, self._recorded.get(key, [])) for key in keys]

    def staked_elsewhere(self, races: pd.DataFrame, standing: list[Ticket], in_time: bool) -> float:
        """Return the first day's stakes, except the adviser's own in these races.

        Hindsight uses no real money, so it is left out too when the advice is `in_time`.
        """
        day = races["date"].iloc[0].date() if len(races) else None
        return sum(
            ticket.stake
            for ticket, row in zip(standing, find_ticket_races(standing, races), strict=True)
            if ticket.race.date == day
            and not (row >= 0 and self.adviser.owns(ticket))
            and not (in_time and ticket.timing != Timing.IN_TIME)
        )

    def enter(self, advice: Sequence[Advice]) -> list[int | None]:
        """Store the advice, and return each ticket's number in the journal, or None if it is not there."""
        for each in advice:
            self._unrecorded[each.race] = each.tickets
        if not self.journalled:
            return [None for each in advice for _ in each.tickets]
        numbers = record_advice(self.journal, self.adviser, advice)
        for each in advice:
            self._recorded[each.race] = self._unrecorded.pop(each.race)
        return numbers
