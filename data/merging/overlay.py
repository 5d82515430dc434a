"""Flattening a stack: each cell comes from the row of highest priority that has it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.data.cells.numbers import ODDS_CAP
from gayau.data.merging.stack import Stack
from gayau.data.tables import REAL


@dataclass(frozen=True)
class Disagreement:
    column: str
    cells: int
    example: str


def best_first(frame: pd.DataFrame, key: list[str]) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows in order of key and then of priority, and a number for each row's key."""
    group = frame.groupby(key).ngroup().to_numpy()
    order = np.lexsort((-np.arange(len(frame)), -frame["priority"].to_numpy(), group))
    return frame.take(order).reset_index(drop=True), group[order]


def flatten(stack: Stack, frame: pd.DataFrame, key: list[str]) -> tuple[pd.DataFrame, list[Disagreement]]:
    """One row for each key, and where the sources disagreed."""
    if not frame.duplicated(key).any():
        return frame, []
    frame, group = best_first(frame, key)
    flat, disagreements = {}, []
    for name, values in frame.items():
        known = values.notna()
        if name == "position":
            # A placing goes with its status: a horse that is now said to have fallen has none.
            known = frame["status"].notna()
        elif name == "win_odds":
            known &= ~((values == ODDS_CAP) & (values.groupby(group).transform("max") > ODDS_CAP))
        rows = np.flatnonzero(known)
        first = rows[np.diff(group[rows], prepend=-1) > 0]
        chosen = np.full(group[-1] + 1, -1)
        chosen[group[first]] = first
        flat[name] = values.array.take(chosen, allow_fill=True)

        losers = rows[chosen[group[rows]] != rows]
        if name not in (*key, "layer", "priority", "horse_id"):
            lost, kept = values.array.take(losers), values.array.take(chosen[group[losers]])
            same = np.isclose(lost, kept, rtol=1e-9) if values.dtype == REAL else np.asarray(lost == kept)
            losers = losers[~(same | pd.isna(lost) | pd.isna(kept))]
            if losers.size:
                example = _example(stack, frame, name, key, chosen[group[losers[0]]], losers[0])
                disagreements.append(Disagreement(name, len(np.unique(group[losers])), example))
    return pd.DataFrame(flat), disagreements


def _example(stack: Stack, frame: pd.DataFrame, name: str, key: list[str], kept: int, lost: int) -> str:
    def said(row: int) -> str:
        return f"{_shown(frame[name].iloc[row])} ({stack.layers[frame['layer'].iloc[row]]})"

    which = [f"{'no. ' * (part == 'number')}{_shown(frame[part].iloc[kept])}" for part in key[1:]]
    return f"{' '.join([stack.race_name(frame['race'].iloc[kept]), *which])}: {said(kept)} over {said(lost)}"


def _shown(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)[:30]
