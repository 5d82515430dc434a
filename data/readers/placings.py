"""Whether the column that was taken for the placings really is the order of finish."""

from typing import NoReturn

import numpy as np
import pandas as pd

from gayau.data.cells import results
from gayau.data.cells.text import spelling
from gayau.data.readers.hints import Hints
from gayau.data.sheets.headers import column_of
from gayau.data.sheets.sheet import Sheet
from gayau.data.tables import RACE_KEY
from gayau.support.errors import GayauError

_RANK = "rank"
"""A header that ranks runners by their odds or a rating as often as by their finish."""
_AMBIGUOUS = (_RANK, "pos", "position", "place")
"""The others may be a post position, or a bet."""
_NEARLY_ALL = 0.9
_LEAST_FIELDS = 10
"""So many different races do not all finish in the order of their odds. Fewer may be a made-up example."""


def refuse_doubtful_placings(
    sheet: Sheet, columns: dict[str, str], runners: pd.DataFrame, hints: Hints
) -> None:
    """Refuse placings that follow the odds, or that another column contradicts, unless `--map` names them."""
    header = columns.get("position")
    if not header or hints.tells(header) or "position" not in runners:
        return
    runners = runners.assign(race=runners.groupby(RACE_KEY).ngroup())
    is_rank = spelling(header) == _RANK
    for name in runners.columns.intersection(["win_odds", "preoff_odds"]):
        fields = runners.groupby("race")[name].sum().round(4).nunique()
        if (is_rank or fields >= _LEAST_FIELDS) and _share_in_order(runners, name) >= _NEARLY_ALL:
            _refuse(sheet, header, "is the order of the odds")
    if spelling(header) not in _AMBIGUOUS:
        return
    for name in runners.columns.intersection(["finish_time", "lengths_behind"]):
        if (share := _share_in_order(runners, name)) >= _NEARLY_ALL:
            return
        if is_rank and name == "finish_time" and share < 0.5:
            _refuse(sheet, header, f"is not the order of '{columns[name]}'")
    for other in sheet.headers:
        named = column_of(other) == "position" and spelling(other) != _RANK
        unread = other not in columns.values() and not hints.tells(other)
        if unread and (named or is_rank) and _is_rival(sheet, other, runners, named):
            _refuse(sheet, header, f"has other winners than '{other}'")


def _share_in_order(runners: pd.DataFrame, name: str) -> float:
    """The share of races in which the column never falls as `position` rises, or NaN if none can tell."""
    rows = runners[["race", "position", name]].dropna().sort_values(["race", "position", name])
    races = rows.groupby("race")
    falls = (races[name].diff() < 0).groupby(rows["race"]).any()
    return (~falls)[(races[name].nunique() > 1) & (races["position"].nunique() > 1)].mean()


def _is_rival(sheet: Sheet, header: str, runners: pd.DataFrame, named: bool) -> bool:
    """Whether the column could be placings, with other winners. `named` says that its header means that."""
    try:
        sheet.text(header, results.status)
    except GayauError:
        return False
    rival = runners.assign(position=sheet.numbers(header, results.position)[runners.index])
    won = rival["position"] == 1
    if (won.groupby(runners["race"]).sum() == 1).mean() < _NEARLY_ALL:
        return False
    if (runners["position"][won] == 1).mean() > 0.5:
        return False
    if named or "win_odds" not in runners:
        return named
    # A stall wins as often at long odds as at short, and an order of the odds is no order of finish.
    chance = 1 / runners["win_odds"]
    backed = np.log(chance / chance.groupby(runners["race"]).transform("mean"))[won].sum() > 0
    tied = rival.dropna(subset="position").duplicated(["race", "position"]).mean() > 1 - _NEARLY_ALL
    return backed and not tied and _share_in_order(rival, "win_odds") < _NEARLY_ALL


def _refuse(sheet: Sheet, header: str, cause: str) -> NoReturn:
    raise GayauError(
        f"{sheet.name}: which column is the placing? '{header}' {cause}.\n"
        f"Name it with --map HEADER=position, even if it is '{header}', or else use --map '{header}=ignore'."
    )
