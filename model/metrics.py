"""How good a forecast is, race by race."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.data.fields import Fields
from gayau.data.history import History

LEAST_PROBABILITY = 1e-6
"""A winner that was given no chance costs this much, so that one race cannot make a mean infinite."""

_BAND_EDGES = np.array([0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1])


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
    fields, rows = history.fields.select(races), history.fields.rows(races)
    won = history.starters["position"].to_numpy()[rows] == 1
    accuracy, top3 = hits(history, probability, races)
    scores = {"accuracy": accuracy, "top3": top3, "log_loss": log_loss(fields, probability[rows], won)}
    return pd.DataFrame(scores, index=races)


def hits(history: History, probability: np.ndarray, races: np.ndarray) -> np.ndarray:
    """Whether each race's top pick won, and whether it was in the first three, as `[2, races]`."""
    fields, position = history.fields, history.starters["position"].to_numpy()

    # Where data says only who won and who was placed, the first three are known if three places were paid.
    ordered = fields.sum(position > 1) > 0
    third = np.where(history.races["places"].to_numpy()[fields.race] == 3, history.starters["placed"], np.nan)
    top3 = np.where(ordered[fields.race], position <= 3, third)

    def placed(rows: np.ndarray) -> np.ndarray:
        return np.column_stack([position[rows] == 1, top3[rows]])

    pick = fields.argmax(probability)[races]
    found = placed(pick)
    # Ties go to the lower number, but a forecast with no preference at all is scored as a random pick.
    undecided = probability[pick] == fields.min(probability)[races]
    level = fields.select(races[undecided])
    found[undecided] = level.sum(placed(fields.rows(races[undecided]))) / level.sizes[:, None]
    return found.T


def log_probability(probability: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probability, LEAST_PROBABILITY))


def log_loss(fields: Fields, probability: np.ndarray, won: np.ndarray) -> np.ndarray:
    """Each race's log loss on its winner in nats, averaged over dead-heaters."""
    return fields.sum(-log_probability(probability) * won) / fields.sum(won)


def calibration_table(history: History, probability: np.ndarray, races: np.ndarray) -> pd.DataFrame:
    """Each `band` of probability: its `runners`, their `predicted` and `actual` win rate, and an `error`."""
    won = history.fields.normalise(history.starters["position"].to_numpy() == 1)
    rows = history.fields.rows(races)
    chance = probability[rows]
    runners = pd.DataFrame({"predicted": chance, "actual": won[rows], "variance": chance * (1 - chance)})
    bands = runners.groupby(np.searchsorted(_BAND_EDGES[1:-1], chance, side="right"))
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
