"""How each run went, on scales where zero is ordinary and more is better. Only later races may see these."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import ndtri

from gayau.data.tables import SECTIONS
from gayau.model.features import smoothing
from gayau.model.features.entries import Entries, field_mean, log_of_positive
from gayau.model.features.past import Columns, Past, at, key_of

_CALLS = r"^\D*(?P<first>[0-9]{1,3})\D+(?:(?:[0-9]+\D+)*(?P<turn>[0-9]{1,3})\D+)?[0-9]+\D*$"
_SUPPORT_WEIGHTS = np.array([[0.5], [0.45], [0.6]])
"""About how a price follows the last run's price, its margin, and the prices of the jockey's rides."""
_WORST_TIME = 3.0
"""Per cent slower than par. A horse further back than this was eased, and its time says no more."""


def results(entries: Entries) -> Columns:
    marks = _placings(entries) | _running(entries) | _times(entries)
    marks |= _luck(entries, marks) | _backing(entries, marks)
    return {name: values.astype(np.float32) for name, values in marks.items()}


def _placings(entries: Entries) -> Columns:
    starters, fields, size = entries.history.starters, entries.fields, entries.size
    position = entries.position
    won, placed = (np.where(entries.ran, position <= places, np.nan) for places in (1, 3))
    finish = -ndtri((np.minimum(position, size) - 0.375) / (size + 0.25))
    lengths = np.where(position == 1, 0, np.abs(starters["lengths_behind"].to_numpy()))
    margin = entries.centred(-8 * np.tanh(lengths / 8)) / 2
    margin = np.where(entries.race_mean(lengths) > 0, margin, finish)

    chance = np.where(entries.ran, fields.normalise(1 / starters["win_odds"].to_numpy()), np.nan)
    support = entries.centred(np.log(chance))
    place_chance = np.minimum(fields.normalise(chance**0.8) * np.minimum(size, 3), 0.95)
    return {
        "won": won - 1 / size,
        "placed": placed - 3 / size,
        "finish": finish,
        "margin": margin,
        "finish over margin": finish - margin,
        "won by": won * np.minimum(fields.max(np.where(position == 2, lengths, 0)), 4)[fields.race],
        "field's spread": entries.race_mean(np.minimum(lengths, 12)) - 4.5,
        "beaten": np.log1p(lengths) - 1.5,
        "unfinished": np.where(entries.ran, np.isnan(position), np.nan),
        "support": support,
        "chance": chance - 1 / size,
        "won over odds": won - chance,
        "placed over odds": placed - place_chance,
        "ran over odds": np.nan_to_num(finish - 0.48 * support) + 2 * (placed - place_chance),
        "margin over odds": margin - 0.42 * support,
    }


def calls(entries: Entries) -> tuple[np.ndarray, np.ndarray]:
    """Each starter's position at the first call, and at the last before the finish."""
    codes, spellings = pd.factorize(entries.history.starters["running_positions"])
    found = pc.extract_regex(pa.array(spellings, pa.large_string()), _CALLS)

    def position(call: str) -> np.ndarray:
        digits = pc.struct_field(found, call)
        places = pc.if_else(pc.equal(digits, ""), None, digits).cast(pa.float64())
        return at(places.to_numpy(zero_copy_only=False), codes)

    return position("first"), position("turn")


def _running(entries: Entries) -> Columns:
    early, turn = (0.5 - (np.clip(call, 1, entries.size) - 0.5) / entries.size for call in calls(entries))
    home = 0.5 - (entries.position - 0.5) / entries.size
    return {
        "early position": early,
        "led": np.where(np.isnan(early), np.nan, (early > 0.5 - 1 / entries.size) - 1 / entries.size),
        "middle move": turn - early,
        "late move": home - turn,
    }


def _luck(entries: Entries, marks: Columns) -> Columns:
    """How far the run of the race favoured where the horse was."""
    draw, early, margin = entries.draw, marks["early position"], marks["margin"]
    return {
        "draw in the race": draw * entries.race_mean(draw * margin),
        "position in the race": early * entries.race_mean(early * margin),
        "further forward than usual": early - running_style(entries, marks),
    }


def running_style(entries: Entries, marks: Columns) -> np.ndarray:
    """How far forward the horse has raced before today."""
    return np.nan_to_num(entries.career.mean(marks["early position"], smoothing.STYLE))


def _backing(entries: Entries, marks: Columns) -> Columns:
    """The money for a horse that its last run and its jockey do not account for."""
    support, following = marks["support"], entries.rides.mean(marks["support"], smoothing.FOLLOWING)
    reasons = np.nan_to_num([entries.last(support), entries.last(marks["margin"]), following])
    expected = entries.centred((_SUPPORT_WEIGHTS * reasons).sum(0))
    return {"support over expected": np.where(entries.runs > 0, support - expected, np.nan)}


def sections(entries: Entries) -> tuple[np.ndarray, np.ndarray]:
    """Each starter's first and last section in seconds. Without sectionals, the last is the last 600 m."""
    starters = entries.history.starters
    times, last_600 = starters[SECTIONS].to_numpy(), starters["last_600"].to_numpy()
    last = times[np.arange(len(times)), np.maximum((times > 0).sum(1) - 1, 0)]
    timed = entries.race_best(last) > 0
    first = np.where(timed, times[:, 0], starters["finish_time"].to_numpy() - last_600)
    return first, np.where(timed, last, last_600)


def _times(entries: Entries) -> Columns:
    starters, race = entries.history.starters, entries.fields.race
    (first, last), time = sections(entries), starters["finish_time"].to_numpy()
    trips = Past(entries.race_trip, entries.race_day)
    grades = Past(
        key_of(entries.races["race_class"].fillna(""), (entries.races["jumps"] == 1).to_numpy()),
        entries.race_day,
    )
    track_today = key_of(entries.race_meeting, entries.race_course)

    def against_par(seconds: np.ndarray, worst: float) -> tuple[np.ndarray, np.ndarray]:
        """How much faster, in per cent, each runner was than its race, and its race than the day's par."""
        pace = -100 * log_of_positive(seconds)
        pace = np.maximum(pace, entries.race_best(pace) - worst)
        usual = field_mean(entries.fields, pace)
        fast = np.clip(usual - trips.mean(usual, smoothing.PAR), -2 * worst, 2 * worst)
        day = pd.Series(fast - grades.mean(fast, smoothing.CLASS_PAR)).groupby(track_today)
        track = (day.transform("sum") / (day.transform("count") + 0.5)).to_numpy()
        return pace - usual[race], (fast - track)[race]

    speed, race_speed = against_par(time, _WORST_TIME)
    start, race_start = against_par(first, 4 * _WORST_TIME)
    close, race_close = against_par(last, 3 * _WORST_TIME)
    _, tempo = against_par(time - last, 2 * _WORST_TIME)
    return {
        "speed": speed + race_speed,
        "speed in race": speed,
        "race speed": race_speed,
        "first section": start + race_start,
        "first section in race": start,
        "last section": close + race_close,
        "last section in race": close,
        "tempo": tempo - race_speed,
        "against the tempo": (tempo - race_speed) * start,
        "finish against the tempo": (tempo - race_speed) * close,
        "early burst": np.maximum(start + race_start, 0) ** 2 - 1,
        "late burst": np.maximum(close + race_close, 0) - 0.7,
    }
