"""What is known of each race before the off, by name."""

import pandas as pd

from gayau.data.history import History
from gayau.data.tables import COLUMNS


def race_conditions(history: History) -> pd.DataFrame:
    """The races table's own columns, and a few that follow from them and from the card."""
    races, dates = history.races, history.races["date"].dt
    return races[list(COLUMNS["races"])].assign(
        season=races["season"].map(history.rules.season_name),
        year=dates.year,
        month=dates.month,
        weekday=dates.day_name(),
        starters=history.fields.sizes,
        has_board=races["sound_preoff"],
    )
