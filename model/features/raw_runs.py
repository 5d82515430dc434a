"""What DH_v2 reads: who is running, on what terms, and each horse's last runs line by line."""

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.model.features.entries import Entries, log_of_positive, number_in
from gayau.model.features.lags import finishing_positions, lags
from gayau.model.features.past import Columns, at, key_of
from gayau.model.features.results import calls, sections
from gayau.model.inputs import Inputs

_RIDES = 32


def raw_runs(history: History, depth: int) -> Inputs:
    """`today`; the horse's `runs` and their `riders`; the jockey's and trainer's `rides`; and identities.

    The latest run comes first. Identities are coded in order of first appearance, so codes never change.
    """
    entries = Entries(history)
    terms, line = _terms(entries), _line(entries)
    rows = lags(entries, depth, entries.horse)
    keys = {
        "horse": entries.horse,
        "jockey": entries.jockey,
        "trainer": entries.trainer,
        "trip": pd.factorize(entries.trip)[0],
    }
    setting = {
        "starters": entries.size,
        "draw": entries.stall,
        "weight in the field": entries.centred(entries.weight),
    }

    kinds = {
        "class": key_of(history.races["race_class"].fillna(""))[entries.fields.race],
        "course": entries.course,
        "jockey": entries.jockey,
        "trainer": entries.trainer,
    }

    def past(values: np.ndarray, less: np.ndarray | int = 0) -> np.ndarray:
        return (at(values, rows).T - less).T.astype(np.float16)

    runs = {
        "days ago": np.log1p(entries.day[:, None] - at(entries.day, rows)).astype(np.float16),
        **{name: past(values) for name, values in (setting | line).items()},
        **{f"{name} against today's": past(values, less=values) for name, values in terms.items()},
        **{
            f"same {name}": np.where(rows >= 0, key[rows] == key[:, None], np.nan).astype(np.float16)
            for name, key in kinds.items()
        },
    }
    today = setting | terms | {"starts": np.log1p(entries.runs)}
    # Prizes rise with the years, so only their change from run to run means anything.
    del today["prize"]
    rides = [
        past_rides.astype(np.float16)
        for earlier in (lags(entries, _RIDES, key) for key in (entries.jockey, entries.trainer))
        for past_rides in (at(line["price"], earlier), at(line["position"], earlier))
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
    """Known before the off."""
    return {
        "distance": log_of_positive(entries.distance),
        "class": entries.grade,
        "top rating": number_in(entries.races["rating_band"], r"^\D*([0-9]{1,3})")[entries.fields.race],
        "prize": log_of_positive(entries.of_race("prize")),
        "weight": entries.weight,
        "body weight": entries.body_weight,
    }


def _line(entries: Entries) -> Columns:
    """A run's line in the results. Only later races may see these."""
    starters, fields = entries.history.starters, entries.fields
    position = finishing_positions(entries)
    behind = np.where(position == 1, np.nan, np.abs(starters["lengths_behind"].to_numpy()))
    lead = -fields.max(np.nan_to_num(-behind, nan=-np.inf))[fields.race]
    margin = np.where((position == 1) & np.isfinite(lead), lead, -behind)
    _, last = sections(entries)
    early, turn = calls(entries)
    return {
        "price": -log_of_positive(fields.normalise(1 / starters["win_odds"].to_numpy())),
        "position": position,
        "won": position == 1,
        "margin": np.arcsinh(margin),
        "first call": early,
        "last call": turn,
        "last section": np.arcsinh(100 * entries.centred(log_of_positive(last))),
    }
