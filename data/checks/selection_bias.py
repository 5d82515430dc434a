"""Whether races were kept or dropped for their results. Each one may be whole, and the table still wrong."""

import math

import numpy as np

from gayau.data.history import History
from gayau.data.soundness import INCOMPLETE, MISPRICED
from gayau.data.tables import POOLS
from gayau.support.errors import GayauError

_BEYOND_LUCK = 3
"""In standard errors."""
_OUTSIDERS = {"outsiders": 0.1, "long shots": 0.04, "rank outsiders": 0.02}
_FEW = 10
_TOO_MANY_WINNERS = 1.5
_MOST_FAULTY = 0.05
"""Real sources that omit non-finishers lose about one race in a hundred."""


def picked_by_result(history: History, races: np.ndarray) -> str | None:
    """A sentence, if these sound races cannot be a fair sample."""
    return None if history.simulated else _thinned(history, races) or _blind_profit(history, races)


def too_many_won(won: int, expected: float) -> bool:
    """Whether odds must have been listed for having won, where `expected` is the sum of their 1/odds."""
    return bool(won > _TOO_MANY_WINNERS * expected + 4 * np.sqrt(expected + 1))


def _thinned(history: History, races: np.ndarray) -> str | None:
    """A source that drops beaten runners leaves whole just the races in which they ran well."""
    their_days = np.isin(history.days, history.days[races])
    faulty = (their_days & history.races["state"].isin([INCOMPLETE, MISPRICED]).to_numpy()).sum()
    if faulty <= max(_MOST_FAULTY * (their_days & history.sound).sum(), 2):
        return None
    return (
        f"The races may be picked by their results: {faulty:,} others of the same days lack a starter or are "
        "mispriced, and which do can depend on how they were run. Import them whole, or remove those days."
    )


def _blind_profit(history: History, races: np.ndarray) -> str | None:
    """Whether backing runners for their final odds alone made a profit that luck cannot explain."""
    fields, rows = history.fields.select(races), history.fields.rows(races)
    odds = history.starters["win_odds"].to_numpy()[rows]
    chance, won = fields.normalise(1 / odds), fields.normalise(history.win_dividends[rows] > 0)
    groups = {"favourites": chance == fields.max(chance)[fields.race]}
    groups |= {name: chance < most for name, most in _OUTSIDERS.items()}
    groups["runners at middling odds"] = ~groups["favourites"] & ~groups["outsiders"]
    for name, backed in groups.items():
        due = fields.sum(chance * backed)
        # One more win allows for the long tail of a count that is expected to be small.
        wins, most = (
            np.nansum(won[backed]),
            due.sum() + _BEYOND_LUCK * np.sqrt(abs(due @ (1 - due))) + (due.sum() < _FEW),
        )
        if wins > max(most, (1 / odds[backed]).sum()):
            return (
                f"The races seem to be picked by their results: {name} win {wins:,.0f} of them, where their "
                f"odds imply {due.sum():,.0f}. Import every race, with each runner's own odds."
            )
    return None


def refuse_winners_boards(history: History, imported: np.ndarray) -> None:
    """Odds that are listed mostly for the combinations that won would give the results away."""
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
