"""When new rows replace stored ones instead of being merged with them, and when they must not."""

import numpy as np
import pandas as pd

from gayau.data.horses import match_horses, match_rows
from gayau.data.importing.merging.ranks import RANK_STEP, CellRanks
from gayau.data.importing.merging.stack import STORED, Stack
from gayau.data.importing.readers.formats import OWN
from gayau.data.importing.readers.parts import Part
from gayau.data.tables import ODDS_CAP

TERMS = ["race_class", "rating_band", "distance", "rail"]
"""The conditions that some real races leave blank, and so could inherit from a placeholder."""
_HORSE = {"horse", "horse_id"}
_ROUNDING, _MAX_CORRECTIONS = 0.03, 2
"""How far rounding may move odds, and how many of them any table may correct. Both are judgements: a
correction changes a price or two, and an earlier board differs in most."""


def replace_stored(stack: Stack) -> None:
    """Apply `--replace`: drop the stored rows of the races, or for prices the pools, that the parts give.

    The new rows inherit the columns that their files lack.
    """
    for table, frame in stack.frames.items():
        old = (frame["layer"] == STORED).to_numpy()
        unit = pd.MultiIndex.from_frame(frame[["race", "pool"] if "pool" in frame else ["race"]])
        replaced = old & unit.isin(unit[~old])
        stack.frames[table] = frame[~replaced]
        if "pool" not in frame and replaced.any():
            _inherit_columns(stack, table, frame[replaced])


def drop_stale_terms(stack: Stack) -> None:
    """Blank the stored terms that a source with placeholders gave to a race 1, if it now gives it again."""
    races, runners = stack.frames["races"], stack.frames["runners"]
    again = runners["race"][stack.has_placeholders[runners["layer"]] & runners["win_odds"].notna()]
    first = stack.keys.index[stack.keys["race_no"] == 1].intersection(again.unique())
    old = races[(races["layer"] == STORED) & races["race"].isin(first)]
    for name in TERMS:
        stale = np.isin(CellRanks(old).priorities(name) // RANK_STEP, stack.placeholder_ranks)
        races.loc[old.index[stale], name] = np.nan


def protect_final_odds(stack: Stack, runners: pd.DataFrame) -> None:
    """Blank the odds of a user's table without results if many differ from the final ones. It is a board."""
    key = ["race", "number"]
    for layer, part in enumerate(stack.parts, STORED + 1):
        if part.format is not OWN or not _gives(part, "win_odds") or _gives(part, "position"):
            continue
        final = runners.loc[runners["position"].notna(), [*key, "win_odds"]].dropna().drop_duplicates(key)
        given = runners.loc[runners["layer"] == layer, [*key, "win_odds"]].dropna()
        both = given.join(final.set_index(key).add_suffix("_final"), on=key).dropna()
        ratio = both["win_odds"].clip(upper=ODDS_CAP) / both["win_odds_final"].clip(upper=ODDS_CAP)
        if (differ := int(((ratio - 1).abs() > _ROUNDING).sum())) > max(len(both) / 3, _MAX_CORRECTIONS):
            runners.loc[both.index, "win_odds"] = np.nan
            stack.remarks.append(
                f"{part.sheet.name} has no results, and {differ:,} of its odds differ from the final ones, "
                "which are kept. If it is a board, add a read_at column or use --map HEADER=preoff_odds. "
                "If it corrects them, use --replace."
            )


def _inherit_columns(stack: Stack, table: str, old: pd.DataFrame) -> None:
    """Fill the new races or runners from the `old` rows, in the columns that no part gives for their race."""
    rows = stack.frames[table]
    if table == "runners":
        old = old.assign(number=old["number"].mask(stack.made_up[old["race"]]))
    parts = {layer: part for layer, part in enumerate(stack.parts, STORED + 1) if part.table == table}
    races = {layer: rows["race"][rows["layer"] == layer] for layer in parts}
    for layer, race in races.items():
        new = rows.loc[race.index]
        by_horse = match_horses(new, old)
        by_key = match_rows(new, old, ["number"] if table == "runners" else [])
        before = np.where((by_horse >= 0) | np.isin(by_key, by_horse), by_horse, by_key)
        for name in old.columns.difference(["race", "layer", "priority"]):
            giving = [races[other] for other, part in parts.items() if _gives(part, name)]
            lacking = ~race.isin(pd.concat(giving) if giving else []) & (before >= 0) & new[name].isna()
            if name in _HORSE and _HORSE & set(parts[layer].frame):
                # Another horse may now carry the number.
                lacking &= by_horse >= 0
            rows.loc[race.index[lacking], name] = old[name].array.take(before[lacking])


def _gives(part: Part, name: str) -> bool:
    """Return whether the part has any value in the column. A reader may add one that is blank throughout."""
    name = "position" if name == "status" else name
    return name in part.frame and bool(part.frame[name].notna().any())
