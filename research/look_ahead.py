"""The test for look-ahead: scramble the future, and see whether anything before it moves."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from gayau.data.checks.scramble import ending_at, scramble
from gayau.data.history import Board, History
from gayau.data.store import Store
from gayau.model.features.own import own_features
from gayau.research.races import as_the_recordings
from gayau.support.errors import GayauError

Moved = dict[str, int]
"""The name of each thing that moved, with the first race in which it did."""

_MOST_NAMED = 4
# A user's pandas arithmetic may differ in its last bits with rows that do not enter the result.
_ROUNDING = 1e-6


def cut_points(history: History, board: Board, races: np.ndarray, count: int) -> list[int]:
    """Races spread over those given, and over those with a board, with none and on final odds."""
    kind = (board.preoff * (1 + board.priced(history.fields)))[races]
    kinds = [races[kind == each] for each in np.unique(kind)[::-1]]
    # The commonest leak lags by row, which shows only where a stablemate is listed after the winner.
    followed = (
        history.starters.duplicated(["race", "trainer"], keep="last") & history.starters["trainer"].notna()
    )
    telling = history.fields.sum((followed & (history.starters["position"] == 1)).to_numpy()) > 0
    kinds = [kind[telling[kind]] if telling[kind].sum() >= count else kind for kind in kinds]
    cuts = set()
    for index in range(count):
        kind = kinds[index % len(kinds)]
        cuts.add(int(kind[(index + 1) * len(kind) // (count + 1)]))
    return sorted(cuts)


@contextmanager
def as_the_store(history: History) -> Iterator[History]:
    """The history, standing in for the store too, where a user's code might go and look."""
    home = os.environ.get("GAYAU_HOME", "")
    with tempfile.TemporaryDirectory() as folder, as_the_recordings(history.recorded):
        os.environ["GAYAU_HOME"] = folder
        try:
            Store.home().write(history)
            yield history
        finally:
            os.environ["GAYAU_HOME"] = home


def moved(before: dict[str, np.ndarray], after: dict[str, np.ndarray], race: np.ndarray, cut: int) -> Moved:
    """Compare arrays up to and including the cut. `race` is the race of each of their rows."""
    rows = np.searchsorted(race, cut, side="right")
    found = {}
    for name, either in (before | after).items():
        # A column that one side lacks, such as a dummy for a value yet to be seen, is all zeros there.
        zeros = np.broadcast_to(0, either.shape)
        old, new = (values.get(name, zeros)[:rows] for values in (before, after))
        if old.shape != new.shape:
            found[name] = 0
            continue
        # Nearly every value is exactly the same, which is far quicker to tell.
        unequal = (old != new).nonzero()
        close = np.isclose(old[unequal], new[unequal], _ROUNDING, _ROUNDING, equal_nan=True)
        if not close.all():
            found[name] = int(race[unequal[0][close.argmin()]])
    return found


def finding(history: History, moves: dict[int, Moved]) -> str | None:
    """What moved at the first cut that moved anything, in words."""
    for cut, names in sorted(moves.items()):
        if names:
            listed = ", ".join(list(names)[:_MOST_NAMED])
            more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
            first = min(names.values())
            when = (
                "its own outcome, its later odds and all later races"
                if first == cut
                else f"{history.race_name(cut)} and all later races"
            )
            return f"{listed}{more} moved in {history.race_name(first)} when {when} were scrambled."
    return None


def own_features_finding(history: History, file: str | None, cuts: int = 2) -> str | None:
    """What the user's feature function knows too early, if anything."""
    if not file:
        return None

    def features(history: History) -> dict[str, np.ndarray]:
        return columns_of(own_features(history, (), file))

    # One fit serves every --odds, so a feature may use none of its own race's.
    before, moves, board = features(history), {}, history.board("none")
    for cut in cut_points(history, board, np.flatnonzero(history.sound), cuts):
        # Nonsense would leave it known which horses run again, so the later races go altogether.
        with as_the_store(ending_at(scramble(history, board, cut), cut)) as scrambled:
            moves[cut] = moved(before, features(scrambled), history.fields.race, cut)
    return finding(history, moves)


def refuse_leaky_features(history: History, file: str | None) -> None:
    if leak := own_features_finding(history, file):
        raise GayauError(
            f"{file} looks ahead: {leak}\nMake each feature from earlier races only, odds included."
        )


def columns_of(frame: pd.DataFrame) -> dict[str, np.ndarray]:
    return {f"'{name}'": values.to_numpy() for name, values in frame.items()}
