"""Validating boards. A reading is one pool's odds for one race at one moment.

A sound reading was made before the off, prices every starter and no unlisted horse, has an ordinary book,
and is no copy of the final odds. Only that last test looks at anything from after the off.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gayau.data.fields import Fields
from gayau.data.locating import RunnerIndex
from gayau.data.runner_numbers import split_combinations
from gayau.data.soundness.books import Limits
from gayau.data.soundness.races import displays_as
from gayau.data.tables import BY_BRACKET, DIVIDEND_STAKE, POOLS, by_race, pool_codes, with_columns

_COPIED_SHARE = 0.8
"""The share of prices at their final values that makes a copy. Real boards have reached a half."""
_SHORTEST_ODDS = 1.1
"""A tote shows about this at the least, however much of the pool is on one horse."""
_ROUNDING = 0.051
"""Just over half of the tenth that boards round to."""
_RECENT_RACES = 20
"""The window for detecting copied dividends. A judgement: chance will not match most of so many."""
_MOMENT = ["race", "read_at"]


@dataclass(frozen=True, eq=False)
class _Prices:
    """Rows of the odds table, grouped into readings by `layout`."""

    rows: pd.DataFrame
    layout: Fields
    starter: np.ndarray
    """The first horse that each row names, as its row among the starters, or -1."""
    all_started: np.ndarray
    """Whether all of a row's horses started."""
    unlisted: np.ndarray
    """Whether a row names a horse that is neither a starter nor withdrawn."""

    @cached_property
    def first_rows(self) -> pd.DataFrame:
        return self.rows.take(self.layout.offsets[:-1])

    @cached_property
    def race(self) -> np.ndarray:
        return self.first_rows["race"].to_numpy()

    @cached_property
    def odds(self) -> np.ndarray:
        return self.rows["odds"].to_numpy()

    @cached_property
    def books(self) -> tuple[np.ndarray, np.ndarray]:
        """Each reading's sum of 1/odds: as it was read, and without the withdrawn horses."""
        return self.layout.sum(1 / self.odds), self.layout.sum(self.all_started / self.odds)

    def sound_rows(self, sound: np.ndarray, scale: np.ndarray) -> pd.DataFrame:
        """Return the sound readings' rows for starters, with each reading's odds multiplied by its scale."""
        odds = np.maximum(self.odds * scale[self.layout.race], 1)
        return self.rows.assign(odds=odds)[sound[self.layout.race] & self.all_started].reset_index(drop=True)


def sound_boards(
    races: pd.DataFrame,
    fields: Fields,
    starters: pd.DataFrame,
    withdrawn: pd.DataFrame,
    odds: pd.DataFrame,
    limits: Limits,
    dividends: pd.DataFrame | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the sound Win readings, a row for each starter, and the other pools', by race and time.

    Pass no `dividends` for boards that were read live. They cannot be copies of the dividends, and a chance
    match must not give a winner away.
    """
    if "from_runners" in odds:
        odds = odds[~_superseded(odds)]
    odds = with_columns(odds, by_race("odds"))[list(by_race("odds"))].dropna(subset=["odds", "combination"])
    odds = odds[_before_the_off(races, odds)]
    is_win = (odds["pool"] == "win").to_numpy()
    win = _group_readings(odds[is_win], starters, withdrawn)
    as_read, remaining = win.books
    least, most = limits.min_board[win.race], limits.max_board[win.race]
    least = np.where(win.layout.sum(win.odds <= _SHORTEST_ODDS) > 0, np.minimum(least, 1), least)
    # A withdrawn horse's last price may linger beside odds that have already closed up.
    book = np.where(as_read <= most, as_read, remaining)
    copied = _copies_final_odds(win, starters["win_odds"].to_numpy(), races)
    sound = _is_complete(win, fields) & (book >= least) & (book <= most) & ~copied
    # Beside timed readings, an untimed one has no known place in the order.
    untimed = win.first_rows["read_at"].isna().to_numpy()
    sound &= ~(untimed & np.isin(win.race, win.race[sound & ~untimed]))
    win_boards = win.sound_rows(sound, remaining / np.where(book > 0, book, 1))[[*_MOMENT, "odds"]]

    rest = _group_readings(odds[~is_win], starters, withdrawn)
    if rest.rows.empty:
        return win_boards, rest.rows.reset_index(drop=True)
    as_read, remaining = rest.books
    single = np.array([pool.picks == 1 for pool in POOLS.values()])[pool_codes(rest.first_rows)]
    sound = np.where(single, _is_complete(rest, fields), rest.layout.sum(rest.unlisted) == 0)
    with_a_copy = rest.first_rows[_MOMENT].merge(
        win.first_rows.loc[copied, _MOMENT], how="left", indicator=True
    )
    sound &= (with_a_copy["_merge"] != "both").to_numpy()
    if dividends is not None:
        sound &= ~_copies_dividends(rest, dividends)
    sound &= ~(single & _copies_final_odds(rest, starters["place_odds"].to_numpy(), races))
    # A board of a few combinations does not say how much of the pool the withdrawn horses held.
    return win_boards, rest.sound_rows(sound, np.where(as_read >= 1, remaining / as_read, 1))


def _superseded(odds: pd.DataFrame) -> pd.Series:
    """Mark the `preoff_odds` of races that have another untimed Win board, which takes precedence."""
    other = odds["read_at"].isna() & (odds["pool"] == "win") & ~odds["from_runners"]
    return odds["from_runners"] & odds["race"].isin(odds["race"][other])


def _before_the_off(races: pd.DataFrame, odds: pd.DataFrame) -> np.ndarray:
    """Mark the rows that may have been read before the off, or on race day if there is no off time."""
    latest = races["off_time"].fillna(races["date"] + pd.Timedelta(days=1)).to_numpy()
    return ~(odds["read_at"].to_numpy() >= latest[odds["race"].to_numpy()])


def _group_readings(rows: pd.DataFrame, starters: pd.DataFrame, withdrawn: pd.DataFrame) -> _Prices:
    race, moment = rows["race"].to_numpy(), rows["read_at"].to_numpy().view(np.int64)
    row, number = split_combinations(rows["combination"])
    starter, out = (RunnerIndex(frame).rows(race[row], number) for frame in (starters, withdrawn))
    by_number = ~rows["pool"].isin(BY_BRACKET).to_numpy()
    gone, unlisted = (
        by_number & (np.bincount(row[absent], minlength=len(rows)) > 0)
        for absent in (starter < 0, (starter < 0) & (out < 0))
    )
    first = np.full(len(rows), -1)
    first[row[::-1]] = starter[::-1]

    # NaT is the least of times, so an untimed reading comes before every timed one.
    keys = np.stack([race, pool_codes(rows), moment])
    order = np.lexsort((first, *keys[::-1]))
    starts = np.flatnonzero(np.diff(keys[:, order], prepend=-1).any(axis=0))
    layout = Fields(np.append(starts, len(rows)))
    return _Prices(rows.take(order), layout, first[order], ~gone[order], unlisted[order])


def _is_complete(prices: _Prices, fields: Fields) -> np.ndarray:
    """Mark the readings of single horses that price every starter once, and no unlisted horse."""
    twice = (np.diff(prices.starter, prepend=-1) == 0) & prices.all_started
    twice[prices.layout.offsets[:-1]] = False
    faults = prices.layout.sum(prices.unlisted | twice | (prices.all_started & (prices.starter < 0)))
    return (prices.layout.sum(prices.all_started) == fields.sizes[prices.race]) & (faults == 0)


def _copies_final_odds(prices: _Prices, final: np.ndarray, races: pd.DataFrame) -> np.ndarray:
    """Mark the readings that repeat the final odds. One known to precede the off must repeat them all."""
    final = np.append(final, np.nan)[prices.starter]
    same = np.abs(prices.odds - final) < _ROUNDING
    same |= displays_as(prices.odds, final) | displays_as(final, prices.odds)
    has_off_time = races["off_time"].notna().to_numpy()[prices.race]
    timed = has_off_time & prices.first_rows["read_at"].notna().to_numpy()
    least = np.where(timed, 1, _COPIED_SHARE) * np.maximum(prices.layout.sum(prices.all_started), 1)
    return prices.layout.sum(same) >= least


def _copies_dividends(prices: _Prices, dividends: pd.DataFrame) -> np.ndarray:
    """Mark the readings that show their winners' dividends, if that pool's recent readings mostly do.

    One price is the same as its dividend by chance now and then, which makes no copy.
    """
    key = ["race", "pool", "combination"]
    paying = dividends.loc[dividends["race"].isin(prices.race), [*key, "dividend"]].drop_duplicates(key)
    paid = prices.rows[key].merge(paying, how="left")["dividend"].to_numpy() / DIVIDEND_STAKE
    winners = prices.layout.sum(paid > 0)
    same = (winners > 0) & (prices.layout.sum(displays_as(prices.odds, paid)) == winners)
    if not same.any():
        return same
    pools = pd.MultiIndex.from_frame(prices.first_rows[["pool", "race"]])
    each_race = pd.Series(same, pools, float)[winners > 0].groupby(level=["pool", "race"]).max()
    recent_share = each_race.groupby(level="pool").transform(
        lambda of: of.rolling(_RECENT_RACES, min_periods=1).mean()
    )
    return same & (recent_share.reindex(pools).to_numpy() > 0.5)
