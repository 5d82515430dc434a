"""A history that ends in races not yet run."""

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.tables import Tables


def with_card(history: History, card: Tables) -> tuple[History, np.ndarray]:
    """The history up to the card's first race, then the card; and the card's races in it."""
    day, race_no = card.races[["date", "race_no"]].sort_values(["date", "race_no"]).iloc[0]

    def joined(past: pd.DataFrame, coming: pd.DataFrame) -> pd.DataFrame:
        earlier = (past["date"] < day) | ((past["date"] == day) & (past["race_no"] < race_no))
        return pd.concat([past[earlier], coming])

    tables = {name: joined(past, getattr(card, name)) for name, past in history.tables()}
    whole = History.of(Tables.of(**tables), history.planted_edge)
    return whole, np.arange(len(whole.races) - len(card.races), len(whole.races))
