"""The planted edge: parts of a runner's strength that the crowd never sees, for models to find.

A `horse` is its state before the race, which describes its previous start. A first starter's position is 0.
"""

import numpy as np

from gayau.data.history import History


def hidden_strength(horse: np.ndarray, inside: np.ndarray, edge: float) -> np.ndarray:
    """Return the edge, in log odds, for last-start winners drawn in the inner half, and 0 for the others.

    A large effect on a few short-priced runners can be learnt from a few seasons. A small effect on many
    gave thousands of bets at long odds and no provable profit.
    """
    return edge * ((horse["position"] == 1) & (inside > 0))


def planted_runners(history: History) -> np.ndarray:
    """Return 1 for each starter of a simulated history that has the planted edge, and 0 for the others."""
    starters, fields = history.starters, history.fields
    won_last = starters.groupby("horse_id")["position"].shift() == 1
    inner_half = 2 * starters["draw"] <= fields.sizes[fields.race]
    return (won_last & inner_half).to_numpy(float)


def figure_5_strength(horse: np.ndarray, weight: np.ndarray, grade: np.ndarray) -> np.ndarray:
    """Return 1 where Figure 5 of the Ga Yau paper gives a higher chance, -1 where a lower, and otherwise 0.

    The paper is silent on a loser that changes class. Here the rule is reversed for it, so that a model
    that knows weights and placings, but not classes, finds nothing.
    """
    position, last_grade = horse["position"], horse["race_class"]
    after_loss = np.where((position <= 6) == (grade == last_grade), 1, -1)
    after_win = np.where(horse["winning_margin"] >= 1, 1, -1) * (grade > last_grade)
    lighter = (position > 0) & (weight < horse["carried_weight"])
    return np.where(position == 1, after_win, after_loss) * lighter
