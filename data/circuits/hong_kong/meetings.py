"""The two public repositories that keep a file, or a few, for each meeting."""

import json
from typing import Any

from gayau.data.circuits.hong_kong.club import banded_handicap, club_format, handicaps
from gayau.data.importing.readers.formats import CARDS, Sheets, has_headers
from gayau.data.importing.sheets.sheet import Sheet
from gayau.support.errors import damaged

_CHINESE_HEADERS = [
    {"race_meeting_no", "distance_m", "actual_wt_lbs"},
    {"date", "venue", "race_no", "pool", "combination", "dividend_hkd"},
    {"sec1_running_pos", "sec1_margin", "sec1_time"},
    {"date", "race_no", "horse_no", "horse_name", "gear", "commentary"},
]
"""Headers that mark the results, dividends, sectional times and comments of tianxi-database."""

_UNOFFICIAL = "finish_pos"
"""The sectional times list horses as they crossed the line, before dead heats and objections."""

_KEY = ["date", "racecourse", "raceNo"]
_RACE = [*_KEY, "raceClass", "distance", "ratingBand", "surface", "course", "going", "startTime"]
_ENTRY = ["horseNo", "horseId", "horseName", "jockey", "trainer", "actualWeight", "declaredHorseWeight"]
_ENTRY += ["draw", "gear", "rating", "age", "sex", "winOdds"]
_RESULT = ["placing", "lbw", "runningPosition", "finishSeconds"]
_NOSE, _NECK = 0.05, 0.3
_MOST_SECONDS_FOR_A_NOSE = 0.025
"""In the Club's results a nose is at most 0.01 s, and a neck at least 0.03."""


def _read_json(name: str, content: bytes) -> Sheets:
    """Return a meeting's races, runners and dividends, or nothing if the JSON is of another kind."""
    try:
        meeting = json.loads(content)
    except (ValueError, RecursionError) as error:
        if b'"raceNo"' in content[:1024]:
            raise damaged(name, error) from error
        return []
    races = meeting if isinstance(meeting, list) else [meeting]
    if not (races and all(_is_race(race) for race in races)):
        return []
    for race in races:
        _restore_necks(race["runners"])
        race["handicap"] = banded_handicap(str(race.get("ratingBand")))
    runners = [race | runner for race in races for runner in race["runners"]]
    for runner in runners:
        runner["horseId"] = runner.get("horseId") or runner.get("brandNo")
        if isinstance(runner.get("finishSeconds"), float):
            runner["finishSeconds"] = round(runner["finishSeconds"], 3)
    dividends = [
        race | paid | {"dividend": _dividend(paid)}
        for race in races
        for pool in (race.get("dividends") or {}).values()
        for paid in pool
    ]
    format = JSON if any(runner.get("placing") for runner in runners) else CARDS
    tables = [
        (races, [*_RACE, "handicap"]),
        (runners, _KEY + _ENTRY + _RESULT),
        (dividends, [*_KEY, "pool", "combination", "dividend"]),
    ]
    return [
        (format, Sheet.of_records(name, headers, [list(map(row.get, headers)) for row in rows]))
        for rows, headers in tables
        if rows
    ]


def _is_race(race: Any) -> bool:
    if not (isinstance(race, dict) and race.keys() >= {*_KEY, "runners"}):
        return False
    pools = race.get("dividends") or {}
    lists = [race["runners"], *pools.values()] if isinstance(pools, dict) else [None]
    return all(isinstance(rows, list) and all(isinstance(row, dict) for row in rows) for rows in lists)


def _restore_necks(runners: list[dict[str, Any]]) -> None:
    """Correct the necks (N) that the set reads as noses. The finishing times tell them apart."""
    timed = [runner for runner in runners if isinstance(runner.get("finishSeconds"), int | float)]
    winning = min((runner["finishSeconds"] for runner in timed), default=0)
    for runner in timed:
        if runner.get("lbw") == _NOSE and runner["finishSeconds"] - winning > _MOST_SECONDS_FOR_A_NOSE:
            runner["lbw"] = _NECK


def _dividend(paid: dict[str, Any]) -> Any:
    """Return a dividend's cell. A Quartet pays whole dollars on $10, so one with cents is on $1."""
    dividend = paid.get("dividendPer10")
    per_dollar = paid.get("pool") == "QUARTET" and isinstance(dividend, float) and dividend % 1
    return f"{dividend}/$1" if per_dollar else dividend


def _convert_chinese(sheet: Sheet) -> Sheet:
    return sheet.with_only_columns(
        {name: name for name in sheet.headers if name != _UNOFFICIAL} | handicaps(sheet)
    )


JSON = club_format(
    "JSON meetings",
    4,
    "SuperLaomiao/hkjc-local-horse-model",
    signature=b'"raceNo"',
    read=_read_json,
    # It has no name for a restricted race, and a neck stays a nose where a time is missing.
    column_ranks={"race_class": 1, "lengths_behind": 1},
    excludes_other_tables=True,
)
CHINESE = club_format(
    "Chinese meetings",
    3,
    "sleepingarhat/tianxi-database",
    is_table=has_headers(*_CHINESE_HEADERS),
    convert=lambda sheets: [_convert_chinese(sheet) for sheet in sheets],
    has_placeholders=True,
    excludes_other_tables=True,
)
