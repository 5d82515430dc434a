"""The test for look-ahead: scramble the future, and see whether anything before it changes."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from gayau.data.checks.scramble import ending_at, scramble
from gayau.data.history import Board, History
from gayau.data.store import Store
from gayau.model.features.own import own_features
from gayau.research.stored_races import scrambled_recordings
from gayau.support.errors import GayauError

Changes = dict[str, int]
"""The name of each thing that changed, with the first race in which it did."""

_MOST_NAMED = 4
_MOST_EXTRA_CUTS = 4
"""A judgement: each costs a run of the user's function."""
_TOLERANCE = 1e-6
"""Well above the rounding by which a user's pandas arithmetic varies with rows that do not enter a result."""


def cut_points(history: History, board: Board, races: np.ndarray, count: int) -> list[int]:
    """Return races to cut at, spread over those given and over each kind of odds that they had."""
    kind = np.select([~board.preoff, ~board.priced(history.fields)], [0, 1], 2)[races]
    kinds = [races[kind == each] for each in np.unique(kind)[::-1]]
    # The commonest leak lags by row, which shows only where a stablemate is listed after the winner.
    starters = history.starters
    has_later_stablemate = starters.duplicated(["race", "trainer"], keep="last") & starters["trainer"].notna()
    revealing = history.fields.sum((has_later_stablemate & (starters["position"] == 1)).to_numpy()) > 0
    kinds = [kind[revealing[kind]] if revealing[kind].sum() >= count else kind for kind in kinds]
    cuts = set()
    for index in range(count):
        kind = kinds[index % len(kinds)]
        cuts.add(int(kind[(index + 1) * len(kind) // (count + 1)]))
    return sorted(cuts)


@contextmanager
def temporary_store(history: History) -> Iterator[History]:
    """Replace the store with one that holds this history, in case a user's code reads it."""
    home = os.environ.get("GAYAU_HOME", "")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GAYAU_HOME"] = folder
        token = scrambled_recordings.set(history.recorded)
        try:
            Store.home().write(history)
            yield history
        finally:
            scrambled_recordings.reset(token)
            os.environ["GAYAU_HOME"] = home


def changed_columns(
    before: dict[str, np.ndarray], after: dict[str, np.ndarray], race: np.ndarray, cut: int
) -> Changes:
    """Compare arrays up to and including the cut. `race` is the race of each of their rows."""
    rows = np.searchsorted(race, cut, side="right")
    changes = {}
    for name, either in (before | after).items():
        # A column that one side lacks, such as a dummy for a value yet to be seen, is all zeros there.
        zeros = np.broadcast_to(0, either.shape)
        old, new = (values.get(name, zeros)[:rows] for values in (before, after))
        if old.shape != new.shape:
            changes[name] = 0
            continue
        # Nearly every value is exactly the same, which is far quicker to tell.
        unequal = (old != new).nonzero()
        close = np.isclose(old[unequal], new[unequal], _TOLERANCE, _TOLERANCE, equal_nan=True)
        if not close.all():
            changes[name] = int(race[unequal[0][close.argmin()]])
    return changes


def describe_changes(history: History, changes: dict[int, Changes]) -> str | None:
    """Describe what changed at the first cut that changed anything."""
    for cut, names in sorted(changes.items()):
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


def last_of_day(history: History, race: int) -> int:
    return int(history.days.searchsorted(history.days[race], "right")) - 1


def find_feature_leak(
    history: History, file: str | None, cuts: int = 2, whole_day: bool = False
) -> str | None:
    """Describe any look-ahead in the user's feature function.

    With `whole_day`, the features of all a day's races must be known before its first.
    """
    if not file:
        return None

    def features(history: History) -> dict[str, np.ndarray]:
        return {f"'{name}'": each.to_numpy() for name, each in own_features(history, (), file).items()}

    # One fit serves every --odds, so a feature may use none of its own race's.
    before, changes, board = features(history), {}, history.board("none")
    for cut in _feature_cuts(history, board, before, cuts):
        last = last_of_day(history, cut) if whole_day else cut
        first = int(history.days.searchsorted(history.days[cut])) if whole_day else cut
        # Scrambling would still show which horses run again, so the later races are removed.
        with temporary_store(ending_at(scramble(history, board, first, last_card=last), last)) as scrambled:
            changes[first] = changed_columns(before, features(scrambled), history.fields.race, last)
    leak = describe_changes(history, changes)
    if leak and (
        unstable := changed_columns(before, features(history), history.fields.race, len(history.races))
    ):
        raise GayauError(
            f"{file}: {next(iter(unstable))} differs from one run to the next, so it cannot be tested for "
            "look-ahead.\nGive any random numbers a seed.",
            "user_code",
        )
    return leak


def _feature_cuts(history: History, board: Board, features: dict[str, np.ndarray], count: int) -> list[int]:
    """Return cuts that include a recent race and, as far as a few can, one in which each feature varies.

    A cut shows only the leaks in its own race, and a column may start late or be nearly always zero.
    """
    fields, races = history.fields, np.flatnonzero(history.sound)
    if not (races.size and features):
        return []
    recent = races[-max(len(races) // 20, 1) :]
    cuts = {*cut_points(history, board, races, count - 1), *cut_points(history, board, recent, 1)}
    filled = (np.nan_to_num(values, nan=np.inf) for values in features.values())
    varies = np.array([fields.max(values) > fields.min(values) for values in filled]) & history.sound
    for _ in range(_MOST_EXTRA_CUTS):
        untested = varies[~varies[:, list(cuts)].any(1)].sum(0)
        if untested.any():
            cuts.add(int(np.flatnonzero(untested == untested.max())[-1]))
    return sorted(cuts)


def refuse_same_day_features(history: History, file: str) -> None:
    if leak := find_feature_leak(history, file, whole_day=True):
        raise GayauError(
            f"{file} uses the day's earlier races, which a bet over several races cannot wait for: {leak}\n"
            "Make each feature from earlier days only.",
            "user_code",
        )


def refuse_leaky_features(history: History, file: str | None) -> None:
    if leak := find_feature_leak(history, file):
        raise GayauError(
            f"{file} looks ahead: {leak}\nMake each feature from earlier races only, odds included.",
            "user_code",
        )
