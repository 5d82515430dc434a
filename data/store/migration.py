"""From format 1, which had no circuit and no times, and judged its races by their neighbours alone."""

import pandas as pd

from gayau.data.history import History
from gayau.data.rules import load_rules
from gayau.data.tables import COLUMNS, DERIVED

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


def _make_way(frame: pd.DataFrame, types: dict[str, str]) -> pd.DataFrame:
    """A user's column that has the name of a new one becomes it if their types agree, and else gains a _."""
    clashes = [
        name for name in frame if name in DERIVED or (name in types and frame[name].dtype != types[name])
    ]
    return frame.rename(columns={name: f"{name}_" for name in clashes})
