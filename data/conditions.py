"""What is known of each race before the off, by name."""

import pandas as pd

from gayau.data.history import History
from gayau.data.tables import COLUMNS


def race_conditions(history: History, asked: str = "") -> pd.DataFrame:
    """The races table's own columns, and a few that follow from them and from the card.

    `has_board` counts recorded boards, which must be read first, only if the text that is `asked` names it.
    """
    boarded = history.races["sound_preoff"]
    if "has_board" in asked.lower():
        boarded = history.board("preoff").priced(history.fields)
    races, dates = history.races, history.races["date"].dt
    return races[list(COLUMNS["races"])].assign(
        season=races["season"].map(history.rules.season_name),
        year=dates.year,
        month=dates.month,
        weekday=dates.day_name(),
        starters=history.fields.sizes,
        has_board=boarded,
    )
