"""The two Kaggle sets. Each is a file of races and a file of runners, joined by `race_id`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from gayau.data.circuits.hong_kong.club import banded_handicap, club_format, handicaps
from gayau.data.importing.cells.numbers import NUMBER
from gayau.data.importing.readers.formats import Format, has_headers
from gayau.data.importing.readers.parts import ANONYMOUS
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.tables import SECTIONS
from gayau.data.text import identifier
from gayau.support.errors import GayauError

_DATE_SHIFT = np.timedelta64(4123, "D")
"""Daley's set was published with its dates moved back by this much. Some copies have the real ones."""
_FIRST_REAL_DAY = np.datetime64("2008-09-15")
_NOT_MEASURED = 999
_UNCHANGED = ("horse_no", "result", "declared_weight", "actual_weight", "draw", "finish_time", "win_odds")
_IDS = ("horse_id", "jockey_id", "trainer_id")
_CLASSES = {"0": "Restricted Race", "6": "Griffin Race", "11": "G1", "12": "G2", "13": "G3"}


def _join_gdaley(races: Sheet, runners: Sheet) -> list[Sheet]:
    """Convert Graham Daley's set, and restore its real dates.

    Its gear, ages and ratings are left out: they are each horse's as of 2016, not as of the race.
    """
    days = races.dates("date")
    if (days < _FIRST_REAL_DAY).any():
        days = days + _DATE_SHIFT
    turf = races.numbers("surface") == 0
    races = races.with_only_columns(_copied(*races.headers) | {"date": days})
    key = _copied("date", "race_no", "venue")
    facts = {
        **_copied("distance", "going", "prize"),
        "race_class": races.text("race_class", lambda cell: _CLASSES.get(cell, cell)),
        "surface": np.where(turf, "TURF", "AWT"),
        "config": races.text("config").where(turf),
        "rating_band": "horse_ratings",
        "handicap": races.numbers("horse_ratings", banded_handicap),
    }
    dividends = []
    for header in races.headers:
        if "_combination" in header:
            paid = {
                "pool": np.full(len(races), header.partition("_")[0]),
                "combination": races.text(header),
                "dividend": races.text(header.replace("combination", "dividend")),
            }
            dividends.append(races.with_only_columns(key | paid))

    def measured(header: str) -> np.ndarray:
        values = runners.numbers(header, NUMBER)
        return np.where(values == _NOT_MEASURED, np.nan, values)

    columns = {
        **_race_keys(runners, races, key),
        **_copied(*_UNCHANGED),
        **{name: ANONYMOUS + runners.text(name, identifier) for name in _IDS},
        **{name: measured(f"time{n}") for n, name in enumerate(SECTIONS, 1)},
        "lbw": measured("lengths_behind"),
        "running_positions": _running_positions(runners, "position_sec"),
    }
    return [races.with_only_columns(key | facts), runners.with_only_columns(columns), Sheet.stack(dividends)]


def _join_lantana(races: Sheet, runners: Sheet) -> list[Sheet]:
    key = {"date": "race_date", "race_no": "race_number", "venue": "race_course"}
    facts = _copied("race_class", "race_distance", "track_condition", "track")
    columns = _copied(*runners.headers) | _race_keys(runners, races, key)
    columns["running_positions"] = _running_positions(runners, "running_position_")
    return [races.with_only_columns(key | facts | handicaps(races)), runners.with_only_columns(columns)]


def _race_keys(runners: Sheet, races: Sheet, key: dict[str, str]) -> dict[str, object]:
    ids = races.text("race_id", identifier).drop_duplicates()
    rows = runners.text("race_id", identifier).map(pd.Series(ids.index, ids))
    runners.refuse(rows.isna().to_numpy(), "race_id", f"is not in {races.name}")
    return {name: races.text(header).reindex(rows) for name, header in key.items()}


def _running_positions(runners: Sheet, prefix: str) -> pd.Series:
    calls = [runners.text(f"{prefix}{n}", identifier).fillna("") for n in range(1, 7)]
    return calls[0].str.cat(calls[1:], sep=" ")


def _copied(*headers: str) -> dict[str, str]:
    return {header: header for header in headers}


def _two_file_format(
    name: str,
    rank: int,
    collector: str,
    join: Callable[[Sheet, Sheet], list[Sheet]],
    *marks: set[str],
    **options: Any,
) -> Format:
    """Return the format of a set whose races have the first set of headers, and its runners the second."""

    def convert(sheets: list[Sheet]) -> list[Sheet]:
        races, runners = (list(filter(has_headers(mark), sheets)) for mark in marks)
        if not (races and runners):
            message = f"{sheets[0].name} is half of the set '{name}'. Import both files together."
            raise GayauError(message, "no_data")
        return join(races[0], runners[0])

    return club_format(name, rank, collector, is_table=has_headers(*marks), convert=convert, **options)


GDALEY = _two_file_format(
    "Kaggle Horse Racing in HK",
    1,
    "Graham Daley",
    _join_gdaley,
    {"race_id", "config", "horse_ratings", "win_combination1"},
    {"race_id", "horse_no", "won", "position_sec1", "trainer_id"},
    # It has its own figures for short margins, and one code for local and international Group races.
    column_ranks={"race_class": 0, "lengths_behind": 0},
)
LANTANA = _two_file_format(
    "Kaggle 2014-17",
    2,
    "Lantana Camara",
    _join_lantana,
    {"race_id", "src", "race_date", "race_course", "track_condition"},
    {"race_id", "finishing_position", "horse_number", "running_position_1"},
)
