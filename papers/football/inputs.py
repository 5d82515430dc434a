"""What the networks are told about a match."""

import numpy as np
import pandas as pd

from gayau.model.features.past import Memory, Past, key_of
from gayau.papers.football.matches import PRICES, SENTIMENT, Matches

_HALF_LIVES = (30, 365)


def match_inputs(matches: Matches) -> np.ndarray:
    """The article's 21 columns or, for seasons, the prices and each team's goals in earlier matches."""
    frame = matches.frame
    if matches.from_article:
        return frame[["total_matched", "home_price", "away_price", *SENTIMENT]].to_numpy()
    teams = pd.Series(frame[["home", "away"]].to_numpy().ravel())
    goals = frame[["home_goals", "away_goals"]].to_numpy()
    past = Past(key_of(teams), frame["date"].to_numpy().astype("datetime64[D]").astype(np.int64).repeat(2))
    form = [
        past.mean(values.ravel(), Memory(half_life=half_life, prior_rows=0)).reshape(-1, 2)
        for values in (goals, goals[:, ::-1])
        for half_life in _HALF_LIVES
    ]
    return np.column_stack([1 / frame[PRICES].to_numpy(), *form])
