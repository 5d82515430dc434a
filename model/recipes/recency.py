"""Counting old races for less."""

from gayau.model.inputs import Inputs

_YEAR = 365.25


def weighted_by_age(train: Inputs, half_life: float) -> Inputs:
    """The races with a `weight` that averages 1 and halves for every `half_life` years of age."""
    weight = 0.5 ** ((train.race["day"].max() - train.race["day"]) / _YEAR / half_life)
    return train.adding(race={"weight": weight / weight.mean()})
