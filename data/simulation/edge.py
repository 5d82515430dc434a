"""What is planted for models to find: parts of a runner's strength that the crowd never sees."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gayau.data.history import History

_WELL_DRAWN_WINNER = 1.0
_FIGURE_5 = 1.0


class LastRun(NamedTuple):
    """Each runner's previous start. A first starter's position is 0."""

    position: np.ndarray
    winning_margin: np.ndarray
    carried_weight: np.ndarray
    race_class: np.ndarray


@dataclass(frozen=True)
class Planted:
    edge: float
    figure_5: bool

    def strength(
        self, last: LastRun, inside: np.ndarray, weight: np.ndarray, grade: np.ndarray
    ) -> np.ndarray:
        """In log odds. The crowd underrates a last-start winner that is drawn in the inner half.

        A large effect on few, short-priced runners can be learnt from a few seasons.
        """
        missed = self.edge * _WELL_DRAWN_WINNER * ((last.position == 1) & (inside > 0))
        return missed + _FIGURE_5 * _figure_5(last, weight, grade) if self.figure_5 else missed


def planted_runners(history: History) -> np.ndarray:
    """For each starter of a simulated history, 1 if `Planted.edge` applied to it and otherwise 0."""
    starters, fields = history.starters, history.fields
    won_last = starters.groupby("horse_id")["position"].shift() == 1
    inner_half = 2 * starters["draw"] <= fields.sizes[fields.race]
    return (won_last & inner_half).to_numpy(float)


def _figure_5(last: LastRun, weight: np.ndarray, grade: np.ndarray) -> np.ndarray:
    """1 where the paper's rule gives a higher chance, -1 where a lower, and otherwise 0.

    The paper is silent on a loser that changes class. Here the rule is reversed for it, so that a model
    that knows weights and placings, but not classes, finds nothing.
    """
    after_loss = np.where((last.position <= 6) == (grade == last.race_class), 1, -1)
    after_win = np.where(last.winning_margin >= 1, 1, -1) * (grade > last.race_class)
    lighter = (last.position > 0) & (weight < last.carried_weight)
    return np.where(last.position == 1, after_win, after_loss) * lighter
