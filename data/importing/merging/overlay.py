"""Flattening a stack: each cell comes from the best source that has it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.data.importing.merging.ranks import RANKS, CellRanks, written
from gayau.data.importing.merging.stack import RANK, Stack
from gayau.data.tables import ODDS_CAP, REAL


@dataclass(frozen=True)
class Disagreement:
    column: str
    cells: int
    example: str


def best_first(frame: pd.DataFrame, key: list[str]) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows in order of key and then of priority, and a number for each row's key."""
    group = frame.groupby(key, dropna=False).ngroup().to_numpy()
    order = np.lexsort((-np.arange(len(frame)), -frame["priority"].to_numpy(), group))
    return frame.take(order).reset_index(drop=True), group[order]


def flatten(stack: Stack, frame: pd.DataFrame, key: list[str]) -> tuple[pd.DataFrame, list[Disagreement]]:
    """One row for each key, and where the sources disagreed."""
    groups = frame.groupby(key, dropna=False).ngroup().to_numpy()
    sizes = np.bincount(groups)
    rivals = np.flatnonzero(sizes[groups] > 1)
    if not rivals.size:
        return frame, []
    group, contested = groups[rivals], np.flatnonzero(sizes > 1)
    cells = CellRanks(frame[["priority", RANKS]].take(rivals))

    def best(priorities: np.ndarray, among: np.ndarray) -> np.ndarray:
        """Each key's best rival, the last of equals, or -1."""
        scores = np.full(len(sizes), -1)
        np.maximum.at(scores, group[among], priorities[among] << 32 | among)
        return np.where(scores < 0, -1, scores & 0xFFFFFFFF)

    alone = np.empty(len(sizes), dtype=np.int64)
    alone[groups] = np.arange(len(frame))
    priority = frame["priority"].to_numpy()[rivals]
    leaders = best(priority, np.arange(len(rivals)))
    flat, ranks, disagreements = {}, {}, []
    for name, values in frame.items():
        if name in (*key, "layer", "priority", RANKS):
            flat[name] = values.array.take(np.where(sizes > 1, rivals[leaders], alone))
            continue
        # A placing goes with its status: a horse that is now said to have fallen has none.
        judged = "status" if name == "position" else name
        known = np.flatnonzero(_given(frame[judged], rivals, group))
        priorities = cells.priorities(judged)
        chosen = best(priorities, known)
        rows = np.where(sizes > 1, np.where(chosen < 0, -1, rivals[chosen]), alone)
        flat[name] = values.array.take(rows, allow_fill=True)

        rank, own = (priorities[chosen[contested]] // RANK, priority[leaders[contested]] // RANK)
        if (other := (chosen[contested] >= 0) & (rank != own)).any():
            ranks[name] = np.where(other, rank, -1)
        losers = known[chosen[group[known]] != known]
        if name != "horse_id":
            disagreements += _disagreement(stack, frame, name, key, rows[group[losers]], rivals[losers])
    both = pd.concat([pd.Series(flat[RANKS]), pd.Series(written(ranks, len(contested)))]).array
    flat[RANKS] = both.take(np.where(sizes > 1, len(sizes) + np.cumsum(sizes > 1) - 1, np.arange(len(sizes))))
    return pd.DataFrame(flat, copy=False), disagreements


def _given(values: pd.Series, rivals: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Which rivals have a value. Odds at the old cap are none beside longer ones."""
    given = values.notna().to_numpy()[rivals]
    if values.name != "win_odds":
        return given
    odds = values.to_numpy()[rivals]
    return given & ~((odds == ODDS_CAP) & np.isin(group, group[odds > ODDS_CAP]))


def _disagreement(
    stack: Stack, frame: pd.DataFrame, name: str, key: list[str], kept: np.ndarray, lost: np.ndarray
) -> list[Disagreement]:
    ours, theirs = frame[name].array.take(kept), frame[name].array.take(lost)
    same = np.isclose(ours, theirs, rtol=1e-9) if frame[name].dtype == REAL else np.asarray(ours == theirs)
    differing = ~(same | pd.isna(ours) | pd.isna(theirs))
    kept, lost = kept[differing], lost[differing]
    if not kept.size:
        return []
    first = frame[key].take(kept).reset_index(drop=True).sort_values(key).index[0]
    return [
        Disagreement(name, len(np.unique(kept)), _example(stack, frame, name, key, kept[first], lost[first]))
    ]


def _example(stack: Stack, frame: pd.DataFrame, name: str, key: list[str], kept: int, lost: int) -> str:
    def said(row: int) -> str:
        return f"{_shown(frame[name].iloc[row])} ({stack.layers[frame['layer'].iloc[row]]})"

    which = [f"{'no. ' * (part == 'number')}{_shown(frame[part].iloc[kept])}" for part in key[1:]]
    return f"{' '.join([stack.race_name(frame['race'].iloc[kept]), *which])}: {said(kept)} over {said(lost)}"


def _shown(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)[:30]
