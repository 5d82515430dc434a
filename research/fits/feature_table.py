"""`features`: what was known of every runner before its race, beside what then happened."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from gayau.model.features.named import named_features
from gayau.model.features.own import own_features
from gayau.research.look_ahead import refuse_leaky_features
from gayau.research.races import open_races
from gayau.support.arguments import Day, as_day, as_list
from gayau.support.errors import GayauError

RESULT = "result_"
"""How the name of every column starts that is known only after the off."""

_WHO = ["race", "number", "horse_id", "horse", "jockey", "trainer"]


def features(
    *, start: Day = None, end: Day = None, columns: Sequence[str] = (), features: str | Path | None = None
) -> pd.DataFrame:
    """A row for each starter: who it is, its features before the race, and the `result_` columns.

    `columns` and `features` add your own, as they do to `fit`. `attrs["groups"]` gives each feature's group.
    """
    first, last, file = as_day(start), as_day(end), str(Path(features).expanduser()) if features else None
    history = open_races().history
    starters, fields = history.starters, history.fields
    rows = fields.rows(np.flatnonzero(history.between(first, last)))
    if not rows.size:
        raise GayauError(
            f"No race is stored in that period. They run from {history.days[0]} to {history.days[-1]}."
        )
    refuse_leaky_features(history, file)
    known = named_features(history, own_features(history, as_list(columns), file))
    results = {
        "won": np.where(history.was_run[fields.race], starters["position"] == 1, np.nan),
        "position": starters["position"],
        "lengths_behind": starters["lengths_behind"],
        "final_odds": starters["win_odds"],
        "final_market": history.board("final").market,
        "sound_race": history.sound[fields.race],
    }
    after = pd.DataFrame(results).add_prefix(RESULT)
    parts = [part.take(rows).reset_index(drop=True) for part in (known, after)]
    table = pd.concat([history.keyed(starters[_WHO].take(rows)), *parts], axis=1)
    table.attrs = known.attrs
    return table
