"""The rules that look at a runner's whole row or race."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

from gayau.data.importing.cells import names
from gayau.data.importing.readers.prices import is_wording
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.tables import FINISHED, RACE_KEY, TEXT, WITHDRAWN
from gayau.data.text import canonical
from gayau.support.errors import GayauError
from gayau.support.words import counted

_FEW_RACES = 3


def complete_fields(sheet: Sheet, columns: dict[str, str], runners: pd.DataFrame) -> pd.DataFrame:
    """The runners with what their rows imply, less those that never had a number."""
    race = runners.groupby(RACE_KEY, sort=False).ngroup().to_numpy()

    def known(name: str) -> np.ndarray:
        return runners[name].notna().to_numpy() if name in runners else np.zeros(len(runners), bool)

    def anyone(holds: np.ndarray) -> np.ndarray:
        return np.bincount(race, holds)[race] > 0

    if "position" in runners:
        runners["position"] = runners["position"].where(runners["status"] == FINISHED)
        worded = _worded(sheet, columns, runners, race)
        blank = ~known("status") & ~known("win_odds") & anyone(known("position") & known("win_odds"))
        for rows, status in ((blank & worded, FINISHED), (blank & ~worded, WITHDRAWN[0])):
            if rows.any():
                runners.loc[rows, "status"] = status
        if "lengths_behind" in runners:
            won = (runners["position"] == 1) & anyone(known("lengths_behind"))
            runners.loc[won & ~known("lengths_behind"), "lengths_behind"] = 0.0
        if "placed" not in runners and "PLACED" in map(canonical, sheet.distinct(columns["position"])):
            said = sheet.text(columns["position"], canonical)[runners.index] == "PLACED"
            runners["placed"] = (
                (said | known("position")).astype(float).where(~runners["status"].isin(WITHDRAWN))
            )
    if "placed" in runners:
        status = runners.get("status", pd.Series(index=runners.index, dtype=TEXT))
        runners["status"] = status.mask(known("placed") & ~known("status"), FINISHED)
    if "carried_weight" in runners and "jockey" in columns:
        # A result gives the weight that was carried; a card gives it before the apprentice's allowance.
        claims = np.nan_to_num(sheet.numbers(columns["jockey"], names.allowance))[runners.index]
        runners["carried_weight"] -= claims * ~anyone(known("position"))
    if not known("number").any():
        return runners.drop(columns="number", errors="ignore")
    numbered = known("number")
    if numbered.all():
        return runners
    # Reserves, and horses withdrawn before the numbers were given out, have none.
    out = runners["status"].isin(WITHDRAWN).to_numpy() if "status" in runners else np.False_
    ran = (known("status") | known("win_odds")) & ~out
    # An export leaves out the numbers of the races whose source had none.
    kept = numbered | (~anyone(numbered) & anyone(ran))
    sheet.refuse(sheet.marked(runners.index[ran & ~kept]), columns.get("number"), "is not a horse's number")
    sheet.tally.leave_out(int((~kept).sum()), "reserves, and horses withdrawn before they had a number")
    return runners[kept]


def refuse_the_impossible(sheet: Sheet, columns: dict[str, str], runners: pd.DataFrame) -> None:
    """Refuse results that cannot be what the table says that they are."""
    if "position" not in runners:
        return
    # It is already tomorrow somewhere.
    later = runners["date"] > pd.Timestamp(date.today() + timedelta(days=1))
    future = sheet.marked(runners.index[later & runners["position"].notna()])
    sheet.refuse(future, columns["date"], "is still to come, but the race has a result. Correct the date")
    _refuse_other_placings(sheet, columns["position"], runners)
    horse = next(
        (name for name in ("horse_id", "horse") if name in runners and runners[name].notna().all()), None
    )
    if horse:
        first_three = runners[runners["position"] <= 3]
        _refuse_fused_races(sheet, first_three, horse, "venue" in columns)
        _refuse_venue_spelt_twice(sheet, columns, first_three[first_three["position"] == 1], horse)


def _refuse_other_placings(sheet: Sheet, header: str, runners: pd.DataFrame) -> None:
    """Refuse a column that marks the placed horses, or counts from 0. Either would crown the wrong ones."""
    race, position = runners.groupby(RACE_KEY, sort=False).ngroup().to_numpy(), runners["position"].to_numpy()
    winners, placings = np.bincount(race, position == 1), np.bincount(race, position > 0)
    if (run := winners > 0).sum() < _FEW_RACES:
        return
    if ((winners > 1) & (winners == placings))[run].mean() > 0.5:
        raise GayauError(
            f"{sheet.name}, column '{header}': most races have several winners and no other placing.\n"
            f"If it says who was placed, use --map '{header}=placed', and map the winners to position."
        )
    if "0" in sheet.distinct(header):
        noughts = np.bincount(race, (sheet.text(header) == "0").to_numpy(bool, na_value=False)[runners.index])
        if ((noughts == 1) & (placings > 2))[run].mean() > 0.9 and run.sum() >= 2 * _FEW_RACES:
            raise GayauError(
                f"{sheet.name}, column '{header}': race after race has one runner placed 0.\n"
                "If that is the winner, add 1 to every placing. If it did not finish, write DNF."
            )


def _refuse_fused_races(sheet: Sheet, first_three: pd.DataFrame, horse: str, has_venue: bool) -> None:
    """A dead heat has two winners, but not two seconds and two thirds as well."""
    winners = first_three[first_three["position"] == 1]
    if not winners.duplicated(RACE_KEY).any():
        return
    # Two files may give one horse two names, but hardly two numbers or prices as well.
    mark = next((name for name in ("number", "win_odds") if name in first_three), horse)
    horses = first_three.drop_duplicates([*RACE_KEY, horse]).drop_duplicates([*RACE_KEY, "position", mark])
    won = horses["position"] == 1
    races = won.groupby([horses[name] for name in RACE_KEY])
    fused = won & (races.cumsum() > 1) & (races.transform("size") >= 6)
    cure = "Give each its own race number or venue" if has_venue else "Add a venue column"
    cause = f"this race already has another first, second and third, so two races share its number. {cure}"
    sheet.refuse(sheet.marked(horses.index[fused]), None, cause)


def _refuse_venue_spelt_twice(
    sheet: Sheet, columns: dict[str, str], winners: pd.DataFrame, horse: str
) -> None:
    winners = winners[winners["venue"] != ""].drop_duplicates([*RACE_KEY, horse])
    key = ["date", "race_no", horse]
    if (again := winners.duplicated(key)).any():
        venue = winners.merge(winners.loc[again, key].head(1))["venue"].iloc[0]
        cause = f"has the race that an earlier row gives at {venue}. If they are one venue, spell it one way"
        sheet.refuse(sheet.marked(winners.index[again]), columns["venue"], cause)


def _worded(sheet: Sheet, columns: dict[str, str], runners: pd.DataFrame, race: np.ndarray) -> np.ndarray:
    """The starters whose final odds are words. The user is told what that does to their races."""
    header = columns.get("win_odds")
    if not (header and any(map(is_wording, sheet.distinct(header)))):
        return np.zeros(len(runners), bool)
    worded = sheet.text(header, lambda cell: cell if is_wording(cell) else None).notna().to_numpy()
    worded = worded[runners.index] & ~runners["status"].isin(WITHDRAWN).to_numpy()
    if worded.any():
        first = sheet.fault(int(runners.index[worded][0]), header, "is not a price")
        races = counted(len(np.unique(race[worded])), "race")
        sheet.tally.remarks.append(f"{first} Without a starter's odds, {races} cannot be scored or bet on.")
    return worded
