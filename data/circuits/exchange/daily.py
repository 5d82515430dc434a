"""Betfair's daily price files, dwbfprices{uk,ire,aus,...}{win,place}DDMMYYYY.csv."""

import re
from typing import Any

import numpy as np
import pandas as pd

from gayau.data.circuits.exchange import markets
from gayau.data.importing.readers.published_table import (
    PublishedTable,
    any_in_race,
    parse_clock,
    race_index,
    split_unnumbered,
)
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.text import free_text
from gayau.support.errors import GayauError

# The other prices are averages and extremes, known only at the off or later, and the volumes are not at BSP.
HEADERS = {
    "event_id": "",
    "meeting": "menu hint",
    "market": "event name",
    "off": "event dt",
    "selection": "selection name",
    "won": "win lose",
    "bsp": "",
}
_MEETING = re.compile(r"(?:([A-Z]{2,3}) ?/ ?)?(.*?)(?: \(([A-Z]{2,3})\))?(?: (\d\d?)(?:st|nd|rd|th) \w+.*)?")
_SELECTION = re.compile(r"(?:(\d+)\. ?)?(.*)")
_prefix, _course, _suffix, _day = (markets.regex_group(_MEETING, group) for group in (1, 2, 3, 4))
_number, _horse = (markets.regex_group(_SELECTION, group) for group in (1, 2))
_PLACE_MARKET = r"(?i)\bTBP\b|\bplaced?\b"
_AUSTRALASIA = ("AUS", "NZL", "NZ")


def read(table: PublishedTable) -> list[Sheet]:
    name, odds = table.text("market").fillna(""), markets.prices(table, "bsp")
    # A dead heat's winners may be marked 2.
    won = np.minimum(table.numbers("won"), 1)
    repeated = pd.DataFrame({name: table.text(name) for name in ("event_id", "selection")}).duplicated(
        keep="last"
    )
    market = race_index({"market": table.text("event_id")})
    places = markets.places(market, np.where(repeated, np.nan, odds))
    to_place = (name.str.contains(_PLACE_MARKET) | (places > 0)).to_numpy()
    if to_place.all() and to_place.any():
        message = f"{table.sheet.name} has only Place markets. Import it with its day's Win file."
        raise GayauError(message, "no_data")

    keys = _keys(table)
    race = race_index({name: keys[name] for name in ("venue", "off_time")})
    to_win = ~to_place & (table.text("market", markets.distance).notna() & ~name.str.contains("Trot|Pace"))
    # A Place market does not give its race's number, nor say that it is a trot.
    keys["race_no"] = keys["race_no"].where(to_win).groupby(race).transform("first")
    # A race may also have markets on more or fewer places than usual, which are named like '4 TBP'.
    usual = pd.Series(market).where(to_place & ~name.str.contains("TBP")).groupby(race).transform("first")
    usual = usual.fillna(pd.Series(market).where(to_place).groupby(race).transform("first"))
    wanted = (to_win | (market == usual)) & keys["race_no"].notna()

    horse = table.text("selection", lambda cell: free_text(_horse(cell) or ""))
    runner = race_index({"race": race, "horse": horse})

    def of_place_market(values: np.ndarray) -> np.ndarray:
        return pd.Series(values).where(market == usual).groupby(runner).transform("last").to_numpy()

    # A horse that has no price, when the others have theirs, did not run.
    withdrawn = np.isnan(odds) & (won != 1) & any_in_race(market, odds > 1)
    runners = {
        "horse": horse,
        "position": markets.placings(won).mask(withdrawn, "WV"),
        "win_odds": odds,
        "places": of_place_market(places),
        "placed": np.where(withdrawn, np.nan, of_place_market(won)),
        "place_odds": of_place_market(odds),
    }
    number = table.text("selection", _number)
    numbered = ~any_in_race(market, number.isna())
    sheet = table.sheet.with_only_columns(keys | markets.race_columns(table) | runners | {"number": number})
    sheet.drop_rows(~wanted.to_numpy(), "are of other markets, or of Place markets without their Win file")
    chosen = (to_win & wanted & ~repeated).to_numpy()
    return split_unnumbered(sheet.where(chosen), numbered[chosen])


def _keys(table: PublishedTable) -> dict[str, Any]:
    """Return the races' keys. Australasian times move from Britain's clock to Melbourne's."""
    off = table.dates("off", "dmy") + pd.to_timedelta(table.numbers("off", parse_clock), "s")
    country = table.text("meeting", lambda cell: _prefix(cell) or _suffix(cell))
    in_britain = off.tz_localize(
        "Europe/London", ambiguous=np.zeros(len(off), bool), nonexistent="shift_forward"
    )
    off = pd.Series(
        off.where(~country.isin(_AUSTRALASIA), in_britain.tz_convert("Australia/Melbourne").tz_localize(None))
    )
    # An evening's racing in America runs past Britain's midnight.
    yesterday = off - pd.Timedelta(days=1)
    overnight = table.text("meeting", _day).astype(float) == yesterday.dt.day
    by_clock = 100 * (off.dt.hour + 24 * overnight) + off.dt.minute
    return {
        "date": off.mask(overnight, yesterday).dt.normalize(),
        "venue": table.text("meeting", lambda cell: free_text(_course(cell) or "")),
        "race_no": table.text("market", markets.race_no).astype(float).fillna(by_clock.clip(lower=1)),
        "off_time": off,
    }
