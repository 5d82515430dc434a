"""How good a forecast is, race by race."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.data.fields import Fields
from gayau.data.history import History

LEAST_PROBABILITY = 1e-6
"""A winner that was given no chance costs this much, so that one race cannot make a mean infinite."""


@dataclass(frozen=True)
class Mean:
    value: float
    error: float
    """One standard error."""

    @classmethod
    def of(cls, values: np.ndarray | pd.Series) -> "Mean":
        values = np.asarray(values)
        error = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else np.nan
        return cls(float(values.mean()), float(error))

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval."""
        return self.value - 1.96 * self.error, self.value + 1.96 * self.error


def score(history: History, probability: np.ndarray, races: np.ndarray) -> pd.DataFrame:
    """Each race's `accuracy`, `top3` and `log_loss`, from every starter's probability."""
    rows = history.fields.rows(races)
    fields, chance = history.fields.select(races), probability[rows]
    position = history.starters["position"].to_numpy()[rows]
    pick = fields.argmax(chance)
    # Ties go to the lower number, but a forecast with no preference at all is scored as a random pick.
    undecided = fields.max(chance) == -fields.max(-chance)

    def hits(hit: np.ndarray) -> np.ndarray:
        return np.where(undecided, fields.sum(hit) / fields.sizes, hit[pick])

    won = position == 1
    scores = {"accuracy": hits(won), "top3": hits(position <= 3), "log_loss": log_loss(fields, chance, won)}
    return pd.DataFrame(scores, index=races)


def log_loss(fields: Fields, probability: np.ndarray, won: np.ndarray) -> np.ndarray:
    """Each race's log loss on its winner in nats, averaged over dead-heaters."""
    return fields.sum(-np.log(np.maximum(probability, LEAST_PROBABILITY)) * won) / fields.sum(won)
