"""Classifying each race as sound, or by the fault that rules it out."""

import numpy as np
import pandas as pd

from gayau.data import soundness
from gayau.data.fields import Fields
from gayau.data.locating import RunnerIndex
from gayau.data.rules import Rules
from gayau.data.runner_numbers import coupled_races, split_combinations
from gayau.data.soundness.books import IMPOSSIBLE_RATIO, Limits, too_short_to_lay
from gayau.data.tables import BY_BRACKET, DIVIDEND_STAKE, ODDS_CAP, POOLS, pool_codes
from gayau.support.keys import pair_keys

_MAX_WINNERS = 3
"""Triple dead heats happen, and one of four is likelier to be an error."""
_MAX_DIVIDEND_FACTOR = 1.5
"""A judgement: no rounding or late bet explains this factor between a dividend and the odds."""
_HARDER_POOL = {
    "place": "win",
    "quinella_place": "quinella",
    "quinella": "forecast",
    "trio": "tierce",
    "first4": "quartet",
}
"""Each of these pools is won whenever the harder one is, and so should pay less."""
_MAX_INVERSION = 2.5
"""The factor by which the easier pool may still pay more. A judgement, which allows for thin pools."""
_MIN_COPIED_FIELD = 4
"""A judgement: fewer horses could meet again at the same odds by chance."""
_MIN_DISTINCT_FIELDS = 10
"""A judgement: a table that repeats fewer different sets of odds than this is a toy example."""


def race_states(
    days: np.ndarray,
    fields: Fields,
    starters: pd.DataFrame,
    withdrawn: pd.DataFrame,
    dividends: pd.DataFrame,
    limits: Limits,
    rules: Rules,
    made_up: np.ndarray,
) -> np.ndarray:
    """Return each race's state. Of several faults, it is the first in `faults` below."""
    odds, position = starters["win_odds"].to_numpy(), starters["position"].to_numpy()
    book, held_up = fields.sum(1 / odds), fields.sum(odds <= rules.book.held_up) > 0
    winners, seconds = fields.sum(position == 1), fields.sum(position == 2)
    incomplete = book < np.where(held_up, np.minimum(limits.min_final, 1), limits.min_final)
    # A disqualified horse may leave its place empty, so every starter counts towards the last placing.
    incomplete |= (fields.max(np.nan_to_num(position)) > fields.sizes) | (fields.sizes < 2) | (winners == 0)
    incomplete[_paying_absentees(starters, withdrawn, dividends)] = True
    misplaced = (winners > _MAX_WINNERS) | ((winners > 1) & (seconds > 1))
    mispriced = _wrong_win_dividend(fields, starters, dividends) | _inverted_dividends(len(fields), dividends)
    mispriced |= book > IMPOSSIBLE_RATIO * limits.usual
    coupled = coupled_races(fields, starters["number"].to_numpy())
    # Bookmakers and exchanges couple no horses, and often give two of them one price.
    if not any(POOLS[name].at_win_odds for name in rules.pools):
        coupled |= _priced_as_one(fields, odds, made_up & (book > limits.max_board), limits)
    faults = {
        soundness.UNRUN: fields.sum(position > 0) == 0,
        soundness.COUPLED: coupled,
        soundness.UNPRICED: np.isnan(book),
        soundness.INCOMPLETE: incomplete,
        soundness.MISPLACED: misplaced | (fields.sizes > rules.largest_field),
        soundness.MISPRICED: mispriced,
        soundness.REPEATED: _repeated(days, fields, starters),
        soundness.OVERROUND: too_short_to_lay(book) if rules.allows_laying else False,
    }
    return np.select(list(faults.values()), list(faults), soundness.SOUND)


def displays_as(odds: np.ndarray, exact: np.ndarray) -> np.ndarray:
    """Return whether the odds are the exact ones as a board displays them, perhaps truncated or capped."""
    step = np.select([odds == ODDS_CAP, (odds >= 10) & (odds == np.floor(odds))], [np.inf, 1], 0.1)
    return (exact > odds - 0.011) & (exact < odds + step - 0.001)


def _priced_as_one(fields: Fields, odds: np.ndarray, suspect: np.ndarray, limits: Limits) -> np.ndarray:
    """Mark the suspect races with two runners at one price, and a usual book if that is counted once."""
    rows = np.flatnonzero(suspect[fields.race])
    rows = rows[pd.MultiIndex.from_arrays([fields.race[rows], odds[rows]]).duplicated()]
    race = fields.race[rows]
    book, usual = fields.sum(1 / odds)[race], limits.usual[race]
    once = book - 1 / odds[rows]
    fits = (once <= limits.max_board[race]) & (np.abs(once - usual) < book - usual)
    return np.bincount(race, fits, len(fields)) > 0


def _paying_absentees(starters: pd.DataFrame, withdrawn: pd.DataFrame, dividends: pd.DataFrame) -> np.ndarray:
    """Return the races with a dividend on a number that no listed runner has."""
    row, number = split_combinations(dividends["combination"])
    race = dividends["race"].to_numpy()[row]
    absent = ~dividends["pool"].isin(BY_BRACKET).to_numpy()[row]
    for runners in (starters, withdrawn):
        absent &= RunnerIndex(runners).rows(race, number) < 0
    return race[absent]


def _wrong_win_dividend(fields: Fields, starters: pd.DataFrame, dividends: pd.DataFrame) -> np.ndarray:
    """Mark the races whose one Win dividend is far from the winner's odds, and is no other starter's odds.

    Testing every starter keeps the answer from depending on which of them has which final odds.
    """
    win = dividends.loc[dividends["pool"] == "win", ["race", "combination", "dividend"]]
    row, numbers = split_combinations(win["combination"])
    race = win["race"].to_numpy()[row]
    paid, number = np.full(len(fields), np.nan), np.full(len(fields), np.nan)
    paid[race], number[race] = win["dividend"].to_numpy()[row] / DIVIDEND_STAKE, numbers
    paid[np.bincount(race, minlength=len(fields)) != 1] = np.nan
    odds, each = starters["win_odds"].to_numpy(), paid[fields.race]
    shared = np.maximum(fields.sum(starters["position"].to_numpy() == 1), 1)[fields.race]
    near = (each <= odds * _MAX_DIVIDEND_FACTOR) & (each >= odds / _MAX_DIVIDEND_FACTOR / shared)
    fits = displays_as(odds, each) | (near & (starters["number"].to_numpy() == number[fields.race]))
    return ~np.isnan(paid) & (fields.sum(fits) == 0)


def _inverted_dividends(races: int, dividends: pd.DataFrame) -> np.ndarray:
    """Mark the races where a pool's lowest dividend is far above the highest of a harder pool."""
    least, most = np.full((2, len(POOLS), races), np.nan)
    cell, paid = (pool_codes(dividends), dividends["race"].to_numpy()), dividends["dividend"].to_numpy()
    np.fmin.at(least, cell, paid)
    np.fmax.at(most, cell, paid)
    easier, harder = (
        pd.Index(POOLS).get_indexer(list(side)) for side in (_HARDER_POOL, _HARDER_POOL.values())
    )
    return (least[easier] > _MAX_INVERSION * most[harder]).any(axis=0)


def _repeated(days: np.ndarray, fields: Fields, starters: pd.DataFrame) -> np.ndarray:
    """Mark the races with an earlier one's horses at the same odds, or a horse that has run that day."""
    odds, horse = starters["win_odds"].to_numpy(), starters["horse_id"].factorize()[0]

    def hashes(values: np.ndarray) -> pd.Index:
        totals = np.append(np.uint64(0), np.cumsum(pd.util.hash_array(values)))
        return pd.Index(totals[fields.offsets[1:]] - totals[fields.offsets[:-1]])

    prices, repeated = hashes(odds)[fields.sum(odds) > 0], np.zeros(len(fields), dtype=bool)
    if prices.nunique() < min(_MIN_DISTINCT_FIELDS, len(prices) / 2 + 1):
        return repeated
    # A race that was abandoned or declared void may be run again.
    run = fields.sum(starters["position"].to_numpy() > 0) > 0
    repeated[run] = hashes(horse * 4096.0 + odds)[run].duplicated() & (fields.sizes[run] >= _MIN_COPIED_FIELD)
    rows = np.flatnonzero(run[fields.race] & (horse >= 0))
    race = fields.race[rows]
    repeated[race[pd.Index(pair_keys(days.astype(np.int64)[race], horse[rows])).duplicated()]] = True
    return repeated
