"""Scores of a forecast's accuracy and calibration."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.data.fields import Fields
from gayau.data.history import History

MIN_PROBABILITY = 1e-6
"""The floor on a probability in a log loss, so that one race cannot make a mean infinite."""

_BAND_EDGES = np.array([0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1])


@dataclass(frozen=True)
class Mean:
    """An estimate with its standard error."""

    value: float
    error: float

    @classmethod
    def of(cls, values: np.ndarray | pd.Series) -> "Mean":
        values = np.asarray(values)
        error = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else np.nan
        return cls(float(values.mean()), float(error))

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval, by the normal approximation."""
        return self.value - 1.96 * self.error, self.value + 1.96 * self.error


def score(history: History, probability: np.ndarray, races: np.ndarray) -> pd.DataFrame:
    """Return each race's `accuracy`, `top3` and `log_loss`, given every starter's probability."""
    fields, rows = history.fields.select(races), history.fields.rows(races)
    won = history.starters["position"].to_numpy()[rows] == 1
    accuracy, top3 = hits(history, probability, races)
    scores = {"accuracy": accuracy, "top3": top3, "log_loss": log_loss(fields, probability[rows], won)}
    return pd.DataFrame(scores, index=races)


def hits(history: History, probability: np.ndarray, races: np.ndarray) -> np.ndarray:
    """Return `[2, races]`: whether each race's top pick won, and whether it was in the first three."""
    fields, position = history.fields, history.starters["position"].to_numpy()

    # Where data says only who won and who was placed, the first three are known if three places were paid.
    ordered = fields.sum(position > 1) > 0
    third = np.where(history.races["places"].to_numpy()[fields.race] == 3, history.starters["placed"], np.nan)
    top3 = np.where(ordered[fields.race], position <= 3, third)

    def outcomes(rows: np.ndarray) -> np.ndarray:
        return np.column_stack([position[rows] == 1, top3[rows]])

    pick = fields.argmax(probability)[races]
    hit = outcomes(pick)
    # Ties go to the lower number, but a forecast with no preference at all is scored as a random pick.
    undecided = probability[pick] == fields.min(probability)[races]
    tied = fields.select(races[undecided])
    hit[undecided] = tied.sum(outcomes(fields.rows(races[undecided]))) / tied.sizes[:, None]
    return hit.T


def log_probability(probability: np.ndarray) -> np.ndarray:
    """Return the log of the probability, floored at `MIN_PROBABILITY`."""
    return np.log(np.maximum(probability, MIN_PROBABILITY))


def log_loss(fields: Fields, probability: np.ndarray, won: np.ndarray) -> np.ndarray:
    """Return each race's log loss on its winner in nats, averaged over dead-heaters."""
    return fields.sum(-log_probability(probability) * won) / fields.sum(won)


def calibration_table(history: History, probability: np.ndarray, races: np.ndarray) -> pd.DataFrame:
    """Return a reliability table, which shows whether runners win as often as forecast.

    Each `band` of probability has its `runners`, their `predicted` and `actual` win rates, and a standard
    `error`.
    """
    won = history.fields.normalise(history.starters["position"].to_numpy() == 1)
    rows = history.fields.rows(races)
    predicted = probability[rows]
    runners = pd.DataFrame(
        {"predicted": predicted, "actual": won[rows], "variance": predicted * (1 - predicted)}
    )
    bands = runners.groupby(np.searchsorted(_BAND_EDGES[1:-1], predicted, side="right"))
    means, counts = bands.mean(), bands.size()
    return pd.DataFrame(
        {
            "band": [f"{100 * _BAND_EDGES[band]:.0f}-{_BAND_EDGES[band + 1]:.0%}" for band in means.index],
            "runners": counts,
            "predicted": means["predicted"],
            "actual": means["actual"],
            "error": np.sqrt(means["variance"] / counts),
        }
    ).reset_index(drop=True)
