"""What horses, jockeys and trainers share: which labels are one, judged by the runs that sources share."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from gayau.data.cells.text import spelling

CHINESE = "[\u3400-\u9fff]"

_LEAST_RUNS = 3
_LEAST_SHARE = 0.8


def each(values: pd.Series, convert: Callable[[str], Any], dtype: str = "str") -> pd.Series:
    """The conversion, done once for each distinct value."""
    codes, distinct = values.factorize()
    converted = pd.array([convert(value) for value in distinct.tolist()], dtype=dtype)
    return pd.Series(converted.take(codes, allow_fill=True), values.index)


def spelt(names: pd.Series) -> pd.Series:
    return each(names, lambda name: spelling(name) or name)


def shared_runs(runners: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
    """Each `label` and `other` that two sources give one runner, with the number of such `runs`.

    A pair is `apart` if no one source uses both labels, and `steady` if they also nearly always go together.
    """
    rows = runners[["race", "number", "layer"]].assign(label=labels)
    shared = rows[rows.duplicated(["race", "number"], keep=False)].dropna().reset_index(names="row")
    if shared.empty:
        return shared[["label"]].assign(other=shared["label"], runs=0, apart=False, steady=False)
    pairs = shared.merge(shared.rename(columns={"label": "other"}), on=["race", "number"])
    pairs = pairs[pairs["row_x"] != pairs["row_y"]].drop_duplicates(["race", "number", "label", "other"])
    pairs = pairs.groupby(["label", "other"]).size().reset_index(name="runs")
    pairs["most"] = np.maximum(*(pairs.groupby(side)["runs"].transform("sum") for side in ("label", "other")))
    pairs = pairs[pairs["label"] != pairs["other"]]

    involved = rows[rows["label"].isin(pairs["label"])]
    layers = involved[["label", "layer"]].drop_duplicates().groupby("label")["layer"].agg(frozenset).to_dict()
    apart = [not layers[a] & layers[b] for a, b in zip(pairs["label"], pairs["other"], strict=True)]
    pairs = pairs.assign(apart=np.array(apart, dtype=bool))
    often = (pairs["runs"] >= _LEAST_RUNS) & (pairs["runs"] >= _LEAST_SHARE * pairs.pop("most"))
    return pairs.assign(steady=pairs["apart"] & often)


def follow(links: pd.DataFrame, standing: dict[str, Any]) -> dict[str, str]:
    """Where each label ends up, if it follows its first link to a label of higher standing, and so on.

    Links only lead upwards, so a vague label can never join two precise ones.
    """
    above: dict[str, str] = {}
    for label, other in zip(links["label"].tolist(), links["other"].tolist(), strict=True):
        if (standing[other], other) > (standing[label], label):
            above.setdefault(label, other)

    def top(label: str) -> str:
        return top(above[label]) if label in above else label

    return {label: top(label) for label in above}


def renamed(labels: pd.Series, names: dict[str, str]) -> pd.Series:
    return each(labels, lambda label: names.get(label, label)) if names else labels
