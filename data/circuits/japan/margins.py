"""Lengths behind the winner, from margins that are each to the horse in front."""

import numpy as np
import pandas as pd

LENGTHS_A_SECOND = 6


def lengths_behind(
    race: np.ndarray, position: np.ndarray, margin: np.ndarray, seconds: np.ndarray
) -> np.ndarray:
    """The running total of each race's margins, whatever order the rows are in and however often given.

    The clock fills in where no figure is printed, as for 大 (over ten lengths).
    """
    rows = pd.DataFrame({"race": race, "position": position, "margin": margin, "seconds": seconds})
    placed = rows.groupby(["race", "position"])
    places = placed.max()
    first = places.index.get_level_values("position") == 1
    clock = places["seconds"] * LENGTHS_A_SECOND
    slowest_so_far = clock.groupby("race").cummax()
    steps = places["margin"].fillna(slowest_so_far.groupby("race").diff()).mask(first, 0)
    total = steps.groupby("race").cumsum(skipna=False)
    # A demoted horse has no margin, and ran faster than some who are placed before it.
    by_clock = (clock - clock.where(first).groupby("race").transform("min")).clip(lower=0)
    total = total.mask(places["margin"].isna() & (clock < slowest_so_far), by_clock)
    return np.append(total.round(2), np.nan)[placed.ngroup().fillna(-1).astype(int)]
