"""The report of `data check`: a history's coverage and its faults."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gayau.data import soundness
from gayau.data.history import History
from gayau.data.importing.merging.legs import contradicted_pools
from gayau.data.importing.merging.results import find_copied_races
from gayau.data.runner_numbers import split_combinations
from gayau.data.soundness.races import displays_as
from gayau.data.tables import (
    BY_BRACKET,
    CORNER_LENGTHS,
    CORNER_WIDTHS,
    DERIVED,
    DIVIDEND_STAKE,
    POOLS,
    RACE_KEY,
    SECTIONS,
    pool_codes,
    pool_index,
    single_race,
)

_SECTIONS_TOLERANCE = 0.5
"""The seconds by which sections may miss the finish time. A judgement, which allows for rounding."""
_METRES_A_SECOND = (8, 24)
"""The limits of a possible speed. They are a judgement, well either side of a gallop of about 17."""


@dataclass(frozen=True)
class Finding:
    kind: str
    races: int
    what: str
    """The fault, in words that complete '1 race ...' and 'N races ...'."""
    examples: list[str]


def coverage(history: History) -> pd.DataFrame:
    """Return each season's races, its sound races, and the share filled of each column and pool."""
    races, starters = history.races, history.with_preoff_odds(history.starters)
    season = races["season"].to_numpy()
    races_filled = races.drop(columns=[*RACE_KEY, *DERIVED]).notna()
    # One column stands for all the sections, and one for the corners.
    unlisted = ["race", "number", "horse_id", "status", *SECTIONS[1:], *CORNER_WIDTHS[:-1], *CORNER_LENGTHS]
    starters_filled = starters.drop(columns=unlisted).notna()
    # A source may give the first section alone.
    untimed = starters["finish_time"] - starters[SECTIONS].sum(axis=1)
    starters_filled[SECTIONS[0]] &= ~(untimed.abs() > _SECTIONS_TOLERANCE)
    names = pool_index(history.dividends["pool"].unique())
    pools = np.zeros((len(races), len(names)), dtype=bool)
    pools[history.dividends["race"], pool_codes(history.dividends)] = True
    paying = pd.DataFrame(pools, columns=names + "_dividends")
    usual = names.isin(["win", "place", *history.rules.pools])
    table = pd.concat(
        [
            pd.Series(history.sound).groupby(season).agg(races="size", sound="sum"),
            races["sound_preoff"].groupby(season).mean().rename("boards"),
            races_filled.groupby(season).mean(),
            starters_filled.groupby(season[history.fields.race])
            .mean()
            .rename(columns={SECTIONS[0]: "sections", CORNER_WIDTHS[-1]: "corners"}),
            paying.loc[:, pools.any(axis=0) | usual].groupby(season).mean(),
        ],
        axis=1,
    )
    table = table.loc[:, ~table.columns.duplicated()].fillna(0)
    return table.rename(index=history.rules.season_name).rename_axis("season")


def findings(history: History) -> list[Finding]:
    found = []
    for kind, what, races in _faults(history):
        if (races := np.unique(races)).size:
            found.append(Finding(kind, races.size, what, list(map(history.race_name, races[:3]))))
    return found


def _faults(history: History) -> Iterator[tuple[str, str, np.ndarray]]:
    """Yield each fault's kind, description and races."""
    races, starters, fields = history.races, history.starters, history.fields
    state, race = races["state"].to_numpy(), fields.race
    for kind, what in soundness.WHY.items():
        consequence = "" if kind == soundness.UNRUN else ", so used only for form"
        yield kind, what + consequence, np.flatnonzero(state == kind)
    priced = np.zeros(len(races), dtype=bool)
    priced[history.odds["race"][history.odds["pool"] == "win"]] = True
    partial = priced & ~races["sound_preoff"].to_numpy() & history.sound
    what = "whose boards are partial, stale, late or copies of the final odds, and are not used"
    yield "unsound_preoff", what, np.flatnonzero(partial)

    duplicates = find_copied_races(history)
    yield "duplicate_race", "with an earlier race's odds and placings", duplicates[history.sound[duplicates]]
    drawn = starters[["race", "draw"]].dropna()
    yield "impossible_draw", "with two starters in one stall", drawn["race"][drawn.duplicated()].to_numpy()
    speed = races["distance"].to_numpy()[race] / starters["finish_time"].to_numpy()
    slowest, fastest = _METRES_A_SECOND
    impossible = (speed < slowest) | (speed > fastest)
    yield "impossible_time", "with a time that does not fit the distance", race[impossible]

    paid = history.win_dividends / DIVIDEND_STAKE
    sole_winner = (paid > 0) & (fields.sum(paid > 0) == 1)[race] & history.sound[race]
    differs = sole_winner & ~displays_as(starters["win_odds"].to_numpy(), paid)
    yield "dividend_odds", "whose Win dividend differs from the odds", race[differs]
    what = "whose dividends, which settle bets, differ from the placings"
    yield "dividend_placings", what, _dividends_unlike_placings(history)
    what = "whose dividends over several races, which must be under the last leg, differ from the placings"
    yield "dividend_legs", what, contradicted_pools(history)


def _dividends_unlike_placings(history: History) -> np.ndarray:
    dividends = single_race(history.dividends[~history.dividends["pool"].isin(BY_BRACKET)])
    row, number = split_combinations(dividends["combination"])
    race = dividends["race"].to_numpy()[row]
    starter = history.locate(race, number)
    position = np.append(history.starters["position"].to_numpy(), np.nan)[starter]
    pool = pool_codes(dividends)[row]
    places = np.array([shape.places for shape in POOLS.values()])[pool]
    ordered = np.array([shape.ordered for shape in POOLS.values()])[pool]
    reversed_ = (np.diff(row, prepend=-1) == 0) & (np.diff(position, prepend=0) < 0) & ordered
    run = history.was_run[race]
    placed = np.append(history.starters["placed"].to_numpy(), np.nan)[starter] == 1
    return race[run & ~placed & (~(position <= places) | reversed_)]
