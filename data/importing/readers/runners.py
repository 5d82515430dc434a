"""Completing runners from their whole row or race: statuses, weights and coupled entries' numbers."""

import re

import numpy as np
import pandas as pd

from gayau.data.importing.cells import names
from gayau.data.importing.cells.numbers import HORSE_NO
from gayau.data.importing.readers.hints import IGNORE
from gayau.data.importing.readers.prices import is_non_price_text
from gayau.data.importing.readers.published_table import any_in_race
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.runner_numbers import LETTER_STEP, lettered_number
from gayau.data.tables import FINISHED, RACE_KEY, TEXT, WITHDRAWN
from gayau.data.text import canonical
from gayau.support.messages import plural


def complete_fields(sheet: Sheet, columns: dict[str, str], runners: pd.DataFrame) -> pd.DataFrame:
    """Fill in what the runners' rows imply, and drop those that never had a number."""
    race = runners.groupby(RACE_KEY, sort=False).ngroup().to_numpy()

    def known(name: str) -> np.ndarray:
        return runners[name].notna().to_numpy() if name in runners else np.zeros(len(runners), bool)

    if "position" in runners:
        runners["position"] = runners["position"].where(runners["status"] == FINISHED)
        unpriced = _unpriced_starters(sheet, columns, runners, race)
        blank = ~known("status") & ~known("win_odds")
        blank &= any_in_race(race, known("position") & known("win_odds"))
        for rows, status in ((blank & unpriced, FINISHED), (blank & ~unpriced, WITHDRAWN[0])):
            if rows.any():
                runners.loc[rows, "status"] = status
        if "lengths_behind" in runners:
            won = (runners["position"] == 1) & any_in_race(race, known("lengths_behind"))
            runners.loc[won & ~known("lengths_behind"), "lengths_behind"] = 0.0
        if "placed" not in runners and "PLACED" in map(canonical, sheet.distinct(columns["position"])):
            marked_placed = sheet.text(columns["position"], canonical)[runners.index] == "PLACED"
            placed = (marked_placed | known("position")).astype(float)
            runners["placed"] = placed.mask(runners["status"].isin(WITHDRAWN))
    if "placed" in runners:
        status = runners.get("status", pd.Series(index=runners.index, dtype=TEXT))
        runners["status"] = status.mask(known("placed") & ~known("status"), FINISHED)
    if "carried_weight" in runners and "jockey" in columns:
        # A result gives the weight that was carried; a card gives it before the apprentice's allowance.
        claims = np.nan_to_num(sheet.numbers(columns["jockey"], names.allowance))[runners.index]
        runners["carried_weight"] -= claims * ~any_in_race(race, known("position"))
    numbered = known("number")
    if not numbered.any():
        return runners.drop(columns="number", errors="ignore")
    if numbered.all():
        return runners
    # Reserves, and horses withdrawn before the numbers were given out, have none.
    withdrawn = runners["status"].isin(WITHDRAWN).to_numpy() if "status" in runners else np.False_
    ran = (known("status") | known("win_odds")) & ~withdrawn
    # An export leaves out the numbers of the races whose source had none.
    keep = numbered | (~any_in_race(race, numbered) & any_in_race(race, ran))
    sheet.refuse(sheet.mask_of(runners.index[ran & ~keep]), columns.get("number"), "is not a horse's number")
    sheet.tally.leave_out(int((~keep).sum()), "reserves, and horses withdrawn before they had a number")
    return runners[keep]


def _unpriced_starters(
    sheet: Sheet, columns: dict[str, str], runners: pd.DataFrame, race: np.ndarray
) -> np.ndarray:
    """Mark the starters whose final odds are words, and remark that their races cannot be used."""
    header = columns.get("win_odds")
    if not (header and any(map(is_non_price_text, sheet.distinct(header)))):
        return np.zeros(len(runners), bool)
    unpriced = sheet.matching(header, is_non_price_text).notna().to_numpy()
    unpriced = unpriced[runners.index] & ~runners["status"].isin(WITHDRAWN).to_numpy()
    if unpriced.any():
        first = sheet.fault(int(runners.index[unpriced][0]), header, "is not a price")
        races = plural(len(np.unique(race[unpriced])), "race")
        sheet.tally.remarks.append(f"{first} Without a starter's odds, {races} cannot be scored or bet on.")
    return unpriced


def number_coupled_entries(sheet: Sheet, columns: dict[str, str], runners: pd.DataFrame) -> pd.DataFrame:
    """Give the bare number, which is what is bet on, to the first starter of each coupled entry.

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
    rows = rows.assign(withdrawn=rows["status"].isin(WITHDRAWN)).sort_values(["withdrawn", "number"])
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
