"""The inputs of the Ga Yau paper's models: its table of 33 features, and the raw past runs for DH_v2."""

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.model.features.entries import Entries, log_of_positive, number_in
from gayau.model.features.past import Columns, group_codes, take_or_nan
from gayau.model.features.results import call_positions, section_times
from gayau.model.inputs import Inputs

_RECENT_RIDES = 32
"""How many of a jockey's or trainer's last races DH_v2 sees. A judgement: a few meetings' worth."""


def ga_yau_features(history: History) -> Inputs:
    """Return the features of the paper's Figure 4 as `form`, under its names.

    The first of the 33, `win_odds`, is left out, since a network takes it from the board's `odds`.
    """
    entries = Entries(history)
    fields, horse, trainer, course = entries.fields, entries.horse, entries.trainer, entries.course
    distance, going = (group_codes(history.races[name])[fields.race] for name in ("distance", "going"))
    position = _finishing_positions(entries)
    # A trainer's result in a race is that of the best stablemate.
    best = pd.Series(position).groupby(group_codes(fields.race, trainer)).transform("min").to_numpy()
    time = history.starters["finish_time"].to_numpy()
    time = np.where(time > 0, time, np.nan)

    def recent(name: str, values: np.ndarray, depth: int, *parts: np.ndarray) -> Columns:
        past = take_or_nan(values, entries.earlier_runs(depth, *parts))
        return {f"{name}_{lag + 1}": past[:, lag] for lag in range(depth)}

    columns = {
        "draw": entries.stall,
        "d_actual_weight": entries.weight - entries.last(entries.weight),
        "d_horse_weight": entries.body_weight - entries.last(entries.body_weight),
        **recent("horse_rec", position, 3, horse),
        **recent("horse_relative_finish_time", time / entries.race_min(time), 3, horse),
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


def raw_runs(history: History, depth: int) -> Inputs:
    """Return `today`, the horse's `runs` and their `riders`, the connections' `rides`, and their codes.

    The latest run comes first. Codes are given in order of first appearance, so new races never change them.
    """
    entries = Entries(history)
    terms, results = _terms(entries), _run_results(entries)
    rows = entries.earlier_runs(depth, entries.horse)
    keys = {
        "horse": entries.horse,
        "jockey": entries.jockey,
        "trainer": entries.trainer,
        "trip": pd.factorize(entries.trip)[0],
    }
    field = {
        "starters": entries.size,
        "draw": entries.stall,
        "weight in the field": entries.centred(entries.weight),
    }

    categories = {
        "class": group_codes(history.races["race_class"].fillna(""))[entries.fields.race],
        "course": entries.course,
        "jockey": entries.jockey,
        "trainer": entries.trainer,
    }

    def past(values: np.ndarray, minus: np.ndarray | int = 0) -> np.ndarray:
        return (take_or_nan(values, rows).T - minus).T.astype(np.float16)

    runs = {
        "days ago": np.log1p(entries.day[:, None] - take_or_nan(entries.day, rows)).astype(np.float16),
        **{name: past(values) for name, values in (field | results).items()},
        **{f"{name} against today's": past(values, minus=values) for name, values in terms.items()},
        **{
            f"same {name}": np.where(rows >= 0, key[rows] == key[:, None], np.nan).astype(np.float16)
            for name, key in categories.items()
        },
    }
    today = field | terms | {"starts": np.log1p(entries.runs)}
    # Prizes rise with the years, so only their change from run to run means anything.
    del today["prize"]
    rides = [
        past_rides.astype(np.float16)
        for earlier in (entries.earlier_runs(_RECENT_RIDES, key) for key in (entries.jockey, entries.trainer))
        for past_rides in (take_or_nan(results["price"], earlier), take_or_nan(results["position"], earlier))
    ]
    arrays = {
        "today": np.stack(list(today.values()), -1, dtype=np.float32),
        "runs": np.stack(list(runs.values()), -1),
        "rides": np.stack(rides, -1),
        "riders": np.append(entries.jockey, -1).astype(np.int32)[rows],
        **{name: key.astype(np.int32) for name, key in keys.items()},
    }
    return Inputs(entries.fields, arrays, names={"today": list(today), "runs": list(runs)})


def _terms(entries: Entries) -> Columns:
    """Return the terms of each run, which are known before the off."""
    return {
        "distance": log_of_positive(entries.distance),
        "class": entries.grade,
        "top rating": number_in(entries.races["rating_band"], r"^\D*([0-9]{1,3})")[entries.fields.race],
        "prize": log_of_positive(entries.of_race("prize")),
        "weight": entries.weight,
        "body weight": entries.body_weight,
    }


def _run_results(entries: Entries) -> Columns:
    """Return how each run went. Only later races may see these."""
    starters, fields = entries.history.starters, entries.fields
    position = _finishing_positions(entries)
    behind = np.where(position == 1, np.nan, np.abs(starters["lengths_behind"].to_numpy()))
    lead = entries.race_min(behind)
    margin = np.where((position == 1) & np.isfinite(lead), lead, -behind)
    _, last = section_times(entries)
    early, turn = call_positions(entries)
    return {
        "price": -log_of_positive(fields.normalise(1 / starters["win_odds"].to_numpy())),
        "position": position,
        "won": position == 1,
        "margin": np.arcsinh(margin),
        "first call": early,
        "last call": turn,
        "last section": np.arcsinh(100 * entries.centred(log_of_positive(last))),
    }


def _finishing_positions(entries: Entries) -> np.ndarray:
    """Return each starter's position, with a non-finisher last. Only later races may see these."""
    return np.fmin(entries.position, entries.size)
