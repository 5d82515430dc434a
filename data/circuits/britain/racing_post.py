"""The Racing Post's results, as LeeSanderson/RacingData and joenano/rpscrape keep them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gayau.data.circuits.britain import spellings
from gayau.data.importing.cells import names, results
from gayau.data.importing.cells.conditions import titled_handicap
from gayau.data.importing.cells.numbers import DISTANCE, MARGIN, ODDS, SECONDS, Number
from gayau.data.importing.readers.published_table import (
    PublishedTable,
    any_in_race,
    parse_clock,
    race_index,
    split_unnumbered,
)
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.text import canonical

# Nothing else is read. The Racing Post's own ratings and the prize won are given after the race, and
# RacingData's WeightInPounds counts 16 pounds to the stone.
HEADERS = {
    "date": "",
    "off": "",
    "region": "",
    "course": "course name",
    "race_name": "name",
    "type": "race type",
    "race_class": "class",
    "pattern": "",
    "rating_band": "",
    "distance": "dist, dist m, dist f",
    "going": "",
    "surface": "",
    "ran": "",
    "number": "num, race card number",
    "horse_id": "",
    "horse": "horse name",
    "jockey": "jockey name",
    "trainer": "trainer name",
    "draw": "stall number",
    "age": "",
    "sex": "",
    "carried_weight": "lbs, wgt, weight",
    "gear": "hg, head gear",
    "rating": "or, ofr, official rating",
    "sire": "",
    "dam_sire": "",
    "odds": "sp, fractional odds",
    "decimal_odds": "dec",
    "result_status": "",
    "position": "pos, finishing position",
    "lengths_behind": "ovr btn, overall beaten distance",
    "finish_time": "secs, race time in seconds, time",
    "comment": "",
}
_COPIED = ["rating_band", "going", "horse_id", "jockey", "trainer", "draw", "age", "carried_weight", "rating"]
_COPIED += ["race_name", "horse", "comment", "number"]
_SHORTEST_JUMPS = 2400
"""Metres. No race under jumps rules is shorter than a mile and a half."""
_SECONDS = replace(SECONDS, low=0)
_AT_HOME = ("GB", "IRE")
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


def read(table: PublishedTable) -> list[Sheet]:
    keys = _keys(table)
    race, horse = race_index(keys), table.text("horse")
    repeated = pd.DataFrame({"race": race, "horse": horse}).duplicated(keep="last").to_numpy()

    placing = table.text("result_status", spellings.status).fillna(table.text("position"))
    position = table.numbers("position", results.position)
    finished = ~np.isnan(position)
    numbered, complete = _check_fields(table, race, position, ~repeated)
    odds = pd.Series(table.numbers("odds", ODDS)).fillna(pd.Series(table.numbers("decimal_odds", ODDS)))

    def of_finishers(name: str, kind: Number) -> np.ndarray:
        # RacingData gives the second of two dead-heaters the winner's margin and time.
        return np.where(
            finished, pd.Series(table.numbers(name, kind)).groupby([race, position]).transform("max"), np.nan
        )

    # Where the winner was not timed, RacingData counts the others' times from 0.
    seconds = of_finishers("finish_time", _SECONDS)
    timed = any_in_race(race, (position == 1) & (seconds > 0))
    runners = {
        "sire": table.text("sire", names.horse_name),
        "dam_sire": table.text("dam_sire", names.horse_name),
        "sex": table.text("sex", spellings.sex),
        "gear": table.text("gear", spellings.gear).fillna("--" if "gear" in table.columns else np.nan),
        "win_odds": odds.where(numbered & complete),
        "position": placing,
        "lengths_behind": of_finishers("lengths_behind", MARGIN),
        "finish_time": np.where(timed, seconds, np.nan),
    }
    columns = keys | _race(table, race) | runners | table.copied(*_COPIED)
    sheet = table.sheet.with_only_columns(columns).drop_rows(repeated, "repeat a runner")
    return split_unnumbered(sheet, numbered[~repeated])


def _keys(table: PublishedTable) -> dict[str, Any]:
    """Return the races' keys. A race's number is its off time, 1410 for 2:10, so a gap shifts none."""
    if "date" in table.columns:
        days = table.dates("date")
    else:
        days = table.stripped("off", r" \d\d?:.*").dates("off", "mdy")
    country = table.text("course", spellings.country).fillna(table.text("region", canonical)).fillna("GB")
    minutes = minutes_of_day(table.numbers("off", parse_clock) // 60, country)
    # There is an Ascot in Australia too.
    place = (" (" + country + ")").mask(country.isin(_AT_HOME), "")
    return {
        "date": days,
        "venue": table.text("course", spellings.course) + place,
        "race_no": np.maximum(100 * (minutes // 60) + minutes % 60, 1),
        "off_time": days + pd.to_timedelta(minutes, "min").to_numpy("timedelta64[us]"),
    }


def minutes_of_day(shown: np.ndarray, country: pd.Series) -> np.ndarray:
    """Return the minutes from midnight to each off, which is printed on Britain's clock without am or pm.

    A race in the Americas may be run after Britain's midnight, and so give more than a day's minutes.
    """
    first = 60 * country.map(_FIRST_HOURS).fillna(_FIRST_HOUR_AT_HOME).to_numpy(float)
    return first + (shown - first) % _HALF_DAY


def _race(table: PublishedTable, race: np.ndarray) -> dict[str, Any]:
    distance = table.numbers("distance", DISTANCE)
    # A race's type is guessed from its name, which may not say, or may name a sponsor such as Cruises Chase.
    drawn = any_in_race(race, table.numbers("draw") > 0)
    undrawn = ~drawn & ("draw" in table.columns)
    typed = table.text("type").str.contains("hurdle|chase|nh", case=False)
    short = distance < _SHORTEST_JUMPS
    known = short | table.text("type").notna() | ("draw" in table.columns)
    surface = table.text("surface")
    return {
        "race_class": table.text("pattern", spellings.pattern).fillna(table.text("race_class")),
        "jumps": ((typed | undrawn) & ~short).astype(float).where(known),
        "handicap": table.numbers("race_name", titled_handicap),
        "distance": distance,
        "surface": surface.where(surface != "Unknown").fillna(table.text("course", spellings.all_weather)),
    }


def _check_fields(
    table: PublishedTable, race: np.ndarray, position: np.ndarray, unique: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return whether each row's race has a distinct number for each horse, and whether it lists all who ran.

    Abroad, coupled horses share a number and a price, and only the first few home may be listed. Such
    races are kept for their form, without their odds.
    """
    number = table.numbers(
        "number", lambda cell: float(cell) if cell.removesuffix(".0").isdecimal() else None
    )
    shared = pd.DataFrame({"race": race, "number": number, "unique": unique}).duplicated().to_numpy()
    faulty = unique & (shared | ~(number > 0)) & ("number" in table.columns)
    listed = np.bincount(race, unique)[race]
    incomplete = np.fmax(position, table.numbers("ran")) > listed
    return ~any_in_race(race, faulty), ~any_in_race(race, incomplete)
