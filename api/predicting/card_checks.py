"""What a bettor must hear about a card and its odds before any advice."""

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.seasons import season_of
from gayau.data.tables import Tables
from gayau.support.errors import GayauError

_LEAST_KNOWN = 0.6
"""About nine runners in ten have run before, on an ordinary card."""
_LONGEST_GAP, _SUMMER_BREAK = 14, 75
_RECENT_RACES = 200
_ODD_SUM, _IMPOSSIBLE_SUM = 0.05, 0.1
"""How far from usual the sum of a race's 1/odds is worth a remark, and how far below it stops the bets."""


def refuse_real_card_on_simulation(stored: History, card: Tables) -> None:
    if stored.simulated and card.runners["horse_id"].isin(stored.starters["horse_id"]).mean() < 0.5:
        raise GayauError(
            "Only simulated races are stored, and they say nothing about this card's horses.\n"
            "Import real results first, with 'gayau data import' or 'gayau data fetch'."
        )


def history_warnings(stored: History, history: History, races: np.ndarray) -> list[str]:
    """Where the history, as `with_card` gives it, is a poor guide to the card's races."""
    warnings = []
    day, first_runner = history.days[races[0]], history.fields.offsets[races[0]]
    run = history.fields.sum(history.starters["position"].to_numpy() > 0) > 0
    if run.any():
        last = history.days[run][-1]
        gap = (day - last).astype(int)
        if gap > (_LONGEST_GAP if season_of(day) == season_of(last) else _SUMMER_BREAK):
            warnings.append(
                f"The stored results end on {last}, {gap:,} days before this card, so recent form is "
                "missing. 'gayau data fetch' brings them up to date."
            )
    horses = history.starters["horse_id"]
    known = horses[first_runner:].isin(horses[:first_runner])
    if known.mean() < _LEAST_KNOWN:
        warnings.append(
            f"Only {known.sum():,} of the card's {len(known):,} runners have a stored run. "
            "The others are taken for first starters, so trust these figures little."
        )
    settled = stored.races[stored.sound]
    if len(settled.merge(history.races.take(races), on=["date", "race_no", "venue"])):
        warnings.append("This card has been run. Results from its first race on are ignored.")
    return warnings


def usual_overround(history: History) -> float:
    """What a whole field's 1/odds have lately summed to; NaN with no races to go by."""
    sums = history.fields.sum(1 / history.starters["win_odds"].to_numpy())[history.sound]
    return pd.Series(sums[-_RECENT_RACES:]).median()


def judge_odds(numbers: np.ndarray, odds: np.ndarray, usual: float) -> tuple[bool, str]:
    """Whether a race's odds can be bet on, and any remark on them."""
    unpriced = numbers[np.isnan(odds)]
    if len(numbers) < 2:
        return False, "Fewer than two runners, so no bets."
    if len(unpriced) == len(numbers):
        return False, "No odds, so no bets."
    if len(unpriced):
        listed = ", ".join(map(str, unpriced))
        return False, f"No odds for no. {listed}, so no bets. Give them, or SCR for a scratching."
    total = (1 / odds).sum()
    sums = f"1/odds sum to {total:.2f}, where {usual:.2f} is usual"
    if total < usual * (1 - _IMPOSSIBLE_SUM):
        return False, f"{sums}, which makes every runner look a bargain, so no bets. Check them."
    return True, f"{sums}. Check the odds." if abs(total / usual - 1) > _ODD_SUM else ""
