"""Checking that races' odds and venues fit the market that a set of rules describes."""

from dataclasses import replace

import numpy as np

from gayau.data import soundness
from gayau.data.history import History
from gayau.data.importing.cells.units import ODDS_UNITS, likely_odds_unit
from gayau.data.rules import CIRCUITS, Rules, load_rules
from gayau.support.errors import GayauError


def under_rules(history: History, rules: Rules) -> History:
    """Return the stored races under a run's own rules. Rules of another kind of market are refused."""
    judged = history.with_rules(rules)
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


def refuse_other_market(history: History, races: np.ndarray, misfit: np.ndarray, advice: str) -> None:
    """Refuse the history's rules if the odds of most of the `races` do not fit them. Both are masks."""
    wrong, rules = races & misfit, history.rules
    if 2 * wrong.sum() <= races.sum():
        return
    usual = np.median(rules.usual_book(history.fields.sizes, history.days)[wrong])
    expected = "a lay pool needs about 1" if rules.allows_laying else f"they expect about {usual:.2f}"
    raise GayauError(
        f"These odds do not fit the rules of {rules.title}: 1/odds sums to about "
        f"{np.nanmedian(history.books[wrong]):.2f}, where {expected}.\n{advice}",
        "inconsistent_data",
    )


def refuse_odds_unit(history: History, run: np.ndarray) -> None:
    """Refuse odds that fit the circuit's market only in another unit. `run` marks the races to judge."""
    fields, odds = history.fields, history.starters["win_odds"].to_numpy()
    usual, rows = history.rules.usual_book(fields.sizes, history.days), run[fields.race]
    if likely := likely_odds_unit(odds[rows], fields.race[rows], usual[run]):
        unit, race = likely
        raise GayauError(
            f"These odds look like {ODDS_UNITS[unit].description}: 1/odds sums to {history.books[race]:.2f} "
            f"in {history.race_name(race)}, where {usual[race]:.2f} is usual.\n"
            f"Import them with --odds-unit {unit} or, if they are another market's, with its --rules.",
            "inconsistent_data",
        )


def refuse_other_circuit(history: History, imported: np.ndarray) -> None:
    """Refuse a user's table whose venues are another circuit's."""
    venues, rules = history.races["venue"], history.rules
    new_venues = venues[imported & ~venues.isin(venues[~imported]) & ~venues.isin(rules.venues)]
    if imported.all() or len(new_venues) <= imported.sum() / 2:
        return
    for other in map(load_rules, CIRCUITS):
        if other.name != rules.name and new_venues.isin(other.venues).all():
            raise GayauError(
                f"This store's circuit is {rules.title}, and {new_venues.iloc[0]} is in {other.title}.\n"
                f"Use another store, with --store NAME: gayau --store {other.name} data import "
                f"--rules {other.name} ...",
                "inconsistent_data",
            )


def unknown_venue_remarks(history: History, imported: np.ndarray) -> list[str]:
    """Remark on races at unknown venues, which will be paid by the store's rules and may have others."""
    venues, rules = history.races["venue"], history.rules
    known = venues.isin(["", *rules.venues, *venues[~imported].unique()])
    if not (rules.venues and imported.any()) or known[imported].any() or rules != load_rules(rules.name):
        return []
    return [
        f"These races will be paid by the rules of {rules.title}, which has no course "
        f"{venues[imported].iloc[0]}. Another circuit's need a store of their own (--store) and --rules."
    ]
