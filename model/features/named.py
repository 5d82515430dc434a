"""The features under the names that users see: in an export, on a strategy's card and in their own models."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.model.features.entries import Entries
from gayau.model.features.groups import OWN, feature_groups
from gayau.model.features.results import results


def named_features(history: History, own: pd.DataFrame | None = None) -> pd.DataFrame:
    """Every feature before the race, one row a starter. `attrs["groups"]` has each one's group."""
    entries, none = Entries(history), pd.DataFrame(index=history.starters.index)
    columns = {
        (group, str(name)): np.asarray(values, np.float32)
        for group, features in (
            *feature_groups(entries, results(entries), none),
            (OWN, none if own is None else own),
        )
        for name, values in features.items()
    }
    names = identifiers(f"{group}: {name}" for group, name in columns)
    table = pd.DataFrame(dict(zip(names, columns.values(), strict=True)), copy=False)
    table.attrs["groups"] = dict(zip(names, (group for group, _ in columns), strict=True))
    return table


def identifiers(names: Iterable[str]) -> list[str]:
    """`jockey: long-run won` as `jockey_long_run_won`, which Python, SQL and LightGBM all accept."""
    plain, seen = [], Counter[str]()
    for name in names:
        words = re.sub(r"'s\b|'", "", name.replace(f"{OWN}:", "own", 1).removeprefix("the ").lower())
        word = re.sub(r"\W+", "_", words).strip("_")
        seen[word] += 1
        plain.append(word if seen[word] == 1 else f"{word}__{seen[word]}")
    return plain
