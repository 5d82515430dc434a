"""Validating results, above all that the column taken for the placings is the order of finish."""

from datetime import date, timedelta
from typing import NoReturn

import numpy as np
import pandas as pd

from gayau.data.importing.cells import results
from gayau.data.importing.readers.hints import Hints
from gayau.data.importing.readers.parts import Part
from gayau.data.importing.sheets.headers import column_of
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.tables import RACE_KEY
from gayau.data.text import name_key
from gayau.support.errors import GayauError

_RANK = "rank"
"""A header that ranks runners by a tip, a rating or their odds as often as by their finish."""
_AMBIGUOUS = (_RANK, "pos", "position", "place")
"""Headers that may not be the placing. Besides a rank, they may mean a post position or a bet."""
_POSSIBLE_RESULTS = ("winner", "fp", "outcome")
"""Headers that are results only if their cells are: they may hold a horse's name, or a forecast price."""
_MIN_AGREEMENT = 0.9
"""The share of races in which two columns must agree. A judgement, which allows for demoted winners."""
_MIN_FIELDS = 10
"""This many different races never all finish in the order of their odds. Fewer may be an example."""
_MIN_RACES = 3
"""With fewer races than this, several winners in most of them may be true dead heats."""


def disambiguate_rank(sheet: Sheet, columns: dict[str, str], keys: pd.DataFrame, hints: Hints) -> None:
    """Leave `rank` as the user's own column on a card, or where a column of results has other winners."""
    header = columns.get("position", "")
    if name_key(header) != _RANK or hints.mapped_to(header):
        return
    if hints.card and not any(map(results.scratching, sheet.distinct(header))):
        del columns["position"]
        return
    race, ranked_first = keys.groupby(RACE_KEY).ngroup(), _winners(sheet, header)
    for other, won in _other_results(sheet, columns, race, hints).items():
        if _agreement(ranked_first, won, race) < _MIN_AGREEMENT:
            columns["position"] = other


def check_placings(sheet: Sheet, columns: dict[str, str], runners: pd.DataFrame, hints: Hints) -> str | None:
    """Refuse placings that the table contradicts. Return the header of a `rank` that it does not confirm."""
    header = columns.get("position")
    if not header or hints.mapped_to(header) or hints.card or runners["position"].isna().all():
        return None
    race, first = runners.groupby(RACE_KEY).ngroup(), runners["position"] == 1
    for name in runners.columns.intersection(["win_odds", "preoff_odds"]):
        fields = runners[name].groupby(race).sum().round(4).nunique()
        if fields >= _MIN_FIELDS and _share_in_order(runners.assign(race=race), name) >= _MIN_AGREEMENT:
            _ask_for_placing(sheet, header, "is the order of the odds")
    if name_key(header) not in _AMBIGUOUS:
        return None
    evidence = _other_results(sheet, columns, race, hints)
    for name in runners.columns.intersection(["finish_time", "lengths_behind"]):
        values = runners[name].groupby(race)
        evidence[columns[name]] = (runners[name] == values.transform("min")) & (values.transform("std") > 0)
    shares = {other: _agreement(first, won, race) for other, won in evidence.items()}
    if any(share >= _MIN_AGREEMENT for share in shares.values()):
        return None
    for other, share in shares.items():
        if share < 0.5:
            _ask_for_placing(sheet, header, f"has other winners than '{other}'")
    if "draw" in runners and (runners["position"] == runners["draw"]).mean() >= _MIN_AGREEMENT:
        _ask_for_placing(sheet, header, f"is the same as '{columns['draw']}'")
    return header if name_key(header) == _RANK else None


def refuse_unconfirmed_ranks(parts: list[Part]) -> None:
    """Refuse a `rank` that its own table did not confirm, unless Win dividends were paid on its winners."""
    key = ["date", "race_no", "number"]
    for part in parts:
        if not part.unconfirmed_rank:
            continue
        runners, won = part.frame.reindex(columns=[*key, "venue", "position"]), False
        for paid in (other.frame for other in parts if other.table == "dividends"):
            paid = paid[paid["pool"] == "win"].assign(number=pd.to_numeric(paid["combination"], "coerce"))
            won |= pd.MultiIndex.from_frame(runners[key]).isin(pd.MultiIndex.from_frame(paid[key].dropna()))
        race = runners.groupby(RACE_KEY).ngroup()
        if not _agreement(runners["position"] == 1, pd.Series(won, race.index), race) >= _MIN_AGREEMENT:
            cause = "may be a tip or a rating, and no times, margins, winners or dividends confirm it"
            _ask_for_placing(part.sheet, part.unconfirmed_rank, cause)


def _other_results(
    sheet: Sheet, columns: dict[str, str], race: pd.Series, hints: Hints
) -> dict[str, pd.Series]:
    """Return the winners by each unread column that is headed as a result and has one winner a race."""
    found = {}
    for header in sheet.headers:
        named = column_of(header) == "position" or name_key(header) in _POSSIBLE_RESULTS
        unread = header not in columns.values() and not hints.mapped_to(header)
        if named and unread and name_key(header) != _RANK:
            won = _winners(sheet, header)[race.index]
            winners = won.groupby(race).sum()
            if (winners[winners > 0] == 1).mean() > 0.5:
                found[header] = won
    return found


def _winners(sheet: Sheet, header: str) -> pd.Series:
    return pd.Series(sheet.numbers(header, results.position) == 1)


def _agreement(first: pd.Series, won: pd.Series, race: pd.Series) -> float:
    """Return the share of races with a runner in `won` in which such a runner is `first`, or NaN."""
    return (first & won).groupby(race).any()[won.groupby(race).any()].mean()


def _share_in_order(runners: pd.DataFrame, name: str) -> float:
    """Return the share of races in which the column never falls as `position` rises, or NaN."""
    rows = runners[["race", "position", name]].dropna().sort_values(["race", "position", name])
    races = rows.groupby("race")
    falls = (races[name].diff() < 0).groupby(rows["race"]).any()
    return (~falls)[(races[name].nunique() > 1) & (races["position"].nunique() > 1)].mean()


def _ask_for_placing(sheet: Sheet, header: str, cause: str) -> NoReturn:
    raise GayauError(
        f"{sheet.name}: which column is the placing? '{header}' {cause}.\n"
        f"Name it with --map HEADER=position, even if it is '{header}', or else use --map '{header}=ignore'.",
        "ambiguous",
    )


def refuse_impossible_results(sheet: Sheet, columns: dict[str, str], runners: pd.DataFrame) -> None:
    """Refuse results in the future, miscoded placings, and races whose keys are confused."""
    if "position" not in runners:
        return
    # It is already tomorrow somewhere.
    later = runners["date"] > pd.Timestamp(date.today() + timedelta(days=1))
    future = sheet.mask_of(runners.index[later & runners["position"].notna()])
    sheet.refuse(future, columns["date"], "is still to come, but the race has a result. Correct the date")
    _refuse_miscoded_placings(sheet, columns["position"], runners)
    complete = (name for name in ("horse_id", "horse") if name in runners and runners[name].notna().all())
    if horse := next(complete, None):
        first_three = runners[runners["position"] <= 3]
        _refuse_shared_race_numbers(sheet, first_three, horse, "venue" in columns)
        _refuse_venue_spelt_twice(sheet, columns, first_three[first_three["position"] == 1], horse)


def _refuse_miscoded_placings(sheet: Sheet, header: str, runners: pd.DataFrame) -> None:
    """Refuse a column that marks the placed horses, or counts from 0. Either gives wrong winners."""
    race, position = runners.groupby(RACE_KEY, sort=False).ngroup().to_numpy(), runners["position"].to_numpy()
    winners, placings = np.bincount(race, position == 1), np.bincount(race, position > 0)
    if (run := winners > 0).sum() < _MIN_RACES:
        return
    if ((winners > 1) & (winners == placings))[run].mean() > 0.5:
        raise GayauError(
            f"{sheet.name}, column '{header}': most races have several winners and no other placing.\n"
            f"If it says who was placed, use --map '{header}=placed', and map the winners to position.",
            "ambiguous",
        )
    if "0" in sheet.distinct(header):
        zeros = np.bincount(race, (sheet.text(header) == "0").to_numpy(bool, na_value=False)[runners.index])
        if ((zeros == 1) & (placings > 2))[run].mean() > 0.9 and run.sum() >= 2 * _MIN_RACES:
            raise GayauError(
                f"{sheet.name}, column '{header}': race after race has one runner placed 0.\n"
                "If that is the winner, add 1 to every placing. If it did not finish, write DNF.",
                "ambiguous",
            )


def _refuse_shared_race_numbers(sheet: Sheet, first_three: pd.DataFrame, horse: str, has_venue: bool) -> None:
    """Refuse two races under one key. A dead heat has two winners, but not two seconds and thirds too."""
    winners = first_three[first_three["position"] == 1]
    if not winners.duplicated(RACE_KEY).any():
        return
    # Two files may give one horse two names, but hardly two numbers or prices as well.
    identity = next((name for name in ("number", "win_odds") if name in first_three), horse)
    horses = first_three.drop_duplicates([*RACE_KEY, horse])
    horses = horses.drop_duplicates([*RACE_KEY, "position", identity])
    won = horses["position"] == 1
    races = won.groupby([horses[name] for name in RACE_KEY])
    extra_winners = won & (races.cumsum() > 1) & (races.transform("size") >= 6)
    advice = "Give each its own race number or venue" if has_venue else "Add a venue column"
    cause = f"this race already has another first, second and third, so two races share its number. {advice}"
    sheet.refuse_row(sheet.mask_of(horses.index[extra_winners]), cause)


def _refuse_venue_spelt_twice(
    sheet: Sheet, columns: dict[str, str], winners: pd.DataFrame, horse: str
) -> None:
    winners = winners[winners["venue"] != ""].drop_duplicates([*RACE_KEY, horse])
    key = ["date", "race_no", horse]
    if (repeated := winners.duplicated(key)).any():
        venue = winners.merge(winners.loc[repeated, key].head(1))["venue"].iloc[0]
        cause = f"has the race that an earlier row gives at {venue}. If they are one venue, spell it one way"
        sheet.refuse(sheet.mask_of(winners.index[repeated]), columns["venue"], cause, "inconsistent_data")
