"""Converting the tables of formats 1 and 2 to the current format.

Format 1 had no circuit and no times. Format 2 had the same files as 3, but some wrong values.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from gayau.data.clock import FIRST_CLOCK_NUMBER, misread_days
from gayau.data.history import History
from gayau.data.horses import NOT_LATIN
from gayau.data.importing.cells import conditions
from gayau.data.importing.merging.merge import Merged
from gayau.data.importing.merging.ranks import RANK_STEP, RANKS, ROW, CellRanks, stored_ranks
from gayau.data.importing.readers.formats import OWN
from gayau.data.importing.sheets.headers import column_of
from gayau.data.rules import load_rules
from gayau.data.rules.spellings import load_spellings
from gayau.data.store.migration.placeholders import remove_placeholders
from gayau.data.tables import COLUMNS, DERIVED, TEXT

FORMAT_1_FRAMES = ("races", "starters", "withdrawn", "dividends", "odds")
_PLACEHOLDER_RANK = 3
"""The rank that format 2 gave to its one source with placeholders, Hong Kong's meetings in Chinese."""


def from_format_1(frames: dict[str, pd.DataFrame], planted_edge: float | None) -> History:
    """Build a history from format 1's frames, under the default rules. Every race and cell is kept."""
    races = _rename_clashes(
        frames["races"].drop(columns=["season", "state", "sound_preoff"]), COLUMNS["races"]
    )
    runners = pd.concat([frames["starters"], frames["withdrawn"]], ignore_index=True)
    runners = _rename_clashes(runners, COLUMNS["races"] | COLUMNS["runners"])
    # A table of runners may have described their races in columns of the user's own.
    for name in runners.columns.intersection(list(COLUMNS["races"])):
        of_race = runners.groupby("race")[name]
        if name not in races and of_race.nunique().max() <= 1:
            races[name], runners = of_race.first(), runners.drop(columns=name)
        else:
            runners = runners.rename(columns={name: f"{name}_"})
    if "origins" in frames:
        races["made_up"] = frames["origins"]["made_up"]
    rows = {"runners": runners, "dividends": frames["dividends"], "odds": frames["odds"]}
    return History.of_rows(races, rows, load_rules(), planted_edge)


def from_format_2(
    history: History, notes: dict[str, pd.DataFrame], notify: Callable[[str], object]
) -> tuple[History, dict[str, pd.DataFrame]]:
    """Return the repaired history and notes."""
    rules = history.rules
    if rules.source or rules.allows_laying or history.made_up.any():
        # Format 3 classifies races differently under a user's rules, with laying, or without numbers.
        history = history.with_rules(rules)
    if (misread := misread_days(history.races)).any():
        notify(
            f"Some stored off times, first on {history.days[misread][0]}, look like pm read as am. "
            "Such a day's results count only from the next day. Import their file again to mend them."
        )
    if "origins" not in notes:
        return history, notes
    history = replace(history, races=history.races.assign(handicap=_repaired_handicaps(history, notes)))
    ranks = notes["origins"]["rank"].to_numpy()
    stored = Merged.of(history, notes)
    repaired = remove_placeholders(stored, published=ranks < OWN.rank)
    if repaired is not stored:
        notify(
            "The store held a race-day placeholder, a copy of an earlier race, which is now left out. "
            "Import that day again, as with 'gayau data import hong-kong', to have its race 1 whole."
        )
    aliases = notes["aliases"]
    had_placeholders = rules.name == "hong-kong" and _PLACEHOLDER_RANK in ranks
    if had_placeholders and (false := _doubtful_aliases(aliases)).any():
        alias, name = aliases.loc[false, ["alias", "name"]].iloc[0]
        notify(
            f"A race-day placeholder may have joined two people, such as {alias} and {name}. "
            "'gayau data import hong-kong' tells them apart again."
        )
        aliases = aliases[~false].reset_index(drop=True)
    return repaired.history, repaired.notes | {"aliases": aliases}


def _doubtful_aliases(aliases: pd.DataFrame) -> pd.Series:
    """Mark the aliases that give a person a second Chinese name. An import learns the true ones again."""
    glossary = load_spellings("hong-kong").people
    chinese = aliases[aliases["role"].isin(list(glossary)) & aliases["alias"].str.contains(NOT_LATIN)]
    in_glossary = chinese["name"].isin([name for names in glossary.values() for name in names.values()])
    doubtful = in_glossary | chinese.duplicated(["role", "name"], keep=False)
    return doubtful.reindex(aliases.index, fill_value=False)


def _repaired_handicaps(history: History, notes: dict[str, pd.DataFrame]) -> pd.Series:
    """Return `handicap` without the zeros that format 2 gave to races whose names it could not read."""
    races, starters = history.races, history.starters
    handicap, zero = races["handicap"], races["handicap"] == 0
    if not zero.any():
        return handicap
    published = zero & (_handicap_ranks(races, notes) < OWN.rank)
    source = load_spellings(history.rules.name).handicap_from
    if source == "rating_band":
        handicap = handicap.mask(published, races["rating_band"].notna().map({True: 1.0}))
    if source == "race_class":
        terms = races["race_class"].fillna("").map(conditions.handicap).astype(float)
        handicap = handicap.mask(published & (races["race_no"] < FIRST_CLOCK_NUMBER), terms)
    # A user's table keeps its races' names, in a column of their own.
    for frame, race in ((races, races.index), (starters, starters["race"])):
        for header in frame.select_dtypes(TEXT):
            if column_of(str(header)) == "race_name":
                names = frame[header].groupby(race).first().dropna()
                handicap = handicap.mask(zero & names.map(conditions.handicap).reindex(races.index).eq(1), 1)
    return handicap


def _handicap_ranks(races: pd.DataFrame, notes: dict[str, pd.DataFrame]) -> np.ndarray:
    """Return the rank of the source that gave each race's `handicap`."""
    rows = pd.DataFrame({"race": races.index, "priority": notes["origins"]["rank"].to_numpy() * RANK_STEP})
    rows[RANKS] = stored_ranks("races", rows, races, notes)
    rows["priority"] = CellRanks(rows).priorities(ROW)
    return CellRanks(rows).priorities("handicap") // RANK_STEP


def _rename_clashes(frame: pd.DataFrame, types: dict[str, str]) -> pd.DataFrame:
    """Append _ to each user's column that has the name of a new column, unless their types agree."""
    clashes = [
        name for name in frame if name in DERIVED or (name in types and frame[name].dtype != types[name])
    ]
    return frame.rename(columns={name: f"{name}_" for name in clashes})
