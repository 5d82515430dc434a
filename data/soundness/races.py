"""Each race's state."""

import numpy as np
import pandas as pd

from gayau.data import soundness
from gayau.data.fields import Fields
from gayau.data.locating import RunnerIndex
from gayau.data.rules import Rules
from gayau.data.runner_numbers import coupled_races, split_combinations
from gayau.data.soundness.books import IMPOSSIBLE, Limits, too_short_to_lay
from gayau.data.tables import BY_BRACKET, DIVIDEND_STAKE, ODDS_CAP, POOLS, pool_codes
from gayau.support.keys import pair_keys

_MOST_WINNERS = 3
_FAR = 1.5
"""The factor between a dividend and the odds that no rounding or late bet explains."""
_EASIER = {
    "place": "win",
    "quinella_place": "quinella",
    "quinella": "forecast",
    "trio": "tierce",
    "first4": "quartet",
}
"""Pools that are won whenever another is, and so pay less."""
_INVERTED = 2.5
"""The factor by which thin pools may yet turn that round."""
_LEAST_COPIED = 4
_LEAST_FIELDS = 10
"""A table of fewer different sets of odds than this, over and over, is a made-up example."""


def states(
    days: np.ndarray,
    fields: Fields,
    starters: pd.DataFrame,
    withdrawn: pd.DataFrame,
    dividends: pd.DataFrame,
    limits: Limits,
    rules: Rules,
    made_up: np.ndarray,
) -> np.ndarray:
    odds, position = starters["win_odds"].to_numpy(), starters["position"].to_numpy()
    book, held_up = fields.sum(1 / odds), fields.sum(odds <= rules.book.held_up) > 0
    winners, seconds = fields.sum(position == 1), fields.sum(position == 2)
    lacking = book < np.where(held_up, np.minimum(limits.least, 1), limits.least)
    # A disqualified horse may leave its place empty, so every starter counts towards the last placing.
    lacking |= (fields.max(np.nan_to_num(position)) > fields.sizes) | (fields.sizes < 2) | (winners == 0)
    lacking[_paying_absentees(starters, withdrawn, dividends)] = True
    disordered = (winners > _MOST_WINNERS) | ((winners > 1) & (seconds > 1))
    mispriced = _mispaid(fields, starters, dividends) | _inverted(len(fields), dividends)
    mispriced |= book > IMPOSSIBLE * limits.usual
    coupled = coupled_races(fields, starters["number"].to_numpy())
    # Bookmakers and exchanges couple no horses, and often give two of them one price.
    if not any(POOLS[name].at_win_odds for name in rules.pools):
        coupled |= _priced_as_one(fields, odds, made_up & (book > limits.most_board), limits)
    faults = {
        soundness.UNRUN: fields.sum(position > 0) == 0,
        soundness.COUPLED: coupled,
        soundness.UNPRICED: np.isnan(book),
        soundness.INCOMPLETE: lacking,
        soundness.MISPLACED: disordered | (fields.sizes > rules.largest_field),
        soundness.MISPRICED: mispriced,
        soundness.REPEATED: _repeated(days, fields, starters),
        soundness.OVERROUND: too_short_to_lay(book) if rules.allows_laying else False,
    }
    return np.select(list(faults.values()), list(faults), soundness.SOUND)


def shows(odds: np.ndarray, exact: np.ndarray) -> np.ndarray:
    """Whether these odds are the exact ones as a board shows them: cut off, perhaps, or capped."""
    step = np.select([odds == ODDS_CAP, (odds >= 10) & (odds == np.floor(odds))], [np.inf, 1], 0.1)
    return (exact > odds - 0.011) & (exact < odds + step - 0.001)


def _priced_as_one(fields: Fields, odds: np.ndarray, suspect: np.ndarray, limits: Limits) -> np.ndarray:
    """Whether each suspect race has two runners at one price, and a usual book if that is counted once."""
    rows = np.flatnonzero(suspect[fields.race])
    rows = rows[pd.MultiIndex.from_arrays([fields.race[rows], odds[rows]]).duplicated()]
    race = fields.race[rows]
    book, usual = fields.sum(1 / odds)[race], limits.usual[race]
    once = book - 1 / odds[rows]
    fits = (once <= limits.most_board[race]) & (np.abs(once - usual) < book - usual)
    return np.bincount(race, fits, len(fields)) > 0


def _paying_absentees(starters: pd.DataFrame, withdrawn: pd.DataFrame, dividends: pd.DataFrame) -> np.ndarray:
    row, number = split_combinations(dividends["combination"])
    race = dividends["race"].to_numpy()[row]
    absent = ~dividends["pool"].isin(BY_BRACKET).to_numpy()[row]
    for runners in (starters, withdrawn):
        absent &= RunnerIndex(runners).rows(race, number) < 0
    return race[absent]


def _mispaid(fields: Fields, starters: pd.DataFrame, dividends: pd.DataFrame) -> np.ndarray:
    """Whether a lone Win dividend is far from the winner's odds, and is no other starter's odds either.

    Asking about every starter keeps the answer from depending on which of them has which final odds.
    """
    win = dividends.loc[dividends["pool"] == "win", ["race", "combination", "dividend"]]
    row, numbers = split_combinations(win["combination"])
    race = win["race"].to_numpy()[row]
    paid, number = np.full(len(fields), np.nan), np.full(len(fields), np.nan)
    paid[race], number[race] = win["dividend"].to_numpy()[row] / DIVIDEND_STAKE, numbers
    paid[np.bincount(race, minlength=len(fields)) != 1] = np.nan
    odds, each = starters["win_odds"].to_numpy(), paid[fields.race]
    shared = np.maximum(fields.sum(starters["position"].to_numpy() == 1), 1)[fields.race]
    near = (each <= odds * _FAR) & (each >= odds / _FAR / shared)
    fits = shows(odds, each) | (near & (starters["number"].to_numpy() == number[fields.race]))
    return ~np.isnan(paid) & (fields.sum(fits) == 0)


def _inverted(races: int, dividends: pd.DataFrame) -> np.ndarray:
    """Whether a pool's least dividend is far above the greatest of a pool that is harder to win."""
    least, most = np.full((2, len(POOLS), races), np.nan)
    cell, paid = (pool_codes(dividends), dividends["race"].to_numpy()), dividends["dividend"].to_numpy()
    np.fmin.at(least, cell, paid)
    np.fmax.at(most, cell, paid)
    easier, harder = (pd.Index(POOLS).get_indexer(list(side)) for side in (_EASIER, _EASIER.values()))
    return (least[easier] > _INVERTED * most[harder]).any(axis=0)


def _repeated(days: np.ndarray, fields: Fields, starters: pd.DataFrame) -> np.ndarray:
    """Whether a race has an earlier one's horses at the same odds, or a horse that has run that day."""
    odds, horse = starters["win_odds"].to_numpy(), starters["horse_id"].factorize()[0]

    def marks(values: np.ndarray) -> pd.Index:
        totals = np.append(np.uint64(0), np.cumsum(pd.util.hash_array(values)))
        return pd.Index(totals[fields.offsets[1:]] - totals[fields.offsets[:-1]])

    prices, repeated = marks(odds)[fields.sum(odds) > 0], np.zeros(len(fields), dtype=bool)
    if prices.nunique() < min(_LEAST_FIELDS, len(prices) / 2 + 1):
        return repeated
    # A race that was abandoned or declared void may be run again.
    run = fields.sum(starters["position"].to_numpy() > 0) > 0
    repeated[run] = marks(horse * 4096.0 + odds)[run].duplicated() & (fields.sizes[run] >= _LEAST_COPIED)
    rows = np.flatnonzero(run[fields.race] & (horse >= 0))
    race = fields.race[rows]
    repeated[race[pd.Index(pair_keys(days.astype(np.int64)[race], horse[rows])).duplicated()]] = True
    return repeated
