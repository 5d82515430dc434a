"""Scrambling the future of a history, to test whether anything earlier depends on it."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from gayau.data.history import Board, History
from gayau.data.tables import AFTER_THE_OFF, CORNER_LENGTHS, CORNER_WIDTHS, FINISHED, POOLS, SECTIONS

_MEASURES = ["lengths_behind", "finish_time", *SECTIONS, "last_600", "win_volume", "place_volume"]
_MEASURES += CORNER_WIDTHS + CORNER_LENGTHS
_IDENTITIES = ["race", "number", "horse_id", "horse"]


def scramble(history: History, board: Board, cut: int, seed: int = 0, last_card: int = 0) -> History:
    """Return the history with random values for all that was unknown at the off of race `cut`.

    That is every result and dividend that was not yet official; the race's final odds if it was decided
    without them; its boards after the cut-off; and everything about later races' runners except which horses
    they were. Races and boards keep their soundness, so that the same ones are bet on. The cards of later
    races up to `last_card` are kept too, as a bet over several races sees them.
    """
    random = np.random.default_rng([seed, cut])
    fields, starters = history.fields, history.starters.copy()
    race, rows = fields.race, np.arange(len(fields.race))
    pending = history.known_from > cut
    unrun, unknown = pending[race], race > cut

    # Each field is rotated, so that every runner takes another's result.
    shift = random.integers(1, np.maximum(fields.sizes, 2))[race]
    other = fields.offsets[race] + (rows - fields.offsets[race] + shift) % fields.sizes[race]
    for column in starters.columns.difference([*_IDENTITIES, "win_odds"]):
        moved = unrun if column in AFTER_THE_OFF else race > max(cut, last_card)
        starters[column] = starters[column].array.take(np.where(moved, other, rows))
    for column in _MEASURES:
        starters[column] *= np.where(unrun, random.uniform(0.8, 1.2, len(rows)), 1)
    _swap_last_and_non_finishers(starters, history, unrun)

    odds = starters["win_odds"].to_numpy()
    # The overround is kept, so that the field still passes as complete.
    chance = fields.normalise(random.uniform(0.5, 1, len(rows)) / odds[other]) * fields.sum(1 / odds)[race]
    closing = unknown | ((race == cut) & board.preoff[cut])
    starters["win_odds"] = np.where(closing, 1 / chance, odds)

    distortion = partial(_scramble_boards, board, cut, seed)
    boards = {name: distortion(getattr(history, name)) for name in ("odds", "win_boards", "pool_boards")}
    recorded = history.recorded.distorted(distortion) if history.recorded else None
    dividends = _scramble_dividends(history, pending, np.argsort(other), random)
    return replace(history, starters=starters, dividends=dividends, recorded=recorded, **boards)


def _scramble_boards(board: Board, cut: int, seed: int, readings: pd.DataFrame) -> pd.DataFrame:
    """Change the odds of the readings that the bets on race `cut` must not depend on."""
    race, odds = readings["race"].to_numpy(), readings["odds"]
    seen = board.readings.seen(readings) if board.readings else np.full(len(race), not board.preoff[cut])
    drift = np.random.default_rng([seed, cut]).uniform(0.2, 5, len(readings))
    return readings.assign(odds=odds.mask((race > cut) | ((race == cut) & ~seen), 1 + odds * drift))


def ending_at(history: History, last: int) -> History:
    """Return the history without the races after `last`."""
    return history.subset(np.arange(len(history.races)) <= last)


def _swap_last_and_non_finishers(starters: pd.DataFrame, history: History, unrun: np.ndarray) -> None:
    """Make non-finishers finish last and the last fall, so that the missing results move too."""
    fields, position = history.fields, starters["position"].to_numpy()
    fell = np.isnan(position)
    last = (position == fields.max(position)[fields.race]) & (position > 4)
    starters.loc[unrun & last, AFTER_THE_OFF] = np.nan
    starters.loc[unrun & last, "status"] = "FE"
    now_finished = unrun & fell & history.sound[fields.race]
    starters.loc[now_finished, "position"] = fields.sizes[fields.race][now_finished]
    starters.loc[now_finished, "status"] = FINISHED


def _scramble_dividends(
    history: History, pending: np.ndarray, new_row: np.ndarray, random: np.random.Generator
) -> pd.DataFrame:
    """Return the dividends with those of pending races changed, and moved to the new placed runners."""
    numbers = history.starters["number"].to_numpy().astype(str)
    runners = zip(history.fields.race.tolist(), numbers.tolist(), strict=True)
    new_numbers = dict(zip(runners, numbers[new_row].tolist(), strict=True))

    def renumbered(race: int, pool: str, combination: str) -> str:
        if pool not in POOLS:
            # Only the last leg is sure to be pending.
            *earlier, last = combination.split("/")
            return "/".join(
                [*earlier, re.sub(r"\d+", lambda pick: new_numbers.get((race, pick[0]), pick[0]), last)]
            )
        if POOLS[pool].by_bracket:
            return combination
        picks = [new_numbers.get((race, pick), pick) for pick in combination.split("-")]
        return "-".join(picks if POOLS[pool].ordered else sorted(picks, key=lambda pick: (len(pick), pick)))

    earlier, later = (history.dividends[pending[history.dividends["race"]] == side] for side in (False, True))
    combinations = list(map(renumbered, *(later[name].tolist() for name in ("race", "pool", "combination"))))
    amounts = later["dividend"] + random.integers(1, 500, len(later))
    return pd.concat([earlier, later.assign(combination=combinations, dividend=amounts)]).sort_index()
