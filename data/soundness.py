"""Which races can be trained on, scored and bet on, and whose pre-off odds can be trusted."""

import numpy as np
import pandas as pd

from gayau.data.fields import Fields
from gayau.data.picks import picks

SOUND = "sound"
INCOMPLETE = "incomplete"
"""The race lacks a starter, so every runner left in it looks like a bargain."""
UNPRICED = "unpriced"
"""A starter has no final odds."""
UNRUN = "unrun"
"""No result: not yet run, abandoned or void."""

_WINDOW = 200
_FIRST_RACES = 30
_LEAST_TOLERANCE = 0.0475
# Bookmakers' overrounds vary far more than a tote's, so the tolerance grows with the data's own spread.
_TOLERATED_SPREADS = 3


def judge(
    fields: Fields, starters: pd.DataFrame, runners: pd.DataFrame, dividends: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """Each race's state, and whether its pre-off odds are sound."""
    final, preoff = (fields.sum(1 / starters[odds].to_numpy()) for odds in ("win_odds", "preoff_odds"))
    final[fields.sizes == 0] = np.nan
    usual, tolerance = _usual_overround(np.where(np.isnan(final), preoff, final))
    sound_preoff = np.abs(preoff - usual) <= tolerance

    position = starters["position"].to_numpy()
    # A pre-off board that is clearly whole vouches for the field, so no later odds decide if it is bet on.
    vouched = sound_preoff & (preoff > usual - tolerance / 2)
    incomplete = (final < usual - tolerance) & ~vouched
    incomplete |= (fields.sizes < 2) | (fields.sum(position == 1) == 0)
    incomplete[_races_paying_absentees(runners, dividends)] = True
    unrun = fields.sum(position > 0) == 0
    return np.select([unrun, np.isnan(final), incomplete], [UNRUN, UNPRICED, INCOMPLETE], SOUND), sound_preoff


def _usual_overround(overround: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What 1/odds summed to in the races before each one, and how far from that is still ordinary."""
    priced = pd.Series(overround).where(overround > 0).dropna()
    window = priced.rolling(_WINDOW, min_periods=max(1, min(_FIRST_RACES, len(priced) - 1)))

    def quantile(level: float) -> np.ndarray:
        # The very first races have none before them, and are measured against each other.
        known = window.quantile(level).reindex(range(len(overround))).ffill()
        return known.shift().bfill().fillna(known).to_numpy()

    usual = quantile(0.5)
    spread = quantile(0.75) - quantile(0.25)
    return usual, np.maximum(_LEAST_TOLERANCE * usual, _TOLERATED_SPREADS * spread)


def _races_paying_absentees(runners: pd.DataFrame, dividends: pd.DataFrame) -> np.ndarray:
    row, number = picks(dividends["combination"])
    race = dividends["race"].to_numpy()[row]
    listed = runners["race"].to_numpy() << 32 | runners["number"].to_numpy()
    return race[~pd.Index(race << 32 | number).isin(listed)]
