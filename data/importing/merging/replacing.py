"""`--replace`: new rows take the place of a race's stored ones, and inherit the columns that they lack."""

import numpy as np
import pandas as pd

from gayau.data.importing.merging.names import spelt
from gayau.data.importing.merging.ranks import CellRanks
from gayau.data.importing.merging.stack import RANK, STORED, Stack
from gayau.data.importing.readers.formats import OWN
from gayau.data.importing.readers.parts import Part
from gayau.data.tables import ODDS_CAP

TERMS = ["race_class", "rating_band", "distance", "rail"]
"""The conditions that some real races leave blank, and so could inherit from a placeholder."""
_HORSE = {"horse", "horse_id"}
_ROUNDING, _FEW = 0.03, 2


def replace_stored(stack: Stack, parts: list[Part], made_up: np.ndarray) -> None:
    """Drop the stored rows of the races, or for prices the pools, that the parts give."""
    for table, frame in stack.frames.items():
        old = (frame["layer"] == STORED).to_numpy()
        unit = pd.MultiIndex.from_frame(frame[["race", "pool"] if "pool" in frame else ["race"]])
        replaced = old & unit.isin(unit[~old])
        kept = frame[~replaced]
        if "pool" not in frame and replaced.any():
            kept = _inheriting(kept.copy(), frame[replaced], table, parts, made_up)
        stack.frames[table] = kept


def drop_stale_terms(stack: Stack) -> None:
    """Blank the terms that a source with placeholders gave before to a race 1 that it now gives again."""
    races, runners = stack.frames["races"], stack.frames["runners"]
    again = runners["race"][stack.has_placeholders[runners["layer"]] & runners["win_odds"].notna()]
    first = stack.keys.index[stack.keys["race_no"] == 1].intersection(again.unique())
    old = races[(races["layer"] == STORED) & races["race"].isin(first)]
    for name in TERMS:
        stale = np.isin(CellRanks(old).priorities(name) // RANK, list(stack.placeholder_ranks))
        races.loc[old.index[stale], name] = np.nan


def keep_final_odds(runners: pd.DataFrame, parts: list[Part]) -> list[str]:
    """Blank the odds of a table without results where they would rewrite a result's. It is a board."""
    remarks, key = [], ["race", "number"]
    for layer, part in enumerate(parts, STORED + 1):
        if part.format is not OWN or not _gives(part, "win_odds") or _gives(part, "position"):
            continue
        final = runners.loc[runners["position"].notna(), [*key, "win_odds"]].dropna().drop_duplicates(key)
        given = runners.loc[runners["layer"] == layer, [*key, "win_odds"]].dropna()
        both = given.join(final.set_index(key).add_suffix("_final"), on=key).dropna()
        ratio = both["win_odds"].clip(upper=ODDS_CAP) / both["win_odds_final"].clip(upper=ODDS_CAP)
        if (differ := int(((ratio - 1).abs() > _ROUNDING).sum())) > max(len(both) / 3, _FEW):
            runners.loc[both.index, "win_odds"] = np.nan
            remarks.append(
                f"{part.sheet.name} has no results, and {differ:,} of its odds differ from the final ones, "
                "which are kept. If it is a board, add a read_at column or use --map HEADER=preoff_odds. "
                "If it corrects them, use --replace."
            )
    return remarks


def _inheriting(
    rows: pd.DataFrame, old: pd.DataFrame, table: str, parts: list[Part], made_up: np.ndarray
) -> pd.DataFrame:
    if table == "runners":
        old = old.assign(number=old["number"].mask(made_up[old["race"]]))
    layers = {layer: part for layer, part in enumerate(parts, STORED + 1) if part.table == table}
    races = {layer: rows["race"][rows["layer"] == layer] for layer in layers}
    for layer, index in ((layer, of.index) for layer, of in races.items()):
        before, surely = _same_row(rows.loc[index], old, table)
        for name in old.columns.difference(["race", "layer", "priority"]):
            giving = [races[other] for other, part in layers.items() if _gives(part, name)]
            lacking = ~races[layer].isin(pd.concat(giving) if giving else []).to_numpy()
            lacking &= (before >= 0) & rows.loc[index, name].isna().to_numpy()
            if name in _HORSE and _HORSE & set(layers[layer].frame):
                lacking &= surely
            rows.loc[index[lacking], name] = old[name].array.take(before[lacking])
    return rows


def _gives(part: Part, name: str) -> bool:
    """A column may be there only because another might have told it, as a class may tell the distance."""
    name = "position" if name == "status" else name
    return name in part.frame and bool(part.frame[name].notna().any())


def _same_row(new: pd.DataFrame, old: pd.DataFrame, table: str) -> tuple[np.ndarray, np.ndarray]:
    """Each new row's place among the old, or -1, and whether more than its number says so."""
    if table == "races":
        return pd.Index(old["race"]).get_indexer(new["race"]), np.ones(len(new), dtype=bool)
    found, surely = np.full(len(new), -1), np.zeros(len(new), dtype=bool)
    for column in ("horse_id", "horse", "number"):
        theirs, ours = (
            pd.DataFrame(
                {"race": side["race"], "mark": spelt(side[column]) if column == "horse" else side[column]}
            )
            for side in (new, old)
        )
        ours = ours.assign(row=np.arange(len(old))).dropna().drop_duplicates(["race", "mark"], keep=False)
        free = ours[~ours["row"].isin(found)]
        row = theirs.merge(free, how="left")["row"].fillna(-1).to_numpy(np.int64)
        surely |= (found < 0) & (row >= 0) & (column != "number")
        found = np.where(found < 0, row, found)
    return found, surely
