"""Features of today's race: the draw, the weights, the class and how the meeting has gone."""

import numpy as np
import pandas as pd

from gayau.model.features.entries import Entries, number_in
from gayau.model.features.past import Columns, Past, at, key_of, only

_MONTHS = 12


def draw(entries: Entries, result: Columns, style: np.ndarray) -> Columns:
    wide = entries.draw
    slopes = {name: wide * result[name] for name in ("margin", "margin over odds", "won over odds")}
    rail = key_of(entries.races["rail"].fillna(""))[entries.fields.race]
    by_trip = entries.past(entries.trip).means(slopes, 1500, 500)
    by_rail = entries.past(entries.course, rail).means(slopes, 1500, 500)
    luck = wide * by_trip["margin"]
    return {
        "draw": wide,
        "far from the middle": np.abs(wide),
        "for its style": wide * style,
        **{f"{name} at this trip": wide * slope for name, slope in by_trip.items()},
        **{f"{name} on this rail": wide * slope for name, slope in by_rail.items()},
        "last draw": entries.last(wide),
        "last draw's worth": entries.last(luck),
        "recent draws' worth": entries.career.mean(luck, 60, 0.3),
    }


def handicap(entries: Entries, result: Columns) -> Columns:
    fields, weight = entries.fields, entries.weight
    # Numbers follow the handicap, so a horse carrying less than a higher number has a claiming rider.
    allotted = pd.Series(weight[::-1]).groupby(fields.race[::-1]).cummax().to_numpy()[::-1]
    ceiling = number_in(entries.races["rating_band"], r"^\D*(\d+)")[fields.race]
    mark = ceiling + allotted - fields.max(allotted)[fields.race]
    grade = entries.grade
    prize = np.log(np.where(entries.of_race("prize") > 0, entries.of_race("prize"), np.nan))
    place = (np.arange(len(weight)) - fields.offsets[fields.race] + 0.5) / entries.size
    return {
        "weight": entries.centred(weight),
        "weight added": weight - entries.last(weight),
        "claim": allotted - weight,
        "place in the handicap": place,
        "top weight": place * entries.size < 1,
        "mark raised": np.clip(mark - entries.last(mark), -15, 15),
        "mark over usual": np.clip(mark - entries.career.mean(mark, 365, 0), -30, 30),
        "mark over last win": np.clip(mark - at(mark, entries.career.latest(result["won"] > 0)), -30, 30),
        "class dropped": np.clip(grade - entries.last(grade), -1, 1),
        "class below usual": grade - entries.career.mean(grade, 180, 0),
        "prize raised": prize - entries.last(prize),
    }


def meeting(entries: Entries, result: Columns, style: np.ndarray) -> Columns:
    """From the meeting's earlier races. Without their results, each is zero, as in its first race."""

    def today(key: np.ndarray) -> Past:
        return Past(key_of(entries.meeting, key), entries.fields.race)

    surprise = result["margin over odds"]
    slopes = {"draw": entries.draw * surprise, "style": style * surprise}
    bias = today(entries.course).means(slopes, np.inf, 40)
    lately = entries.past(entries.course).means(slopes, 7, 60)
    columns = {
        "draw today": entries.draw * bias["draw"],
        "style today": style * bias["style"],
        "draw lately": entries.draw * lately["draw"],
        "style lately": style * lately["style"],
    }
    for who, key in {"jockey": entries.jockey, "trainer": entries.trainer}.items():
        means = today(key).means(only(result, "won over odds", "margin over odds"), np.inf, 4)
        columns |= {f"{who}'s {name} today": mean for name, mean in means.items()}
    return columns


def race(entries: Entries) -> Columns:
    """The same for every runner, so these count only by changing what the other features are worth."""
    races, of = entries.races, entries.fields.race
    month = races["date"].dt.month.to_numpy()[of] * 2 * np.pi / _MONTHS
    return {
        "starters": entries.size,
        "distance": entries.distance,
        "class": entries.grade,
        "Happy Valley": (races["venue"] == "HV").to_numpy()[of],
        "all-weather": (races["surface"] == "AWT").to_numpy()[of],
        "spring": np.sin(month),
        "winter": np.cos(month),
    }
