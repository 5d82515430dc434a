"""tianxi-database's files on each horse: its form record, and its profile.

A profile's sex, prize money, record, rating, trainer and status are those of the day it was read, long
after the races, and are left out. A record's gear is left out because the comments have it for every runner.
"""

import pandas as pd

from gayau.data.circuits.hong_kong.club import VENUES, club_format
from gayau.data.importing.cells import conditions, names, numbers
from gayau.data.importing.readers.formats import has_headers
from gayau.data.importing.sheets.sheet import Sheet

_COLLECTOR = "sleepingarhat/tianxi-database"
_CLASSES = {
    **{f"HKG{n}": f"Hong Kong Group {word}" for n, word in enumerate(("One", "Two", "Three"), 1)},
    **{f"{n}R": f"Class {n} (Restricted)" for n in range(1, 6)},
    **{f"{n}S": f"Class {n} (Special Condition)" for n in range(1, 6)},
    "GRIFFIN": "Griffin Race",
    "4YO": "4 Year Olds",
    "R": "Restricted Race",
}
_COUNTRIES = {
    "澳洲": "AUS",
    "紐西蘭": "NZ",
    "愛爾蘭": "IRE",
    "英國": "GB",
    "法國": "FR",
    "日本": "JPN",
    "美國": "USA",
    "南非": "SAF",
    "德國": "GER",
    "巴西": "BRZ",
    "阿根廷": "ARG",
    "意大利": "ITY",
    "智利": "CHI",
    "西班牙": "SPA",
    "加拿大": "CAN",
}


def _form(sheet: Sheet) -> pd.DataFrame:
    venues = sheet.text("racecourse", lambda cell: conditions.venue(cell.removesuffix("全天候")))
    sheet = sheet.drop_rows(~venues.isin(VENUES).to_numpy(), "of races run outside Hong Kong")
    return pd.DataFrame(
        {
            "date": sheet.dates("date", "dmy"),
            "horse_id": sheet.text("horse_no", names.horse_id),
            "rating": sheet.numbers("rating", numbers.RATING),
            "distance": sheet.numbers("distance_m", numbers.DISTANCE),
            "race_class": sheet.text(
                "race_class", lambda cell: _CLASSES.get(cell) or conditions.race_class(cell)
            ),
        }
    )


def _profile(sheet: Sheet) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "date": sheet.dates("last_race_date"),
            "horse_id": sheet.text("horse_no", names.horse_id),
            "country": sheet.text("出生地", lambda cell: _COUNTRIES.get(cell) or names.country(cell)),
            "sire": sheet.text("父系"),
            "dam_sire": sheet.text("外祖父"),
        }
    )


FORM = club_format(
    "form records",
    2,
    _COLLECTOR,
    is_table=has_headers(
        {"horse_no", "race_index", "date", "racecourse", "distance_m", "race_class", "rating"}
    ),
    by_horse=_form,
    excludes_other_tables=True,
)
PROFILES = club_format(
    "horses' profiles",
    2,
    _COLLECTOR,
    is_table=has_headers({"horse_no", "last_race_date", "出生地", "父系", "外祖父"}),
    by_horse=_profile,
    excludes_other_tables=True,
)
