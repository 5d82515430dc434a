"""Betfair Australia's monthly files, ANZ_Thoroughbreds_YYYY_MM.csv. Their times are all Melbourne's."""

import numpy as np
import pandas as pd

from gayau.data.circuits.exchange import markets
from gayau.data.importing.readers.published_table import PublishedTable, parse_clock, race_index
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.text import name_key

# Every other price comes from during the race, or sums up the betting until the off, so none is read.
# A selection's id is not its horse's: it changes with the number that the horse wears.
HEADERS = {
    "date": "local meeting date",
    "venue": "track",
    "race_no": "",
    "scheduled": "scheduled race time",
    "off": "actual off time",
    "market": "win market name",
    "number": "tab number",
    "state": "state code",
    "horse": "selection name",
    "won": "win result",
    "placed": "place result",
    "win_odds": "win bsp",
    "place_odds": "place bsp",
    "win_volume": "win bsp volume",
    "place_volume": "place bsp volume",
    "board": "best avail back at scheduled off",
}
_DAY = 86_400


def _deduplicate(table: PublishedTable) -> PublishedTable:
    """Keep the settled rows of a race that is listed twice because its Place market was opened again."""
    rows = pd.DataFrame({name: table.text(name) for name in ("date", "venue", "race_no", "number", "placed")})
    repeated = rows.sort_values("placed", kind="stable").duplicated(list(rows)[:-1]).sort_index()
    return PublishedTable(table.sheet.drop_rows(repeated.to_numpy(), "repeat a runner"), table.columns)


def read(table: PublishedTable) -> list[Sheet]:
    table = _deduplicate(table)
    keys = table.copied("date", "venue", "race_no")
    race = race_index({name: table.text(name) for name in keys})
    days = table.dates("date")
    scheduled = table.numbers("scheduled", parse_clock)
    # The off may fall on the other side of midnight.
    late = (table.numbers("off", parse_clock) - scheduled + _DAY / 2) % _DAY - _DAY / 2

    def at(seconds: np.ndarray) -> np.ndarray:
        return days + pd.to_timedelta(seconds, "s").to_numpy("timedelta64[us]")

    place_odds = markets.prices(table, "place_odds")
    runners = {
        "off_time": at(scheduled + np.nan_to_num(late)),
        "places": markets.places(race, place_odds),
        "position": markets.placings(table.numbers("won", _won)),
        "placed": table.numbers("placed", _won),
        "win_odds": markets.prices(table, "win_odds"),
        "place_odds": place_odds,
        "horse": _names(table, days),
        **table.copied("number", "win_volume", "place_volume"),
    }
    offered = markets.prices(table, "board")
    board = {
        "read_at": at(scheduled),
        "pool": np.full(len(race), "win"),
        "combination": table.columns["number"],
        "odds": offered,
    }
    # Where a race went off early, the prices at its scheduled time are from the running.
    boards = table.sheet.with_only_columns(keys | board).where((late > 0) & (offered > 1))
    results = table.sheet.with_only_columns(keys | markets.race_columns(table) | runners)
    return [results, boards] if len(boards) else [results]


def _names(table: PublishedTable, days: np.ndarray) -> pd.Series:
    """Return the horses' names. One that runs in both countries on one day is two horses, so gains 'NZ'."""
    names = table.text("horse")
    twice = pd.DataFrame({"day": days, "name": table.text("horse", name_key)}).duplicated(keep=False)
    return names.mask(twice & (table.text("state") == "NZ"), names + " NZ")


def _won(result: str) -> float | None:
    return {"WINNER": 1, "LOSER": 0}.get(result.upper())
