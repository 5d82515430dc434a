"""The 33 features of Ga Yau's Figure 4, under its names."""

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.model.features.entries import Entries
from gayau.model.features.lags import finishing_positions, lags
from gayau.model.features.past import Columns, at, key_of
from gayau.model.inputs import Inputs


def ga_yau_features(history: History) -> Inputs:
    """All but the first as `form`. That one, `win_odds`, is the board, which a network takes from `odds`."""
    entries = Entries(history)
    fields, horse, trainer, course = entries.fields, entries.horse, entries.trainer, entries.course
    distance, going = (key_of(history.races[name])[fields.race] for name in ("distance", "going"))
    position = finishing_positions(entries)
    # A trainer's result in a race is that of the best stablemate.
    best = pd.Series(position).groupby(key_of(fields.race, trainer)).transform("min").to_numpy()
    time = history.starters["finish_time"].to_numpy()
    time = np.where(time > 0, time, np.nan)
    fastest = -fields.max(np.nan_to_num(-time, nan=-np.inf))[fields.race]

    def recent(name: str, values: np.ndarray, depth: int, *parts: np.ndarray) -> Columns:
        past = at(values, lags(entries, depth, *parts))
        return {f"{name}_{lag + 1}": past[:, lag] for lag in range(depth)}

    columns = {
        "draw": entries.stall,
        "d_actual_weight": entries.weight - entries.last(entries.weight),
        "d_horse_weight": entries.body_weight - entries.last(entries.body_weight),
        **recent("horse_rec", position, 3, horse),
        **recent("horse_relative_finish_time", time / fastest, 3, horse),
        "d_horse_date": entries.rest,
        "horse_seniority": entries.day - pd.Series(entries.day).groupby(horse).transform("first").to_numpy(),
        **recent("jockey_rec", position, 3, entries.jockey),
        **recent("horse_dist_rec", position, 2, horse, distance),
        **recent("horse_dist_course_rec", position, 3, horse, distance, course),
        **recent("horse_dist_course_going_rec", position, 1, horse, distance, course, going),
        **recent("trainer_rec", best, 3, trainer),
        **recent("trainer_dist_rec", best, 3, trainer, distance),
        **recent("trainer_dist_course_rec", best, 3, trainer, distance, course),
        **recent("trainer_dist_course_going_rec", best, 3, trainer, distance, course, going),
    }
    form = np.stack(list(columns.values()), axis=1, dtype=np.float32)
    return Inputs(fields, {"form": form}, names={"form": list(columns)})
