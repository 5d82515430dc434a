"""Whether races were kept or dropped for their results. Each one may be whole, and the table still wrong."""

import numpy as np

from gayau.data.history import History

_BEYOND_LUCK = 3
"""In standard errors."""
_OUTSIDER = 0.1


def picked_by_result(history: History, races: np.ndarray) -> str | None:
    """A sentence, if backing runners for their final odds alone made a profit that luck cannot explain."""
    if history.simulated:
        return None
    fields, rows = history.fields.select(races), history.fields.rows(races)
    odds = history.starters["win_odds"].to_numpy()[rows]
    chance, won = fields.normalise(1 / odds), fields.normalise(history.win_dividends[rows] > 0)
    favourite = chance == fields.max(chance)[fields.race]
    groups = {"favourites": favourite, "outsiders": chance < _OUTSIDER}
    groups["runners at middling odds"] = ~favourite & ~groups["outsiders"]
    for name, backed in groups.items():
        due = fields.sum(chance * backed)
        wins, error = np.nansum(won[backed]), np.sqrt(np.nansum(due * (1 - due)))
        if wins > np.nansum(due) + _BEYOND_LUCK * error and wins > np.nansum(1 / odds[backed]):
            return (
                f"The races seem to be picked by their results: {name} win {wins:,.0f} of them, where their "
                f"odds imply {np.nansum(due):,.0f}. Import every race, with each runner's own odds."
            )
    return None
