"""Detecting selection bias: races or odds that were kept or dropped because of their results."""

import math

import numpy as np

from gayau.data.history import History
from gayau.data.soundness import INCOMPLETE, MISPRICED
from gayau.data.tables import POOLS
from gayau.support.errors import GayauError

_Z_LIMIT = 3
"""The standard errors of excess wins that luck cannot explain. It is high as five groups are tested."""
_OUTSIDERS = {"outsiders": 0.1, "long shots": 0.04, "rank outsiders": 0.02}
"""The market probability below which a runner is in each group. The limits are judgements."""
_SMALL_COUNT = 10
"""A count that is expected to be below this has a long tail, and is allowed one more win."""
_MAX_WIN_RATIO = 1.5
"""A judgement: fair odds win no more often than they imply, and this leaves a wide allowance."""
_MAX_FAULTY_SHARE = 0.05
"""Five times the share of races, about one in a hundred, lost by real sources that omit non-finishers."""


def selection_bias_warning(history: History, races: np.ndarray) -> str | None:
    """Return a warning if these sound races cannot be a fair sample."""
    if history.simulated:
        return None
    return _many_races_faulty(history, races) or _profit_from_odds_alone(history, races)


def too_many_won(won: int, expected: float) -> bool:
    """Return whether odds must have been listed for having won. `expected` is the sum of their 1/odds."""
    return bool(won > _MAX_WIN_RATIO * expected + 4 * np.sqrt(expected + 1))


def _many_races_faulty(history: History, races: np.ndarray) -> str | None:
    """Warn of a source that drops beaten runners, leaving whole only the races in which they ran well."""
    same_days = np.isin(history.days, history.days[races])
    faulty = (same_days & history.races["state"].isin([INCOMPLETE, MISPRICED]).to_numpy()).sum()
    if faulty <= max(_MAX_FAULTY_SHARE * (same_days & history.sound).sum(), 2):
        return None
    return (
        f"The races may be picked by their results: {faulty:,} others of the same days lack a starter or are "
        "mispriced, and which do can depend on how they were run. Import them whole, or remove those days."
    )


def _profit_from_odds_alone(history: History, races: np.ndarray) -> str | None:
    """Warn if backing runners by their final odds alone made a profit that luck cannot explain."""
    fields, rows = history.fields.select(races), history.fields.rows(races)
    odds = history.starters["win_odds"].to_numpy()[rows]
    chance, won = fields.normalise(1 / odds), fields.normalise(history.win_dividends[rows] > 0)
    groups = {"favourites": chance == fields.max(chance)[fields.race]}
    groups |= {name: chance < most for name, most in _OUTSIDERS.items()}
    groups["runners at middling odds"] = ~groups["favourites"] & ~groups["outsiders"]
    for name, backed in groups.items():
        expected = fields.sum(chance * backed)
        wins, error = np.nansum(won[backed]), np.sqrt(abs(expected @ (1 - expected)))
        most = expected.sum() + _Z_LIMIT * error
        if expected.sum() < _SMALL_COUNT:
            most += 1
        if wins > max(most, (1 / odds[backed]).sum()):
            return (
                f"The races seem to be picked by their results: {name} win {wins:,.0f} of them, where their "
                f"odds imply {expected.sum():,.0f}. Import every race, with each runner's own odds."
            )
    return None


def refuse_winners_boards(history: History, imported: np.ndarray) -> None:
    """Refuse odds that are listed mostly for the combinations that won, which leaks the results."""
    key = ["race", "pool", "combination"]
    odds = history.odds[imported[history.odds["race"].to_numpy()] & (history.odds["pool"] != "win")]
    for pool, quoted in odds.drop_duplicates(key, keep="last").groupby("pool"):
        paid = history.dividends.loc[history.dividends["pool"] == pool, key].drop_duplicates()
        share = (1 / quoted["odds"]).groupby(quoted["race"]).transform("sum")
        partial = quoted[
            (share < math.comb(POOLS[pool].places, POOLS[pool].picks)) & quoted["race"].isin(paid["race"])
        ]
        won, expected = len(partial.merge(paid, on=key)), (1 / partial["odds"]).sum()
        if too_many_won(won, expected):
            raise GayauError(
                f"These odds give {pool} results away: {won:,} of {len(partial):,} combinations won, where "
                f"their odds imply at most {expected:,.0f}.\n"
                "Import the losers' odds too or, if these are dividends, name their column with --map.",
                "inconsistent_data",
            )
