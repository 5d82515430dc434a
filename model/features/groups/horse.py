"""Features from a horse's own earlier runs."""

import numpy as np
import pandas as pd

from gayau.data.gaps import shown
from gayau.model.features import smoothing
from gayau.model.features.entries import Entries, field_mean, log_of_positive
from gayau.model.features.past import Columns, at, key_of, only
from gayau.support.keys import pair_keys

_YEAR = 365
_VETERAN = 7
"""Older horses are too few to tell apart."""
_GEAR = {
    "blinkers first time": r"\b(?:B|V)1",
    "other headgear first time": r"\b(?:CP|PC|P|H|SR|E|BO)1",
    "tongue tie or noseband first time": r"\b(?:TT|XB)1",
    "gear back on": r"[A-Z]2",
    "blinkers off": r"\b(?:B|V)-",
    "other gear off": r"\b(?:CP|PC|P|H|SR|E|BO|TT|XB)-",
    "blinkers": r"\b(?:B|V)[12]?(?:$|[^-A-Z])",
    "hood": r"\bH[12]?(?:$|[^-A-Z])",
    "tongue tie": r"\bTT[12]?(?:$|[^-A-Z])",
}


def form(entries: Entries, result: Columns) -> Columns:
    last_win = entries.career.latest(result["won"] > 0)
    rivals = entries.past(np.where(entries.previous < 0, -1, entries.fields.race[entries.previous]))
    since = rivals.means(
        only(result, "margin over odds", "placed", "margin", "support"), smoothing.RIVALS_SINCE
    )
    return {
        **_record(entries, only(result, "won", "placed", "margin", "beaten")),
        **_lately(entries, only(result, "won by", "field's spread", "finish over margin", "unfinished")),
        **_best(entries, only(result, "margin")),
        "last finish": entries.last(result["finish"]),
        "unevenness": entries.career.mean(np.abs(result["margin over odds"]) - 0.65, smoothing.TEMPERAMENT),
        **{f"last rivals' {name} since": mean for name, mean in since.items()},
        "last rivals' runs since": rivals.total(entries.ran),
        "runs since a win": np.log1p(entries.runs - np.nan_to_num(at(entries.runs, last_win))),
        "maiden": last_win < 0,
    }


def past_odds(entries: Entries, result: Columns) -> Columns:
    surprise = entries.last(result["margin over odds"])
    return {
        **_record(entries, only(result, "support", "chance", "margin over odds")),
        **_lately(entries, only(result, "won over odds", "placed over odds", "support over expected")),
        **_best(entries, only(result, "margin over odds")),
        "support before last": entries.last(entries.last(result["support"])),
        "last surprise, by rest": surprise * np.log(entries.rest / 21),
    }


def times(entries: Entries, result: Columns) -> Columns:
    figures = only(result, "speed", "race speed", "last section", "last section in race", "late burst")
    usual = entries.career.means(only(result, "speed", "first section", "last section"), smoothing.SPEED)
    extremes = {
        "extreme race speed": np.minimum(result["race speed"] ** 2, 1.5) - 0.25,
        "extreme last section": np.minimum(result["last section in race"] ** 2, 25) - 4,
    }
    return {
        **_record(entries, figures),
        **_best(entries, only(result, "speed", "first section", "last section")),
        **{f"{name} behind the best": mean - entries.race_best(mean) for name, mean in usual.items()},
        **entries.career.means(extremes, smoothing.USUAL),
    }


def pace(entries: Entries, result: Columns, style: np.ndarray) -> Columns:
    running = ("early position", "led", "middle move", "late move", "first section", "early burst")
    forward = np.maximum(style, 0)
    rivals = entries.fields.sum(forward)[entries.fields.race] - forward
    fastest = entries.career.mean(result["first section"], smoothing.SPEED)
    return {
        **_record(entries, only(result, *running, "against the tempo", "finish against the tempo")),
        **_lately(entries, only(result, "further forward than usual")),
        "fast starts when fancied": entries.career.mean(
            result["first section in race"] * result["support"], smoothing.USUAL
        ),
        "last tempo": entries.last(result["tempo"]),
        "likely leader": (style == entries.race_best(style)) & (style > 0),
        "rank for early speed": np.log(pd.Series(-fastest).groupby(entries.fields.race).rank().to_numpy()),
        "style against the pace": style * (rivals - 0.08 * entries.size),
        "style of the next inside": _next_inside(entries, style),
        "style at this trip": style
        * entries.trips.mean(style * result["margin over odds"], smoothing.TRACK_PACE),
    }


def luck(entries: Entries, result: Columns) -> Columns:
    """How far the run of its earlier races favoured the horse, which its placings do not say."""
    draw, early, surprise = entries.draw, result["early position"], result["margin over odds"]
    track = key_of(entries.race_meeting, entries.race_course)

    def that_day(values: np.ndarray) -> np.ndarray:
        by_race = pd.Series(field_mean(entries.fields, values))
        return by_race.groupby(track).transform("mean").to_numpy()[entries.fields.race]

    helped = {
        **only(result, "draw in the race", "position in the race"),
        "draw on the day": draw * that_day(draw * surprise),
        "position on the day": early * that_day(early * surprise),
        "weight in the race": entries.centred(entries.weight),
    }
    return _lately(entries, helped)


def fitness(entries: Entries, result: Columns) -> Columns:
    rest, runs, body = entries.rest, entries.runs, entries.body_weight
    season = entries.of_race("season")
    gained = np.clip(body - at(body, entries.last_outing), -60, 60)
    over_best = np.clip(body - at(body, entries.career.latest(result["placed"] > 0)), -50, 50)
    quarter = entries.past(entries.horse, entries.month // 3)
    return {
        "first run": runs == 0,
        "second run": runs == 1,
        "runs": np.log1p(runs),
        "runs under the other code": np.log1p(entries.outings.total(entries.ran) - runs),
        "years racing": np.log1p(entries.outings.total(np.where(entries.ran, rest, 0)) / _YEAR),
        "rest": np.log(rest),
        "quick return": rest <= 10,
        "long rest": rest > 60,
        "at this time of year": quarter.mean(result["margin over odds"], smoothing.TIME_OF_YEAR),
        "runs lately": entries.outings.total(entries.ran, half_life=30),
        "runs this year": entries.outings.total(entries.ran, half_life=150),
        "runs this season": entries.past(entries.animal, season).total(entries.ran),
        "withdrawn since": _withdrawn_since(entries),
        "body weight": body,
        "body weight gained": gained,
        "body weight swing": np.abs(gained),
        "body weight gained in a break": gained * (rest > 45),
        "body weight over last placing": over_best,
        "body weight away from last placing": np.abs(over_best),
        "body weight over usual": np.clip(body - entries.career.mean(body, smoothing.LEVEL), -60, 60),
    }


def suitability(entries: Entries, result: Columns) -> Columns:
    distance = log_of_positive(entries.distance)
    direction = key_of(entries.races["direction"])[entries.fields.race]
    further = distance - entries.last(distance)
    columns = {
        "further than last time": further,
        "change of distance": np.abs(further),
        "further than usual": distance - entries.career.mean(distance, smoothing.LEVEL),
        "last field's size": entries.last(entries.size),
        "last ran off turf": entries.last(entries.off_turf),
        "last ran in a sprint": entries.last(entries.sprint),
        "change of course": entries.changed(entries.course),
        "change of surface": entries.changed(entries.surface),
        "change of direction": entries.changed(direction),
    }
    size = entries.centred(entries.body_weight) / 60
    columns["build for this trip"] = size * entries.trips.mean(
        size * result["margin over odds"], smoothing.TRACK
    )
    marks = only(result, "margin", "margin over odds")
    for name, key, times in (
        ("course", entries.course, only(result, "speed", "last section")),
        ("trip", entries.trip, only(result, "speed")),
        ("going", entries.soft, {}),
        ("surface", entries.surface, only(result, "speed", "support")),
        ("direction", direction, {}),
    ):
        past = entries.past(entries.horse, key)
        runs, means = past.total(entries.ran, half_life=_YEAR), past.means(marks | times, smoothing.APTITUDE)
        columns |= {
            f"runs on this {name}": np.log1p(runs),
            f"first run on this {name}": np.where(runs >= 0, runs == 0, np.nan),
        }
        columns |= {f"{mark} on this {name}": mean for mark, mean in means.items()}
    return columns


def age_and_sex(entries: Entries, result: Columns) -> Columns:
    age, sex = shown(entries.history, "age").to_numpy(), shown(entries.history, "sex")
    young, four, old = (np.where(age > 0, is_so, np.nan) for is_so in (age <= 3, age == 4, age >= 6))
    female, gelding = (np.where(sex.notna(), sex == word, np.nan) for word in ("female", "gelding"))
    years = np.minimum(age, _VETERAN)
    peers = entries.past(key_of(years, sex), entries.month // 2, entries.surface)
    settings = {"in spring": entries.spring, "in winter": entries.winter, "off turf": entries.off_turf - 0.5}
    return {
        "age": age,
        "three or under": young,
        "four": four,
        "six or over": old,
        "female": female,
        "gelding": gelding,
        **{f"female {name}": female * setting for name, setting in settings.items()},
        **{f"young {name}": young * setting for name, setting in settings.items()},
        "its like at this time of year": peers.mean(result["margin over odds"], smoothing.PEERS),
    }


def gear(entries: Entries) -> Columns:
    """What each starter wears, and what has changed. A blank is no gear, so it singles nobody out."""
    codes, distinct = pd.factorize(entries.history.starters["gear"].fillna(""))
    return {name: distinct.str.contains(pattern, case=False)[codes] for name, pattern in _GEAR.items()}


def _next_inside(entries: Entries, values: np.ndarray) -> np.ndarray:
    """The value of the rival in the nearest stall towards the rail."""
    race = entries.fields.race
    order = np.lexsort((entries.stall, race))
    inside = np.empty_like(values)
    inside[order] = np.where(np.diff(race, prepend=-1) > 0, 0, np.roll(values[order], 1))
    return np.where(np.isnan(entries.stall), np.nan, inside)


def _withdrawn_since(entries: Entries) -> np.ndarray:
    """Whether the horse was taken out of a race between its last run and today."""
    # Days before 1970 are negative, which `pair_keys` does not take.
    origin = entries.race_day.min(initial=0) - _YEAR
    days = entries.race_day[entries.history.withdrawn["race"].to_numpy()]
    withdrawals = np.sort(pair_keys(entries.withdrawn_animal, days - origin))
    since = np.where(entries.last_outing < 0, entries.day - _YEAR, entries.day[entries.last_outing])
    first, last = (
        np.searchsorted(withdrawals, pair_keys(entries.animal, day - origin)) for day in (since, entries.day)
    )
    return (last > first) & (entries.animal >= 0)


def _record(entries: Entries, marks: Columns) -> Columns:
    return {
        **{f"last {name}": entries.last(values) for name, values in marks.items()},
        **{f"recent {name}": mean for name, mean in entries.career.means(marks, smoothing.RECENT).items()},
        **{f"career {name}": mean for name, mean in entries.career.means(marks, smoothing.CAREER).items()},
    }


def _lately(entries: Entries, marks: Columns) -> Columns:
    return {
        **{f"last {name}": entries.last(values) for name, values in marks.items()},
        **{f"usual {name}": mean for name, mean in entries.career.means(marks, smoothing.USUAL).items()},
    }


def _best(entries: Entries, marks: Columns) -> Columns:
    columns = {}
    for name, values in marks.items():
        best = last = entries.last(values)
        for runs in range(2, 7):
            best = np.fmax(last, entries.last(best))
            if runs in (3, 6):
                columns[f"best {name} in {runs} runs"] = best
    return columns
