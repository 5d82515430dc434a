"""Features from a horse's own earlier runs."""

import numpy as np
import pandas as pd

from gayau.model.features import words
from gayau.model.features.entries import Entries, field_mean
from gayau.model.features.past import Columns, at, key_of, only
from gayau.model.features.ratings import ratings

_RECENT, _CAREER = 60, 365
"""Half-lives in days."""
_MARGIN_A_POUND = 0.05


def form(entries: Entries, result: Columns) -> Columns:
    burden = _MARGIN_A_POUND * np.nan_to_num(entries.centred(entries.weight))
    margin, support = result["margin"] + burden, result["support"] + burden
    rated = ratings(entries, np.column_stack([margin, margin, support]), np.array([3e-4, 5e-3, 2e-2]))
    steady, quick, markets = (entries.centred(rating - burden) for rating in rated.T)
    level = entries.race_mean(rated[:, 1])
    last_win = entries.career.latest(result["won"] > 0)
    last_race = np.where(entries.previous < 0, -1, entries.fields.race[entries.previous])
    return {
        **_record(entries, only(result, "won", "placed", "margin", "beaten")),
        **_two_back(entries, only(result, "margin")),
        "last finish": entries.last(result["finish"]),
        "unevenness": entries.career.mean(np.abs(result["margin over odds"]) - 0.65, _CAREER, 3),
        "steady rating": steady,
        "quick rating": quick,
        "market's rating": markets,
        "last field's strength": entries.last(level) - level,
        "last rivals since": entries.past(last_race).mean(result["margin over odds"], np.inf, 3),
        "runs since a win": np.log1p(entries.runs - np.nan_to_num(at(entries.runs, last_win))),
        "maiden": last_win < 0,
    }


def past_odds(entries: Entries, result: Columns) -> Columns:
    odds = only(result, "support", "chance", "margin over odds")
    return _record(entries, odds) | _two_back(entries, only(result, "support"))


def times(entries: Entries, result: Columns) -> Columns:
    figures = only(result, "speed", "race speed", "last section", "last section in race")
    return _record(entries, figures) | _two_back(entries, only(result, "speed"))


def pace(entries: Entries, result: Columns, style: np.ndarray) -> Columns:
    running = ("early position", "led", "middle move", "late move", "first section", "against the tempo")
    forward = np.maximum(style, 0)
    rivals = entries.fields.sum(forward)[entries.fields.race] - forward
    inside = pd.Series(forward).where(entries.stall > 0)
    order = np.lexsort((entries.stall, entries.fields.race))
    inside = (inside.iloc[order].groupby(entries.fields.race).cumsum().sort_index() - forward).to_numpy()
    return {
        **_record(entries, only(result, *running)),
        "last tempo": entries.last(result["tempo"]),
        "style against the pace": style * (rivals - 0.08 * entries.size),
        "pace drawn inside": inside - rivals * (entries.draw + 0.5),
        "style at this trip": style
        * entries.past(entries.trip).mean(style * result["margin over odds"], 730, 300),
    }


def luck(entries: Entries, result: Columns) -> Columns:
    """How far the run of its earlier races favoured the horse, which its placings do not say."""
    draw, early, surprise = entries.draw, result["early position"], result["margin over odds"]
    track = key_of(entries.race_meeting, entries.race_course)

    def that_day(values: np.ndarray) -> np.ndarray:
        by_race = pd.Series(field_mean(entries.fields, values))
        return by_race.groupby(track).transform("mean").to_numpy()[entries.fields.race]

    helped = {
        "draw in the race": draw * entries.race_mean(draw * result["margin"]),
        "position in the race": early * entries.race_mean(early * result["margin"]),
        "draw on the day": draw * that_day(draw * surprise),
        "position on the day": early * that_day(early * surprise),
    }
    return _lately(entries, helped)


def comments(entries: Entries) -> Columns:
    said = words.remarks(entries.history.starters["comment"])
    return _lately(entries, {name: entries.centred(made) for name, made in said.items()})


def fitness(entries: Entries) -> Columns:
    rest, runs, body = entries.rest, entries.runs, entries.body_weight
    season = entries.of_race("season")
    gained = np.clip(body - entries.last(body), -60, 60)
    return {
        "first run": runs == 0,
        "second run": runs == 1,
        "runs": np.log1p(runs),
        "years racing": np.log1p(entries.career.total(np.where(entries.ran, rest, 0)) / 365),
        "rest": np.log(rest),
        "quick return": rest <= 10,
        "long rest": rest > 60,
        "rest before last": np.log(entries.last(rest)),
        "runs lately": entries.career.total(entries.ran, 30),
        "runs this year": entries.career.total(entries.ran, 150),
        "runs this season": entries.past(entries.horse, season).total(entries.ran),
        "withdrawn since": _withdrawn_since(entries),
        "body weight": body,
        "body weight gained": gained,
        "body weight swing": np.abs(gained),
        "body weight gained last time": entries.last(gained),
        "body weight over usual": np.clip(body - entries.career.mean(body, 180, 0), -60, 60),
    }


def suitability(entries: Entries, result: Columns) -> Columns:
    distance = np.log(np.where(entries.distance > 0, entries.distance, np.nan))
    further = distance - entries.last(distance)
    columns = {
        "further than last time": further,
        "change of distance": np.abs(further),
        "further than usual": distance - entries.career.mean(distance, 180, 0),
        "further for a closer": further * entries.last(result["late move"]),
        "change of course": entries.changed(entries.course),
    }
    size = entries.centred(entries.body_weight) / 60
    columns["build for this trip"] = size * entries.past(entries.trip).mean(
        size * result["margin over odds"], 1500, 500
    )
    marks = only(result, "margin", "margin over odds")
    for name, key in {
        "course": entries.course,
        "trip": entries.trip,
        "going": entries.soft,
    }.items():
        past = entries.past(entries.horse, key)
        columns[f"runs on this {name}"] = np.log1p(past.total(entries.ran, _CAREER))
        columns |= {f"{mark} on this {name}": mean for mark, mean in past.means(marks, _CAREER, 2).items()}
    return columns


def gear(entries: Entries) -> Columns:
    worn = words.gear(entries.history.starters["gear"])
    added = sum(values for name, values in worn.items() if "first time" in name)
    return worn | {"new gear last time": entries.last(added)}


def _withdrawn_since(entries: Entries) -> np.ndarray:
    """Whether the horse was taken out of a race between its last run and today."""
    days = entries.race_day[entries.history.withdrawn["race"].to_numpy()]
    withdrawals = np.sort((entries.withdrawn_horse << 32) + days)
    since = np.where(entries.previous < 0, entries.day - _CAREER, entries.day[entries.previous])
    first, last = (np.searchsorted(withdrawals, (entries.horse << 32) + day) for day in (since, entries.day))
    return (last > first) & (entries.horse >= 0)


def _record(entries: Entries, marks: Columns) -> Columns:
    return {
        **{f"last {name}": entries.last(values) for name, values in marks.items()},
        **{f"recent {name}": mean for name, mean in entries.career.means(marks, _RECENT, 0.3).items()},
        **{f"career {name}": mean for name, mean in entries.career.means(marks, _CAREER, 1).items()},
    }


def _lately(entries: Entries, marks: Columns) -> Columns:
    return {
        **{f"last {name}": entries.last(values) for name, values in marks.items()},
        **{f"usual {name}": mean for name, mean in entries.career.means(marks, 150, 1).items()},
    }


def _two_back(entries: Entries, marks: Columns) -> Columns:
    return {f"{name} before last": entries.last(entries.last(values)) for name, values in marks.items()}
