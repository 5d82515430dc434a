"""Dividends against the final odds, pool by pool, which shows those that are quoted on another stake."""

from collections.abc import Iterator
from math import comb, factorial

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.importing.cells.units import DIVIDEND_STAKES, STRETCH, stretches
from gayau.data.picks import picks
from gayau.data.soundness.races import shows
from gayau.data.tables import DIVIDEND_STAKE, POOLS
from gayau.support.errors import GayauError

_LONG_STRETCH = 100
_NEAR_STAKE = 0.08
_MEETING = 9
"""In fewer races, a few long shots can take a pool's median far from what the odds imply."""
_OVERPAID = 1.3
"""Dividends of this many times those implied would more than give back a pool's takeout."""
_MOST_PAID = {"win": {50: 1.12}, "place": {10: 1.25, 50: 1.05}, "": {20: 1.7, 50: 1.35}}
"""The most that the median of so many races may be. In 64,000 real races the greatest were, in the same
order, 1.02, 0.94, 0.88, 1.46 and 1.15."""


def check_dividends(history: History, races: np.ndarray) -> None:
    """Refuse dividends that are quoted on another stake, or are too large, in the races of this mask."""
    for pool, ratio in _ratios(history, races):
        _refuse_dividend_stake(history, pool, ratio)
        _refuse_overpaid(history, pool, ratio[history.sound[ratio.index]])


def _ratios(history: History, races: np.ndarray) -> Iterator[tuple[str, pd.Series]]:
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


def _refuse_dividend_stake(history: History, pool: str, ratio: pd.Series) -> None:
    """Over 64,000 real races, no median of 20 left 0.28 to 1.46, and none of 100 rose above 1.12."""
    low, high = (1 / 1.5, 1.5) if pool == "win" else (1 / 6, 3) if len(ratio) >= _MEETING else (0, 6)
    median = stretches(ratio).median()
    wrong = ((median < low) | (median > high)) & (pool == "win" or len(ratio) >= 3)
    wrong |= ratio.rolling(_LONG_STRETCH).median() > _OVERPAID
    # Here and there, as when a source gives some dividends on another stake. Real races reach 2 in 100.
    scattered = (ratio > 4).rolling(_LONG_STRETCH, min_periods=1).sum() > 5
    if not (wrong | scattered).any():
        return
    last = (wrong | scattered).idxmax()
    seen = ratio.loc[:last].tail(_LONG_STRETCH)
    odd = seen[seen > 4] if scattered[last] else seen[(seen > _OVERPAID) | (seen < low)].tail(STRETCH)
    stake = DIVIDEND_STAKES[np.abs(np.log(DIVIDEND_STAKES / DIVIDEND_STAKE / odd.median())).argmin()]
    # A Win dividend follows the odds exactly. Where no stake explains it, its race is left out instead.
    unexplained = abs(odd.median() * DIVIDEND_STAKE / stake - 1) > _NEAR_STAKE
    if pool == "win" and (unexplained or history.sound[odd.index].all()):
        return
    raise GayauError(
        f"The {pool} dividends are {odd.median():.2g} times what the odds imply, as in "
        f"{history.race_name(odd.index[0])}.\nIf they are all for a stake of {stake:g}, import them with "
        f"--dividend-stake {stake:g}; gayau takes them to be for {DIVIDEND_STAKE}.",
        "inconsistent_data",
    )


def _refuse_overpaid(history: History, pool: str, ratio: pd.Series) -> None:
    """Dividends that no stake explains, and that would make a profit of any bet."""
    for length, most in _MOST_PAID.get(pool, _MOST_PAID[""]).items():
        if ((median := ratio.rolling(length).median()) > most).any():
            raise GayauError(
                f"The {pool} dividends are {median.max():.2f} times what the odds imply, in the {length} "
                f"races to {history.race_name(median.idxmax())}.\nEach must be what a stake of 10 returned "
                "in that pool, counting the stake once. --dividend-stake converts them from another stake.",
                "inconsistent_data",
            )
