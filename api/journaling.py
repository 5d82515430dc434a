"""`journal`: the tickets that were advised or placed, and how they did."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from gayau.api.parameters import with_shared_keywords
from gayau.data.rules import Rules
from gayau.raceday.journal import report
from gayau.raceday.journal.expectations import Expected as Expected
from gayau.raceday.journal.report import JournalReport
from gayau.research.stored_races import open_store
from gayau.support.arguments import Day


@with_shared_keywords
def journal(
    *,
    start: Day = None,
    end: Day = None,
    rebate: bool = False,
    commission: float | None = None,
    by: str | Iterable[str] | None = None,
) -> JournalReport:
    """Settle the journal by the stored results, and return its `tickets`, `bets`, `ledger` and `summary`.

    Args:
        rebate: Whether to apply the tote's rebates even on days when `predict` was not given them.
        commission: An exchange's charge on net winnings. The default is the one that `predict` was given.
    """
    return report.journal(start=start, end=end, rebate=rebate, commission=commission, by=by)


@with_shared_keywords
def journal_add(
    day: Day,
    race: int | str,
    pool: str,
    selection: str | int | Iterable[int],
    stake: float | str,
    *,
    venue: str | None = None,
    odds: float | str | None = None,
    flexi: bool = False,
    horses: str | Iterable[str] | None = None,
    legs: str | Iterable[int] | None = None,
) -> pd.DataFrame:
    """Record a ticket that was placed, and return it as one row with its `ticket` number.

    Args:
        day: The day of the race.
        race: The race's number or, where races go by it, its off time. Of several races, it is the first.
        pool: The pool's name, such as `win` or `quinella`, or two, as in `win+place`.
        selection: The runners, such as `7`, `'1,4,7'`, `'3-7'`, `'box 1, 3, 7'`, `'banker 3 with 1, 7'` or
            `'8 > 3,5 > 1,2,3,5'`, with `/` between legs.
        stake: The money on each combination, or the stake as `predict` prints it.
        venue: The course, which is needed where several race on one day.
        odds: The odds on show when a single bet was placed.
        flexi: Whether `stake` is the total for the whole ticket.
        horses: The selection's horses, lowest number first, for results that lack the runners' numbers.
        legs: The races of a ticket over several, such as `'4/6'`, if they are not consecutive.
    """
    # Editing imports the parsers of cells, which a report does without.
    from gayau.raceday.journal.editing import add_ticket

    return add_ticket(day, race, pool, selection, stake, venue, odds, flexi, horses, legs)


def journal_remove(*numbers: int | Sequence[int]) -> pd.DataFrame:
    """Strike out tickets that were not placed, and return them. `predict` will not record them again.

    Args:
        numbers: The tickets' numbers in the journal, or a list of them. If any is unknown, none goes.
    """
    from gayau.raceday.journal.editing import remove_tickets

    return remove_tickets([number for each in numbers for number in np.ravel(each).tolist()])


def stored_rules() -> Rules:
    """Return the rules of the current store, by which a report writes a ticket."""
    return open_store().rules()
