"""Numbers for the runners of a table that has none."""

import numpy as np
import pandas as pd

from gayau.data.importing.merging.names import spelt
from gayau.data.importing.merging.stack import STORED
from gayau.data.tables import ODDS_CAP


def give_numbers(runners: pd.DataFrame, made_up: np.ndarray) -> tuple[pd.Series, np.ndarray]:
    """Each row's number, and which races' numbers are now made up. `made_up` says so of the stored rows.

    A runner takes the number that another source gives it. Failing that, numbers go by name: a file is
    usually in finishing order, which must not show in them.
    """
    race, number = runners["race"].to_numpy(), runners["number"].copy()
    guessed = made_up[race] & (runners["layer"] == STORED)
    if not (guessed.any() or number.isna().any()):
        return number, made_up
    concerned = np.isin(race, race[guessed | number.isna()])
    if not concerned.all():
        number[concerned], made_up = give_numbers(runners[concerned], made_up)
        return number, made_up
    real = np.isin(np.arange(len(made_up)), race[number.notna() & ~guessed])
    number[guessed & real[race]] = np.nan

    marks = runners[["race", "horse_id", "position"]].assign(
        name=spelt(runners["horse"]), odds=runners["win_odds"].clip(upper=ODDS_CAP)
    )
    for layer in np.unique(runners["layer"][number.isna()]):
        own = runners["layer"] == layer
        for key in (["race", "horse_id"], ["race", "name"], ["race", "position", "odds"]):
            numbered = marks[key].assign(number=number)
            taken = pd.MultiIndex.from_frame(numbered.loc[own, ["race", "number"]])
            free = numbered[~own].dropna().drop_duplicates().drop_duplicates(key, keep=False)
            free = free[~pd.MultiIndex.from_frame(free[["race", "number"]]).isin(taken)]
            wanting = marks.loc[own & number.isna(), key].drop_duplicates(keep=False)
            number = number.fillna(wanting.join(free.set_index(key), on=key)["number"])
        rest = marks[own & number.isna()]
        order = rest["name"].fillna(rest["horse_id"]).groupby(rest["race"]).rank(method="dense")
        highest = number.groupby(race).transform("max").fillna(0)
        number = number.fillna(order + highest[rest.index])
    return number, ~real & np.isin(np.arange(len(made_up)), race)
