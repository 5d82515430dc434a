"""Flattening a stack to one row for each key, in which each cell comes from the best source that has it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.data.importing.merging.ranks import RANK_STEP, RANKS, CellRanks, encode_ranks
from gayau.data.importing.merging.stack import Stack
from gayau.data.tables import ODDS_CAP, REAL


@dataclass(frozen=True)
class Disagreement:
    """The number of a column's cells on which sources differ, and the first of them in words."""

    column: str
    cells: int
    example: str


def flatten(stack: Stack, frame: pd.DataFrame, key: list[str]) -> tuple[pd.DataFrame, list[Disagreement]]:
    """Return one row for each key, and where the sources disagreed."""
    groups = frame.groupby(key, dropna=False).ngroup().to_numpy()
    contested = np.bincount(groups) > 1
    rivals = np.flatnonzero(contested[groups])
    if not rivals.size:
        return frame, []
    group, cells = groups[rivals], CellRanks(frame[["priority", RANKS]].take(rivals))

    def best(priorities: np.ndarray, among: np.ndarray) -> np.ndarray:
        """Return each key's rival of the highest priority (the last of equals), or -1 if it has none."""
        scores = np.full(len(contested), -1)
        np.maximum.at(scores, group[among], priorities[among] * len(rivals) + among)
        return np.where(scores < 0, -1, scores % len(rivals))

    only_row = np.empty(len(contested), dtype=np.int64)
    only_row[groups] = np.arange(len(frame))
    priority = frame["priority"].to_numpy()[rivals]
    leaders = best(priority, np.arange(len(rivals)))
    row_rank = priority[leaders[contested]] // RANK_STEP
    flat, ranks, disagreements = {}, {}, []
    for name, values in frame.items():
        if name in (*key, "layer", "priority", RANKS):
            flat[name] = values.array.take(np.where(contested, rivals[leaders], only_row))
            continue
        # A placing follows its status: a horse that is now said to have fallen has none.
        deciding = "status" if name == "position" else name
        filled = np.flatnonzero(_has_value(frame[deciding], rivals, group))
        priorities = cells.priorities(deciding)
        chosen = best(priorities, filled)
        rows = np.where(contested, np.where(chosen < 0, -1, rivals[chosen]), only_row)
        flat[name] = values.array.take(rows, allow_fill=True)

        rank = priorities[chosen[contested]] // RANK_STEP
        if (exceptional := (chosen[contested] >= 0) & (rank != row_rank)).any():
            ranks[name] = np.where(exceptional, rank, -1)
        losers = filled[chosen[group[filled]] != filled]
        if name != "horse_id":
            disagreements += _disagreement(stack, frame, name, key, rows[group[losers]], rivals[losers])
    flat[RANKS][contested] = encode_ranks(ranks, len(row_rank))
    return pd.DataFrame(flat, copy=False), disagreements


def _has_value(values: pd.Series, rivals: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Return which rivals have a value. Capped odds count as missing where another source has longer ones."""
    filled = values.notna().to_numpy()[rivals]
    if values.name != "win_odds":
        return filled
    odds = values.to_numpy()[rivals]
    return filled & ~((odds == ODDS_CAP) & np.isin(group, group[odds > ODDS_CAP]))


def _disagreement(
    stack: Stack, frame: pd.DataFrame, name: str, key: list[str], kept: np.ndarray, lost: np.ndarray
) -> list[Disagreement]:
    """Compare a column in pairs of rows. The list is empty if they all agree."""
    ours, theirs = frame[name].array.take(kept), frame[name].array.take(lost)
    same = np.isclose(ours, theirs, rtol=1e-9) if frame[name].dtype == REAL else np.asarray(ours == theirs)
    differing = ~(same | pd.isna(ours) | pd.isna(theirs))
    kept, lost = kept[differing], lost[differing]
    if not kept.size:
        return []
    first = frame[key].take(kept).reset_index(drop=True).sort_values(key).index[0]
    winner, loser = frame.iloc[kept[first]], frame.iloc[lost[first]]
    where = [stack.race_name(winner["race"])]
    where += [f"no. {winner[part]:g}" if part == "number" else _format(winner[part]) for part in key[1:]]
    values = (f"{_format(row[name])} ({stack.layer_names[row['layer']]})" for row in (winner, loser))
    return [Disagreement(name, len(np.unique(kept)), f"{' '.join(where)}: {' over '.join(values)}")]


def _format(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)[:30]
