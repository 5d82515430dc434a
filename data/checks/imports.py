"""Checking an import as a whole, since a file that is wrong throughout is consistent row by row."""

import numpy as np

from gayau.data import soundness
from gayau.data.checks.dividends import check_dividends, multi_race_stake_remarks
from gayau.data.checks.market import (
    refuse_odds_unit,
    refuse_other_circuit,
    refuse_other_market,
    unknown_venue_remarks,
)
from gayau.data.checks.selection_bias import refuse_winners_boards, selection_bias_warning
from gayau.data.history import History
from gayau.support.messages import plural

_WIDESPREAD_SHARE = 0.2
"""A fault in more than this share of the races is taken to be the file's. It is a judgement."""
_ADVICE = {
    soundness.MISPRICED: "Check their unit (--odds-unit, --dividend-stake), and that no two races are fused.",
    soundness.OVERROUND: "A tote's or bookmaker's odds need --rules without a lay pool. Check the unit too.",
    soundness.MISPLACED: "Check the column of placings (--map), and that each meeting has its venue.",
    soundness.REPEATED: "Check the dates and venues, and that each horse has its own name or id (--map).",
}


def check_import(history: History, imported: np.ndarray) -> list[str]:
    """Refuse races that can only be in a wrong unit, and remark on a fault that leaves many of them out.

    `imported` marks the races of the merged history that the new files say anything about.
    """
    state = history.races["state"]
    run = imported & ~state.isin([soundness.UNRUN, soundness.UNPRICED, soundness.COUPLED]).to_numpy()
    refuse_other_circuit(history, imported)
    overround = (state == soundness.OVERROUND).to_numpy()
    # An import of rules alone is about all the stored races.
    judged = run if imported.any() else history.sound | overround
    refuse_other_market(history, judged, overround, _ADVICE[soundness.OVERROUND])
    refuse_odds_unit(history, run & (history.fields.sizes > 1))
    check_dividends(history, run & (state != soundness.INCOMPLETE).to_numpy())
    refuse_winners_boards(history, imported)
    remarks = _widespread_faults(history, run)
    if not remarks and (bias := selection_bias_warning(history, np.flatnonzero(imported & history.sound))):
        remarks = [bias]
    return unknown_venue_remarks(history, imported) + remarks + list(multi_race_stake_remarks(history, run))


def _widespread_faults(history: History, run: np.ndarray) -> list[str]:
    remarks = []
    for state, why in soundness.WHY.items():
        faulty = run & (history.races["state"] == state).to_numpy()
        if not faulty.sum() > _WIDESPREAD_SHARE * run.sum():
            continue
        share = f"{faulty.sum():,} of {plural(run.sum(), 'race')}"
        if state != soundness.INCOMPLETE:
            remarks.append(f"{share} are not bet on, {why}. {_ADVICE[state]}")
            continue
        usual = history.rules.usual_book(history.fields.sizes, history.days)
        remarks.append(
            f"The fields are not whole in {share}, which are not bet on: 1/odds sums to about "
            f"{np.median(history.books[faulty]):.2f}, where {np.median(usual[faulty]):.2f} is usual. Import "
            "every starter or, if the market's margin is smaller, give its rules with --rules."
        )
    return remarks
