"""Seasons, which run from August to July and go by the year that they start in."""

import numpy as np
from numpy.typing import ArrayLike

_MONTHS_BEFORE_AUGUST = 7


def season_of(dates: ArrayLike) -> np.ndarray:
    """The season of each date."""
    months = np.asarray(dates).astype("datetime64[M]").astype(np.int64)
    return (months - _MONTHS_BEFORE_AUGUST) // 12 + 1970


def season_name(season: int) -> str:
    """2016 is '2016/17'."""
    return f"{season}/{(season + 1) % 100:02d}"
