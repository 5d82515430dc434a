"""What a bettor must hear about a card and its odds before any advice."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from gayau.data.coupling import has_coupled_entry
from gayau.data.forecasts import Forecasts
from gayau.data.history import History
from gayau.data.importing.cells.numbers import RACE_NO
from gayau.data.importing.cells.text import BadCell
from gayau.data.locating import race_named
from gayau.data.tables import Tables
from gayau.raceday.appending import has_result
from gayau.research.fits.forecasts import Pipeline
from gayau.support.errors import GayauError

_LEAST_KNOWN = 0.6
"""About nine runners in ten have run before, on an ordinary card."""
_LONGEST_GAP, _SUMMER_BREAK = 14, 75


def refuse_real_card_on_simulation(stored: History, card: Tables) -> None:
    if stored.simulated and card.runners["horse_id"].isin(stored.starters["horse_id"]).mean() < 0.5:
        raise GayauError(
            "Only simulated races are stored, and they say nothing about this card's horses.\n"
            "Import real results first, with 'gayau data import' or 'gayau data fetch'."
        )


def history_warnings(stored: History, history: History, races: np.ndarray) -> list[str]:
    """Where the history, with the card at its end, is a poor guide to the card's races."""
    warnings = []
    day, first_runner = history.days[races[0]], history.fields.offsets[races[0]]
    if history.was_run.any():
        last = history.days[history.was_run][-1]
        gap = (day - last).astype(int)
        if gap > (
            _LONGEST_GAP if history.rules.season_of(day) == history.rules.season_of(last) else _SUMMER_BREAK
        ):
            warnings.append(
                f"The stored results end on {last}, {gap:,} days before this card, so recent form is "
                "missing. Import or fetch the results since then."
            )
    horses = history.starters["horse_id"]
    today = horses[first_runner:]
    known = today.isin(horses[:first_runner][horses[:first_runner].isin(today)])
    if known.mean() < _LEAST_KNOWN:
        warnings.append(
            f"Only {known.sum():,} of the card's {len(known):,} runners have a stored run. "
            "The others are taken for first starters, so trust these figures little."
        )
    if has_result(stored, history.races.take(races)).any():
        warnings.append("This card has been run. Results from its first race on are ignored.")
    return warnings


def race_numbers(asked: Iterable[int | str], offered: pd.Series) -> list[int]:
    """The races that were asked for by number or, where they go by it, by time."""
    numbers, listed = [], sorted(set(offered))
    for race in asked:
        number = None
        with suppress(BadCell):
            number = race_named(RACE_NO(str(race)) or 0, listed)
        if number is None:
            raise GayauError(f"The card has no race {race}. It has {', '.join(map(str, listed))}.")
        numbers.append(number)
    return numbers


def bettable(forecasts: Forecasts, pipeline: Pipeline, race: int) -> tuple[bool, str]:
    """Whether a race can be bet on, and any remark on its odds."""
    history = forecasts.history
    rows = slice(*history.fields.offsets[race : race + 2])
    if rows.stop - rows.start < 2:
        return False, "Fewer than two runners, so no bets."
    if has_coupled_entry(history.starters["number"].to_numpy()[rows]):
        return False, "Coupled entries, such as 1 and 1A, so no bets."
    priced = np.isfinite(forecasts.board.odds[rows]).all()
    # Odds that were given and are faulty mean a slip of the user's, so the card alone is no answer.
    if not priced and pipeline.odds != "none" and (fault := _fault(history, race, rows)):
        return False, fault
    by_cut_off = f" known to precede --at {pipeline.at}" if pipeline.at else ""
    unlined = np.array_equal(forecasts.line[rows], forecasts.probability[rows], equal_nan=True)
    if not priced and unlined and pipeline.odds in ("any", "final"):
        cure = "With --odds preoff, prices are estimated from the card."
        return False, f"No odds{by_cut_off}, so no bets. {cure}"
    if np.isnan(forecasts.probability[rows]).any():
        return False, f"{forecasts.name} does not forecast every runner, so no bets."
    return True, "" if priced else f"No odds{by_cut_off}: decided on the card alone."


def _fault(history: History, race: int, rows: slice) -> str | None:
    """What is wrong with the race's last Win odds, if it was given some and none is sound."""
    given = history.odds[slice(*history.odds["race"].searchsorted([race, race + 1]))]
    given = given[given["pool"] == "win"]
    if given.empty or history.races["sound_preoff"].iloc[race]:
        return None
    last = given["read_at"].max()
    if last >= history.races["off_time"].iloc[race]:
        return "Its odds were read after the off, so no bets."
    odds = given[(given["read_at"] == last) | pd.isna(last)].set_index("combination")["odds"]
    odds = odds[~odds.index.duplicated()].reindex(history.starters["number"][rows].astype("str"))
    if odds.isna().any():
        listed = ", ".join(odds.index[odds.isna()])
        return f"No odds for no. {listed}, so no bets. Give them, or SCR for a scratching."
    total, usual = (1 / odds).sum(), history.rules.usual_book(len(odds), history.days[race])
    bargain = ", which makes every runner look a bargain" * bool(total < usual)
    return f"1/odds sum to {total:.2f}, where {usual:.2f} is usual{bargain}, so no bets. Check them."
