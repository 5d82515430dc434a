"""Runners' numbers that carry a letter, as those of coupled entries do."""

import re

import pandas as pd

from gayau.data.coupling import LETTER_STEP, lettered_number
from gayau.data.importing.cells.numbers import HORSE_NO
from gayau.data.importing.readers.hints import IGNORE
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.tables import RACE_KEY, WITHDRAWN
from gayau.data.text import canonical


def with_entries(sheet: Sheet, columns: dict[str, str], runners: pd.DataFrame) -> pd.DataFrame:
    """The runners, with the bare number on the first starter of each entry, since that is what is bet on.

    A column that is not read as the numbers still gives them in the races where it shows coupled horses.
    """
    read = {header for name, header in columns.items() if name != IGNORE}
    unread = [header for header in sheet.headers if header not in read]
    headers = [columns["number"]] if "number" in columns else (h for h in unread if _only_numbers(sheet, h))
    header = next((header for header in headers if _has_letters(sheet, header)), None)
    if header is None:
        return runners
    number = pd.Series(sheet.numbers(header, HORSE_NO))[runners.index]
    rows = runners.reindex(columns=["status", "win_odds"]).assign(
        race=runners.groupby(RACE_KEY).ngroup(), number=number, entry=number % LETTER_STEP
    )
    rows = rows.assign(out=rows["status"].isin(WITHDRAWN)).sort_values(["out", "number"])
    first = rows.groupby(["race", "entry"])["number"].transform("first")
    number = number.mask(number.eq(rows["entry"]), first).mask(number.eq(first), rows["entry"])
    if "number" in columns:
        return runners.assign(number=number)
    coupled = rows.duplicated(["race", "entry", "win_odds"]).groupby(rows["race"]).transform("any")
    repeated = rows.duplicated(["race", "number"]) | rows["number"].isna()
    return runners.assign(number=number.where(coupled & ~repeated.groupby(rows["race"]).transform("any")))


def _has_letters(sheet: Sheet, header: str) -> bool:
    return any(lettered_number(canonical(cell)) for cell in sheet.distinct(header))


def _only_numbers(sheet: Sheet, header: str) -> bool:
    cells = map(canonical, sheet.distinct(header))
    return all(re.fullmatch(r"[1-9][0-9]?", cell) or lettered_number(cell) for cell in cells)
