"""Dividends against the final odds, pool by pool, which shows those that are quoted on another stake."""

from collections.abc import Iterator
from math import comb, factorial

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.picks import picks
from gayau.data.soundness.races import shows
from gayau.data.tables import DIVIDEND_STAKE, POOLS


def ratios(history: History, races: np.ndarray) -> Iterator[tuple[str, pd.Series]]:
    """Each pool, and for each race in the mask its dividends over those that the Win odds imply.

    The odds give only rough chances for several horses together, so an ordinary ratio may be a half or two.
    """
    fields, odds = history.fields, history.starters["win_odds"].to_numpy()
    market = np.append(fields.normalise(1 / odds), np.nan)
    races = races & (fields.sum(history.starters["position"].to_numpy() == 1) == 1)
    dividends = history.dividends[races[history.dividends["race"].to_numpy()]]
    if _jumbled(history, races):
        return
    for name, paid in dividends[["race", "pool", "combination", "dividend"]].groupby("pool", sort=False):
        pool = POOLS[name]
        if pool.by_bracket:
            continue
        row, number = picks(paid["combination"])
        race = paid["race"].to_numpy()
        share = market[history.locate(race[row], number)]
        named = np.bincount(row, minlength=len(race))
        # Harville's chance of one order, with each horse ahead taken to hold the named horses' mean share.
        mean = np.bincount(row, share, len(race)) / pool.picks
        chance = np.exp(np.bincount(row, np.log(share), len(race)))
        for ahead in range(1, pool.picks):
            chance /= 1 - ahead * mean
        # Place may pay two horses or four.
        ways = np.bincount(race)[race] if name == "place" else comb(pool.places, pool.picks)
        chance *= 1 if pool.ordered else factorial(pool.picks) * ways
        chance = -np.expm1(-chance) if pool.picks < pool.places else chance
        implied = DIVIDEND_STAKE / (chance * history.books[race])
        ratio = (paid["dividend"] / implied).where(named == pool.picks).groupby(race).median().dropna()
        if len(ratio):
            yield name, ratio


def _jumbled(history: History, races: np.ndarray) -> bool:
    """Whether the Win dividends are mostly other starters' odds: then the unit is right, and nothing else."""
    fields, paid = history.fields, history.win_dividends / DIVIDEND_STAKE
    shown = shows(history.starters["win_odds"].to_numpy(), fields.max(paid)[fields.race])
    others = (fields.sum(shown) > 0) & (fields.sum(shown & (paid > 0)) == 0)
    return bool(others[races].sum() > races.sum() / 2)
