"""What horses, jockeys and trainers share: which labels are one, judged by the runs that sources share."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from gayau.data.importing.cells.text import spelling

NOT_LATIN = "[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uff66-\uff9f]"
"""A Japanese, Chinese or Korean letter. A name in Latin letters is preferred, where a source gives one."""

_LEAST_RUNS = 3
_LEAST_SHARE = 0.8
_PAIRS = {"label": "str", "other": "str", "runs": "int64", "apart": "bool", "steady": "bool"}


def each(values: pd.Series, convert: Callable[[str], Any], dtype: str = "str") -> pd.Series:
    """The conversion, done once for each distinct value."""
    codes, distinct = values.factorize()
    converted = pd.array([convert(value) for value in distinct.tolist()], dtype=dtype)
    return pd.Series(converted.take(codes, allow_fill=True), values.index)


def spelt(names: pd.Series) -> pd.Series:
    return each(names, lambda name: spelling(name) or name)


def all_different(keys: np.ndarray) -> bool:
    """Sorting whole numbers is several times as quick as hashing them."""
    return bool(np.diff(np.sort(keys)).all())


def shared_runs(runners: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
    """Each `label` and `other` that two sources give one runner, with the number of such `runs`.

    A pair is `apart` if no one source uses both labels, and `steady` if they also nearly always go together.
    """
    run = runners["race"].to_numpy() << 32 | runners["number"].fillna(0).to_numpy(np.int64)
    if all_different(run):
        return pd.DataFrame(columns=list(_PAIRS)).astype(_PAIRS)
    codes, distinct = labels.factorize(sort=True)
    rows = pd.DataFrame({"run": run, "label": codes, "layer": runners["layer"].to_numpy()})[codes >= 0]
    shared = rows[runners["number"].notna().to_numpy()[codes >= 0] & rows.duplicated("run", keep=False)]
    shared = shared.groupby(["run", "label"], sort=False).size().reset_index(name="rows")
    pairs = shared.merge(shared[["run", "label"]].rename(columns={"label": "other"}), on="run")
    pairs = pairs[(pairs["label"] != pairs["other"]) | (pairs["rows"] > 1)]
    pairs = pairs.groupby(["label", "other"]).size().reset_index(name="runs")
    pairs["most"] = np.maximum(*(pairs.groupby(side)["runs"].transform("sum") for side in ("label", "other")))
    pairs = pairs[pairs["label"] != pairs["other"]]

    layers = defaultdict(set)
    for label, layer in (
        rows.loc[rows["label"].isin(pairs["label"]), ["label", "layer"]].drop_duplicates().to_numpy()
    ):
        layers[label].add(layer)
    apart = [not layers[a] & layers[b] for a, b in zip(pairs["label"], pairs["other"], strict=True)]
    pairs = pairs.assign(apart=np.array(apart, dtype=bool))
    often = (pairs["runs"] >= _LEAST_RUNS) & (pairs["runs"] >= _LEAST_SHARE * pairs.pop("most"))
    named = {side: distinct.take(pairs[side]).array for side in ("label", "other")}
    return pairs.assign(**named, steady=pairs["apart"] & often)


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
