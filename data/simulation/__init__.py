"""Seeded, simulated racing under the default circuit's rules: careers, races, a crowd and its tote.

Unless it says otherwise, each constant in this package is a judgement, made so that the results resemble real
ones. The tests pin the resemblance: favourites win 31% of races, and a field's 1/odds sum to 1.23.
"""

import numpy as np
import pandas as pd

from gayau.data.rules import load_rules
from gayau.data.simulation import meetings, tabulation
from gayau.data.simulation.careers import Population, Runs
from gayau.data.tables import Tables
from gayau.support.errors import GayauError

DEFAULT_RACES = 3_200
DEFAULT_EDGE = 1.0
_MAX_RACES = 500_000
_MAX_EDGE = 5.0
_FIELD_SIZES = (8, 40)
_TIMED_SEASONS = 3


def simulate(
    races: int = DEFAULT_RACES,
    edge: float = DEFAULT_EDGE,
    seed: int = 0,
    *,
    field_size: int = 14,
    figure_5: bool = False,
) -> Tables:
    """Simulate exactly `races` races of up to `field_size` runners, the last of them in 2023/24.

    `edge` scales what the crowd misses; at 0, nothing beats the take. `figure_5` also hides from the crowd
    the rule of weight and class changes in Figure 5 of the Ga Yau paper.
    """
    _check_range("The number of races", races, 1, _MAX_RACES)
    _check_range("The edge", edge, 0, _MAX_EDGE, whole=False)
    _check_range("The seed", seed, 0, 2**63 - 1)
    _check_range("The field size", field_size, *_FIELD_SIZES)

    rng, rules = np.random.default_rng(seed), load_rules()
    regions = meetings.regions_for(races)
    population = Population(rng, regions, field_size, edge, figure_5)
    calendar, seasons = list(meetings.seasons(races, regions)), []
    for seasons_left, days in zip(range(len(calendar), 0, -1), calendar, strict=True):
        runs = Runs.concatenate([population.race_day(day) for day in days], limit=races)
        seasons.append(tabulation.tabulate(runs, rules, rng, timed=seasons_left <= _TIMED_SEASONS))
        races -= len(runs.day)
    return Tables.of(**{name: pd.concat([season[name] for season in seasons]) for name in seasons[0]})


def _check_range(what: str, value: float, low: float, high: float, whole: bool = True) -> None:
    kinds = (int, np.integer) if whole else (int, float, np.integer, np.floating)
    if not isinstance(value, kinds) or not low <= value <= high:
        kind = "whole number" if whole else "number"
        raise GayauError(f"{what} cannot be {value!r}. Choose a {kind} from {low:,} to {high:,}.")
