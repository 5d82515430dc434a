"""Seeded, invented racing in the manner of Hong Kong's: careers, races, a crowd and its tote."""

import numpy as np
import pandas as pd

from gayau.data.rules import load_rules
from gayau.data.simulation import meetings, write_up
from gayau.data.simulation.careers import Population, Runs
from gayau.data.simulation.edge import Planted
from gayau.data.tables import Tables
from gayau.support.errors import GayauError

DEFAULT_RACES = 3_200
DEFAULT_EDGE = 1.0
MOST_RACES = 500_000
MOST_EDGE = 5.0
FIELD_SIZES = (8, 40)
_TIMED_SEASONS = 3


def simulate(
    races: int = DEFAULT_RACES,
    edge: float = DEFAULT_EDGE,
    seed: int = 0,
    *,
    field_size: int = 14,
    figure_5: bool = False,
) -> Tables:
    """Exactly `races` races of up to `field_size` runners, the last of them in 2023/24.

    `edge` scales what the crowd misses; at 0, nothing beats the take. `figure_5` also hides from the crowd
    the rule of weight and class changes in Figure 5 of the Ga Yau paper.
    """
    _check("The number of races", races, 1, MOST_RACES)
    _check("The edge", edge, 0, MOST_EDGE, whole=False)
    _check("The seed", seed, 0, 2**63 - 1)
    _check("The field size", field_size, *FIELD_SIZES)

    rng, rules = np.random.default_rng(seed), load_rules()
    regions = meetings.regions_for(races)
    population = Population(rng, regions, field_size, Planted(edge, figure_5))
    calendar, seasons = list(meetings.seasons(races, regions)), []
    for to_come, days in zip(range(len(calendar), 0, -1), calendar, strict=True):
        runs = Runs.joined([population.race_day(day) for day in days], first=races)
        seasons.append(write_up.write_up(runs, rules, rng, timed=to_come <= _TIMED_SEASONS))
        races -= len(runs.day)
    return Tables.of(**{name: pd.concat([season[name] for season in seasons]) for name in seasons[0]})


def _check(what: str, value: float, low: float, high: float, whole: bool = True) -> None:
    kinds = (int, np.integer) if whole else (int, float, np.integer, np.floating)
    if not isinstance(value, kinds) or not low <= value <= high:
        kind = "whole number" if whole else "number"
        raise GayauError(f"{what} cannot be {value!r}. Choose a {kind} from {low:,} to {high:,}.")
