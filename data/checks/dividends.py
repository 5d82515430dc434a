"""Checking dividends against the final odds, which reveals those that are quoted on another stake."""

from collections.abc import Iterator
from math import comb, factorial

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.importing.cells.units import DIVIDEND_STAKES, STRETCH, stretches
from gayau.data.legs import Meetings
from gayau.data.runner_numbers import split_combinations
from gayau.data.soundness.races import displays_as
from gayau.data.tables import DIVIDEND_STAKE, POOLS, single_race
from gayau.support.errors import GayauError

_LONG_STRETCH = 100
_STAKE_TOLERANCE = 0.08
"""How near a multiple of the odds must be to a common stake. It equals `OddsUnit.fit`, by judgement."""
_MIN_RACES = 9
"""About one meeting. In fewer races, a few long shots can take a pool's median far from the odds."""
_MULTI_RACE_FACTOR = 4
"""A judgement: the median is 0.7 to 0.75 in real Doubles and Trebles, and another stake moves it tenfold."""
_OVERPAID = 1.3
"""Dividends of this many times those implied would more than return a pool's takeout."""
_MAX_MEDIAN = {"win": {50: 1.12}, "place": {10: 1.25, 50: 1.05}, "": {20: 1.7, 50: 1.35}}
"""The highest median ratio allowed, by pool and number of races.

In 64,000 real races the greatest were, in the same order, 1.02, 0.94, 0.88, 1.46 and 1.15.
"""


def check_dividends(history: History, races: np.ndarray) -> None:
    """Refuse dividends that are quoted on another stake, or are too large, in the races of this mask."""
    for pool, ratio in _ratios(history, races):
        _refuse_dividend_stake(history, pool, ratio)
        _refuse_overpaid(history, pool, ratio[history.sound[ratio.index]])


def multi_race_stake_remarks(history: History, races: np.ndarray) -> Iterator[str]:
    """Remark on pools on several winners that seem to be on another stake. A jackpot may explain it."""
    paid = history.dividends[races[history.dividends["race"].to_numpy()]].fillna({"legs": ""})
    for name, pool in history.rules.multi_race.items():
        most = paid[paid["pool"] == name].groupby(["race", "legs"])["dividend"].max().dropna()
        if pool.leg != "win" or len(most) < _MIN_RACES:
            continue
        meetings, fields = Meetings(history), history.fields
        fair = fields.max(history.win_dividends) / DIVIDEND_STAKE * history.books
        found = (meetings.ending(race, pool.legs, legs) or (-1,) * pool.legs for race, legs in most.index)
        ratio = (most / DIVIDEND_STAKE / np.append(fair, np.nan)[list(found)].prod(axis=1)).median()
        if ratio < 1 / _MULTI_RACE_FACTOR or ratio > _MULTI_RACE_FACTOR:
            yield (
                f"The {name} dividends are {ratio:.2g} times what the odds imply. If they are not for a "
                f"stake of {DIVIDEND_STAKE}, import them again with --dividend-stake."
            )


def _ratios(history: History, races: np.ndarray) -> Iterator[tuple[str, pd.Series]]:
    """Yield each pool and, for each race in the mask, its dividends over those that the Win odds imply.

    The chances of several horses come from an approximation of Harville (1973), so an ordinary ratio may be a
    half or two.
    """
    fields, odds = history.fields, history.starters["win_odds"].to_numpy()
    market = np.append(fields.normalise(1 / odds), np.nan)
    races = races & (fields.sum(history.starters["position"].to_numpy() == 1) == 1)
    dividends = single_race(history.dividends[races[history.dividends["race"].to_numpy()]])
    if _odds_are_misaligned(history, races):
        return
    for name, paid in dividends[["race", "pool", "combination", "dividend"]].groupby("pool", sort=False):
        pool = POOLS[name]
        if pool.by_bracket:
            continue
        row, number = split_combinations(paid["combination"])
        race = paid["race"].to_numpy()
        share = market[history.locate(race[row], number)]
        pick_count = np.bincount(row, minlength=len(race))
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
        ratio = (paid["dividend"] / implied).where(pick_count == pool.picks).groupby(race).median().dropna()
        if len(ratio):
            yield name, ratio


def _odds_are_misaligned(history: History, races: np.ndarray) -> bool:
    """Return whether most Win dividends are other starters' odds, so that the stake is not the fault."""
    fields, paid = history.fields, history.win_dividends / DIVIDEND_STAKE
    shown = displays_as(history.starters["win_odds"].to_numpy(), fields.max(paid)[fields.race])
    others = (fields.sum(shown) > 0) & (fields.sum(shown & (paid > 0)) == 0)
    return bool(others[races].sum() > races.sum() / 2)


def _refuse_dividend_stake(history: History, pool: str, ratio: pd.Series) -> None:
    """Refuse a pool whose dividends fit another stake.

    Over 64,000 real races, no median of 20 left 0.28 to 1.46, and none of 100 rose above 1.12.
    """
    low, high = (1 / 1.5, 1.5) if pool == "win" else (1 / 6, 3) if len(ratio) >= _MIN_RACES else (0, 6)
    median = stretches(ratio).median()
    wrong = ((median < low) | (median > high)) & (pool == "win" or len(ratio) >= 3)
    wrong |= ratio.rolling(_LONG_STRETCH).median() > _OVERPAID
    # A source may give only some dividends on another stake. Real races reach 2 in 100.
    scattered = (ratio > 4).rolling(_LONG_STRETCH, min_periods=1).sum() > 5
    if not (wrong | scattered).any():
        return
    last = (wrong | scattered).idxmax()
    recent = ratio.loc[:last].tail(_LONG_STRETCH)
    if scattered[last]:
        outliers = recent[recent > 4]
    else:
        outliers = recent[(recent > _OVERPAID) | (recent < low)].tail(STRETCH)
    stake = DIVIDEND_STAKES[np.abs(np.log(DIVIDEND_STAKES / DIVIDEND_STAKE / outliers.median())).argmin()]
    # A Win dividend follows the odds exactly. Where no stake explains it, its race is left out instead.
    unexplained = abs(outliers.median() * DIVIDEND_STAKE / stake - 1) > _STAKE_TOLERANCE
    if pool == "win" and (unexplained or history.sound[outliers.index].all()):
        return
    raise GayauError(
        f"The {pool} dividends are {outliers.median():.2g} times what the odds imply, as in "
        f"{history.race_name(outliers.index[0])}.\nIf they are all for a stake of {stake:g}, import them "
        f"with --dividend-stake {stake:g}; gayau takes them to be for {DIVIDEND_STAKE}.",
        "inconsistent_data",
    )


def _refuse_overpaid(history: History, pool: str, ratio: pd.Series) -> None:
    """Refuse dividends that no stake explains, and that would make any bet profitable."""
    for length, limit in _MAX_MEDIAN.get(pool, _MAX_MEDIAN[""]).items():
        if ((median := ratio.rolling(length).median()) > limit).any():
            raise GayauError(
                f"The {pool} dividends are {median.max():.2f} times what the odds imply, in the {length} "
                f"races to {history.race_name(median.idxmax())}.\nEach must be what a stake of 10 returned "
                "in that pool, counting the stake once. --dividend-stake converts them from another stake.",
                "inconsistent_data",
            )
