"""The public functions for journaling."""

from gayau.raceday.journal.editing import journal_add as journal_add
from gayau.raceday.journal.editing import journal_remove as journal_remove
from gayau.raceday.journal.report import journal as journal
