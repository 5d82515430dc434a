"""Converting the stores of earlier releases to the current format.

Format 1 had no circuit and no times. Format 2 has today's files, but its readers stored some wrong values.
"""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from gayau.data.circuits.hong_kong.glossary import ENGLISH
from gayau.data.circuits.hong_kong.meetings import CHINESE
from gayau.data.history import History
from gayau.data.importing.cells import conditions
from gayau.data.importing.merging.fused import without_placeholders
from gayau.data.importing.merging.names import NOT_LATIN
from gayau.data.importing.merging.ranks import stored_race_ranks
from gayau.data.importing.readers.formats import OWN
from gayau.data.importing.sheets.headers import column_of
from gayau.data.locating import FIRST_CLOCK_NUMBER
from gayau.data.order import misread_days
from gayau.data.rules import load_rules
from gayau.data.tables import COLUMNS, DERIVED, TEXT

FRAMES = ("races", "starters", "withdrawn", "dividends", "odds")


def from_format_1(frames: dict[str, pd.DataFrame], planted_edge: float | None) -> History:
    """The history in those frames, under the default rules. Every race and every cell is kept."""
    races = _make_way(frames["races"].drop(columns=["season", "state", "sound_preoff"]), COLUMNS["races"])
    runners = pd.concat([frames["starters"], frames["withdrawn"]], ignore_index=True)
    runners = _make_way(runners, COLUMNS["races"] | COLUMNS["runners"])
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
    history: History, notes: dict[str, pd.DataFrame], tell: Callable[[str], object]
) -> tuple[History, dict[str, pd.DataFrame]]:
    """The mended history and notes. The history is the same object if it needs no mending."""
    rules = history.rules
    if rules.source or "lay" in rules.pools or history.made_up.any():
        # These may now be judged otherwise: a user's circuit, odds that are laid, and unnumbered runners.
        judged = history.judged_by(rules)
        history = history if judged.races.equals(history.races) else judged
    if (misread := misread_days(history.races)).any():
        tell(
            f"Some stored off times, first on {history.days[misread][0]}, look like pm read as am. "
            "Such a day's results count only from the next day. Import their file again to mend them."
        )
    if "origins" not in notes:
        return history, notes
    handicap = _mended_handicaps(history, notes)
    if not handicap.equals(history.races["handicap"]):
        history = replace(history, races=history.races.assign(handicap=handicap))
    mended, kept = without_placeholders(history, notes["origins"]["rank"].to_numpy() < OWN.rank)
    if mended is not history:
        tell(
            "The store held a race-day placeholder, a copy of an earlier race, which is now left out. "
            "Import that day again, as with 'gayau data import hong-kong', to have its race 1 whole."
        )
    aliases, chinese = notes["aliases"], (notes["origins"]["rank"] == CHINESE.rank).any()
    if rules.name == "hong-kong" and chinese and (false := _doubtful_aliases(aliases)).any():
        alias, name = aliases.loc[false, ["alias", "name"]].iloc[0]
        tell(
            f"A race-day placeholder may have joined two people, such as {alias} and {name}. "
            "'gayau data import hong-kong' tells them apart again."
        )
        # Notes are written only with a new history.
        mended, aliases = replace(mended), aliases[~false].reset_index(drop=True)
    return mended, notes | {"origins": notes["origins"][kept].reset_index(drop=True), "aliases": aliases}


def _doubtful_aliases(aliases: pd.DataFrame) -> pd.Series:
    """Which aliases give a jockey or trainer a second Chinese name. An import learns the true ones again."""
    chinese = aliases[aliases["role"].isin(list(ENGLISH)) & aliases["alias"].str.contains(NOT_LATIN)]
    in_glossary = chinese["name"].isin([name for names in ENGLISH.values() for name in names.values()])
    doubtful = in_glossary | chinese.duplicated(["role", "name"], keep=False)
    return doubtful.reindex(aliases.index, fill_value=False)


def _mended_handicaps(history: History, notes: dict[str, pd.DataFrame]) -> pd.Series:
    """The `handicap` column, less the zeros that format 2 gave to races whose names it could not read."""
    races, starters = history.races, history.starters
    handicap, denied = races["handicap"], races["handicap"] == 0
    if not denied.any():
        return handicap
    published = denied & (stored_race_ranks(races, notes, "handicap") < OWN.rank)
    if history.rules.name == "hong-kong":
        handicap = handicap.mask(published, races["rating_band"].map(conditions.banded_handicap))
    if history.rules.name == "exchange":
        terms = races["race_class"].fillna("").map(conditions.handicap).astype(float)
        handicap = handicap.mask(published & (races["race_no"] < FIRST_CLOCK_NUMBER), terms)
    # A user's table keeps its races' names, in a column of their own.
    for frame, race in ((races, races.index), (starters, starters["race"])):
        for header in frame.select_dtypes(TEXT):
            if column_of(str(header)) == "race_name":
                names = frame[header].groupby(race).first().dropna()
                handicap = handicap.mask(
                    denied & names.map(conditions.handicap).reindex(races.index).eq(1), 1
                )
    return handicap


def _make_way(frame: pd.DataFrame, types: dict[str, str]) -> pd.DataFrame:
    """A user's column that has the name of a new one becomes it if their types agree, and else gains a _."""
    clashes = [
        name for name in frame if name in DERIVED or (name in types and frame[name].dtype != types[name])
    ]
    return frame.rename(columns={name: f"{name}_" for name in clashes})
