"""Off times, which the Racing Post prints on Britain's clock and without am or pm."""

import numpy as np
import pandas as pd

_HALF_DAY = 12 * 60
_FIRST_HOUR_AT_HOME = 10
_FIRST_HOURS = {
    country: hour
    for hour, countries in {
        0: "AUS NZ",
        1: "JPN KOR MAC MAL SIN",
        4: "HK IND",
        8: "BHR KSA MAU OMN QA UAE",
        15: "ARG BRZ CAN CHI PER URU USA",
    }.items()
    for country in countries.split()
}
"""The hour in Britain at which each country's racing begins. It is over within twelve."""


def minutes_of_day(shown: np.ndarray, country: pd.Series) -> np.ndarray:
    """The minutes from midnight to each off, given those on the clock's face.

    A race in the Americas may be run after Britain's midnight, and so give more than a day's.
    """
    first = 60 * country.map(_FIRST_HOURS).fillna(_FIRST_HOUR_AT_HOME).to_numpy(float)
    return first + (shown - first) % _HALF_DAY
