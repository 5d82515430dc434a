"""The race-day loop: read a source of odds, advise, and wait for the next change."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

import pandas as pd

from gayau.raceday.advice import Prediction, advise_races
from gayau.raceday.meeting import Meeting
from gayau.raceday.odds_sources import OddsSource
from gayau.raceday.ticket_book import TicketBook
from gayau.research.spec import RunSpec
from gayau.support.errors import GayauError


class Predictor:
    """One run's advice through a race day. It reuses the forecasts and tracks its tickets between calls."""

    def __init__(self, spec: RunSpec, journal: bool) -> None:
        self.spec = spec
        self.stored = spec.open()
        self._book = TicketBook.open(self.stored, spec, journal)
        self._meeting: Meeting | None = None

    def predict(self, source: OddsSource) -> Prediction:
        """Advise on the source's latest odds."""
        # Another command may have fetched the day's earlier results since the last call.
        self.stored = self.stored.refreshed()
        update = source.read(self.stored)
        meeting, first = self._meeting, update.chosen[0]
        if not (meeting and meeting.matches(self.stored, update.card, first)):
            meeting = self._meeting = Meeting(self.stored, self.spec, update.card, first)
        tote = meeting.tote(update.odds, update.pool_sizes)

        # The clock is read only now, since a first forecast or a scratching takes seconds.
        now = source.now()
        read_at = tote.forecasts.board.read_at[meeting.races[update.chosen]]
        restrictions = source.restrictions(update, read_at)
        prediction = advise_races(meeting, tote, update.chosen, self._book, restrictions, now)
        warnings = [*prediction.warnings, *update.warnings]
        return replace(prediction, warnings=warnings, changes=list(update.jockey_changes))

    def follow(self, source: OddsSource) -> Iterator[Prediction | GayauError]:
        """Yield a prediction after each change, or the error that prevented one, until the source ends."""
        deadline = None
        while source.wait(deadline):
            result: Prediction | GayauError
            try:
                result = self.predict(source)
                deadline = _next_deadline(result)
            except GayauError as error:
                result, deadline = error, None
            yield result


def _next_deadline(prediction: Prediction) -> datetime | None:
    """Return when the next race's tickets freeze or it goes off, whichever comes first."""
    moments = pd.concat([prediction.races["freezes"], prediction.races["off_time"]])
    return min(moments[moments > prediction.as_of], default=None)
