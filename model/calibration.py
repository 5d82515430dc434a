"""Whether runners win as often as they were forecast to."""

import numpy as np
import pandas as pd

from gayau.data.history import History

_EDGES = np.array([0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1])


def calibration(history: History, probability: np.ndarray, races: np.ndarray) -> pd.DataFrame:
    """Each `band` of probability: its `runners`, their `predicted` and `actual` win rate, and an `error`."""
    won = history.fields.normalise(history.starters["position"].to_numpy() == 1)
    rows = history.fields.rows(races)
    chance = probability[rows]
    runners = pd.DataFrame({"predicted": chance, "actual": won[rows], "variance": chance * (1 - chance)})
    bands = runners.groupby(np.searchsorted(_EDGES[1:-1], chance, side="right"))
    means, counts = bands.mean(), bands.size()
    return pd.DataFrame(
        {
            "band": [f"{100 * _EDGES[band]:.0f}-{_EDGES[band + 1]:.0%}" for band in means.index],
            "runners": counts,
            "predicted": means["predicted"],
            "actual": means["actual"],
            "error": np.sqrt(means["variance"] / counts),
        }
    ).reset_index(drop=True)
