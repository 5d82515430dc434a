"""The table of `gayau features`: what was known of each runner before its race, and what then happened."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.model.features.own import own_features
from gayau.research.look_ahead import refuse_leaky_features
from gayau.support.errors import GayauError

RESULT_PREFIX = "result_"
"""The start of the name of every column that is known only after the off."""

_IDENTITY = ["race", "number", "horse_id", "horse", "jockey", "trainer"]


def feature_table(
    history: History, first: date | None, last: date | None, columns: Sequence[str], file: str | None
) -> pd.DataFrame:
    """Return a row for each starter of the period, with the user's `columns` and `file` of features too."""
    # The features import scipy, which the other commands about fits should not wait for.
    from gayau.model.features.table import named_features

    starters, fields = history.starters, history.fields
    rows = fields.rows(np.flatnonzero(history.between(first, last)))
    if not rows.size:
        raise GayauError(
            f"No race is stored in that period. They run from {history.days[0]} to {history.days[-1]}.",
            "no_data",
        )
    refuse_leaky_features(history, file)
    known = named_features(history, own_features(history, columns, file))
    results = {
        "won": np.where(history.was_run[fields.race], starters["position"] == 1, np.nan),
        "position": starters["position"],
        "lengths_behind": starters["lengths_behind"],
        "final_odds": starters["win_odds"],
        "final_market": history.board("final").market,
        "sound_race": history.sound[fields.race],
    }
    after = pd.DataFrame(results).add_prefix(RESULT_PREFIX)
    parts = [part.take(rows).reset_index(drop=True) for part in (known, after)]
    table = pd.concat([history.with_race_keys(starters[_IDENTITY].take(rows)), *parts], axis=1)
    table.attrs = known.attrs
    return table
