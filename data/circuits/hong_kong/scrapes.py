"""Two scrapes of the English result pages, which have the non-finishers that the JSON meetings lack."""

import pandas as pd

from gayau.data.circuits.hong_kong.club import VENUES, banded_handicap, club_format, handicaps
from gayau.data.importing.cells import conditions, results
from gayau.data.importing.readers.formats import has_headers
from gayau.data.importing.sheets.reshaping import SET, wide_to_long
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.tables import WITHDRAWN

_WIDE = {
    "date": "race_date",
    "venue": "race_place",
    "race_no": "race_id_of_day",
    "race_class": "horse_class",
    "distance": "race_distance",
    "prize": "race_price",
    "going": "going",
    "course": "course",
    "number": SET,
    "horse": "horse_name",
    "horse_id": "horse_id",
    "jockey": "jockey",
    "trainer": "trainer",
    "carried_weight": "act_wt",
    "body_weight": "dec_wt",
    "draw": "dr",
    "position": "place",
    "lengths_behind": "lbw",
    "running_positions": "pos",
    "finish_time": "time",
    "win_odds": "odds",
}
_SEASONS = {
    "venue": "location",
    "race_no": "race",
    "race_class": "class",
    "course": "turf",
    "number": "horse_no",
    "carried_weight": "actual_weight",
    "body_weight": "declared_horse_weight",
    "position": "place",
    "lengths_behind": "lbw",
    "running_positions": "running_position",
    **{name: name for name in ("date", "going", "prize", "horse", "jockey", "trainer", "draw")},
    **{name: name for name in ("finish_time", "win_odds")},
}


def _convert_wide(sheet: Sheet) -> Sheet:
    """Convert a table that has one row a race, with a set of columns for each horse number."""
    runners = wide_to_long(sheet)
    runners = runners.with_only_columns(_WIDE | handicaps(runners))
    race = pd.Series(runners.rows).groupby([runners.files, runners.rows])
    # The scrape gave a horse that had no number the first one beyond the length of the page's table.
    beyond = runners.numbers("number") > race.transform("size").to_numpy()
    withdrawn = runners.text("position", results.status).isin(WITHDRAWN).to_numpy()
    return _local_races(
        runners.drop_rows(beyond & withdrawn, "reserves, and horses withdrawn before they had a number")
    )


def _convert_season(sheet: Sheet) -> Sheet:
    """Convert a table that has one row a runner. Race 3(306) is the day's third and the season's 306th."""
    race_no = sheet.text("race", lambda cell: cell.partition("(")[0].strip())
    handicap = sheet.numbers("class", banded_handicap)
    return _local_races(sheet.with_only_columns(_SEASONS | {"race_no": race_no, "handicap": handicap}))


def _local_races(runners: Sheet) -> Sheet:
    local = runners.text("venue", conditions.venue).isin(VENUES).to_numpy()
    return runners.drop_rows(~local, "of races run outside Hong Kong")


WIDE = club_format(
    "results by race",
    2,
    "penguinnnnn/HKJCData",
    is_table=has_headers({"race_date", "race_place", "race_id_of_day", "horse_1_place", "horse_1_odds"}),
    convert=lambda sheets: [_convert_wide(sheet) for sheet in sheets],
    excludes_other_tables=True,
)
SEASONS = club_format(
    "results by season",
    2,
    "heodi510/hk-horse-racing",
    is_table=has_headers(set(_SEASONS.values())),
    convert=lambda sheets: [_convert_season(sheet) for sheet in sheets],
    excludes_other_tables=True,
)
