"""The planted edge: parts of a runner's strength that the crowd never sees, for models to find."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gayau.data.history import History


class LastRun(NamedTuple):
    """Each runner's previous start. A first starter's position is 0."""

    position: np.ndarray
    winning_margin: np.ndarray
    carried_weight: np.ndarray
    race_class: np.ndarray


@dataclass(frozen=True)
class PlantedEdge:
    edge: float
    figure_5: bool

    def strength(
        self, last: LastRun, inside: np.ndarray, weight: np.ndarray, grade: np.ndarray
    ) -> np.ndarray:
        """Return the hidden strength in log odds. It goes to last-start winners drawn in the inner half.

        A large effect on a few short-priced runners can be learnt from a few seasons. A small effect on many
        gave thousands of bets at long odds and no provable profit.
        """
        hidden = self.edge * ((last.position == 1) & (inside > 0))
        return hidden + _figure_5(last, weight, grade) if self.figure_5 else hidden


def planted_runners(history: History) -> np.ndarray:
    """Return 1 for each starter of a simulated history that has the planted edge, and 0 for the others."""
    starters, fields = history.starters, history.fields
    won_last = starters.groupby("horse_id")["position"].shift() == 1
    inner_half = 2 * starters["draw"] <= fields.sizes[fields.race]
    return (won_last & inner_half).to_numpy(float)


def _figure_5(last: LastRun, weight: np.ndarray, grade: np.ndarray) -> np.ndarray:
    """Return 1 where Figure 5 of the Ga Yau paper gives a higher chance, -1 where a lower, and otherwise 0.

    The paper is silent on a loser that changes class. Here the rule is reversed for it, so that a model
    that knows weights and placings, but not classes, finds nothing.
    """
    after_loss = np.where((last.position <= 6) == (grade == last.race_class), 1, -1)
    after_win = np.where(last.winning_margin >= 1, 1, -1) * (grade > last.race_class)
    lighter = (last.position > 0) & (weight < last.carried_weight)
    return np.where(last.position == 1, after_win, after_loss) * lighter
