"""Whether races' odds come from the kind of market that a set of rules describes."""

from dataclasses import replace

import numpy as np

from gayau.data import soundness
from gayau.data.history import History
from gayau.data.rules import Rules
from gayau.support.errors import GayauError


def under_rules(history: History, rules: Rules) -> History:
    """The stored races as a run with its own rules sees them. Rules of another kind of market are refused."""
    judged = history.judged_by(rules)
    if judged.sound.sum() > history.sound.sum():
        return judged
    overround = (judged.races["state"] == soundness.OVERROUND).to_numpy()
    same_circuit = rules.name == history.rules.name
    misfit = overround if same_circuit else ~judged.sound
    refuse_other_market(judged, history.sound, misfit, "Leave out --rules, or give those of these races.")
    # Rules that only ask what another takeout would do must not make the stored races look faulty.
    state = history.races["state"].mask(overround, soundness.OVERROUND)
    races = history.races.assign(season=judged.races["season"], state=state)
    return replace(history, races=races, rules=rules)


def refuse_other_market(history: History, races: np.ndarray, misfit: np.ndarray, cure: str) -> None:
    """Refuse the history's rules if the odds of most of the `races` do not fit them. Both are masks."""
    wrong, rules = races & misfit, history.rules
    if 2 * wrong.sum() <= races.sum():
        return
    usual = np.median(rules.usual_book(history.fields.sizes, history.days)[wrong])
    expected = "a lay pool needs about 1" if "lay" in rules.pools else f"they expect about {usual:.2f}"
    raise GayauError(
        f"These odds do not fit the rules of {rules.title}: 1/odds sums to about "
        f"{np.nanmedian(history.books[wrong]):.2f}, where {expected}.\n{cure}"
    )
