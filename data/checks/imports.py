"""What is wrong with an import as a whole. A file that is faulty throughout agrees with itself everywhere."""

import math

import numpy as np
import pandas as pd

from gayau.data import soundness
from gayau.data.checks import dividends
from gayau.data.checks.market import refuse_other_market
from gayau.data.checks.selection_bias import picked_by_result, too_many_won
from gayau.data.history import History
from gayau.data.importing.cells.units import DIVIDEND_STAKES, ODDS_UNITS, STRETCH, likely_odds_unit, stretches
from gayau.data.rules import CIRCUITS, load_rules
from gayau.data.tables import DIVIDEND_STAKE, POOLS
from gayau.support.errors import GayauError
from gayau.support.words import counted

_LONG_STRETCH = 100
_NEAR_STAKE = 0.08
_MEETING = 9
"""In fewer races, a few long shots can take a pool's median far from what the odds imply."""
_OVERPAID = 1.3
"""Dividends of this many times those implied would more than give back a pool's takeout."""
_MOST_PAID = {"win": {50: 1.12}, "place": {10: 1.25, 50: 1.05}, "": {20: 1.7, 50: 1.35}}
"""The most that the median of so many races may be. In 64,000 real races the greatest were, in the same
order, 1.02, 0.94, 0.88, 1.46 and 1.15."""
_WIDESPREAD = 0.2
_CURES = {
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
    _refuse_other_circuit(history, imported)
    overround = (state == soundness.OVERROUND).to_numpy()
    # An import of rules alone is about all the stored races.
    judged = run if imported.any() else history.sound | overround
    refuse_other_market(history, judged, overround, _CURES[soundness.OVERROUND])
    _refuse_odds_unit(history, run & (history.fields.sizes > 1))
    whole = run & (state != soundness.INCOMPLETE).to_numpy()
    for pool, ratio in dividends.ratios(history, whole):
        _refuse_dividend_stake(history, pool, ratio)
        _refuse_overpaid(history, pool, ratio[history.sound[ratio.index]])
    _refuse_winners_boards(history, imported)
    picked = picked_by_result(history, np.flatnonzero(imported & history.sound))
    return _unknown_venues(history, imported) + (
        _widespread_faults(history, run) or ([picked] if picked else [])
    )


def _unknown_venues(history: History, imported: np.ndarray) -> list[str]:
    """A user's own table gets the store's rules, whose rebates and least dividend may not be its own."""
    venues, rules = history.races["venue"], history.rules
    known = venues.isin(["", *rules.venues, *venues[~imported].unique()])
    if not (rules.venues and imported.any()) or known[imported].any() or rules != load_rules(rules.name):
        return []
    return [
        f"These races will be paid by the rules of {rules.title}, which has no course "
        f"{venues[imported].iloc[0]}. Another circuit's need a store of their own (--store) and --rules."
    ]


def _refuse_other_circuit(history: History, imported: np.ndarray) -> None:
    """A user's own table does not say its circuit, but its venues may."""
    venues, rules = history.races["venue"], history.rules
    strangers = venues[imported & ~venues.isin(venues[~imported]) & ~venues.isin(rules.venues)]
    if imported.all() or len(strangers) <= imported.sum() / 2:
        return
    for other in map(load_rules, CIRCUITS):
        if other.name != rules.name and strangers.isin(other.venues).all():
            raise GayauError(
                f"This store's circuit is {rules.title}, and {strangers.iloc[0]} is in {other.title}.\n"
                f"Use another store, with --store NAME: gayau --store {other.name} data import "
                f"--rules {other.name} ..."
            )


def _refuse_odds_unit(history: History, run: np.ndarray) -> None:
    """Refuse odds that fit the circuit's market only in another unit. `run` marks the races to judge."""
    fields, odds = history.fields, history.starters["win_odds"].to_numpy()
    usual, rows = history.rules.usual_book(fields.sizes, history.days), run[fields.race]
    if likely := likely_odds_unit(odds[rows], fields.race[rows], usual[run]):
        unit, race = likely
        raise GayauError(
            f"These odds look like {ODDS_UNITS[unit].description}: 1/odds sums to {history.books[race]:.2f} "
            f"in {history.race_name(race)}, where {usual[race]:.2f} is usual.\n"
            f"Import them with --odds-unit {unit} or, if they are another market's, with its --rules."
        )


def _refuse_dividend_stake(history: History, pool: str, ratio: pd.Series) -> None:
    """Over 64,000 real races, no median of 20 left 0.28 to 1.46, and none of 100 rose above 1.12."""
    low, high = (1 / 1.5, 1.5) if pool == "win" else (1 / 6, 3) if len(ratio) >= _MEETING else (0, 6)
    median = stretches(ratio).median()
    wrong = ((median < low) | (median > high)) & (pool == "win" or len(ratio) >= 3)
    wrong |= ratio.rolling(_LONG_STRETCH).median() > _OVERPAID
    # Here and there, as when a source gives some dividends on another stake. Real races reach 2 in 100.
    scattered = (ratio > 4).rolling(_LONG_STRETCH, min_periods=1).sum() > 5
    if not (wrong | scattered).any():
        return
    last = (wrong | scattered).idxmax()
    seen = ratio.loc[:last].tail(_LONG_STRETCH)
    odd = seen[seen > 4] if scattered[last] else seen[(seen > _OVERPAID) | (seen < low)].tail(STRETCH)
    stake = DIVIDEND_STAKES[np.abs(np.log(DIVIDEND_STAKES / DIVIDEND_STAKE / odd.median())).argmin()]
    # A Win dividend follows the odds exactly. Where no stake explains it, its race is left out instead.
    unexplained = abs(odd.median() * DIVIDEND_STAKE / stake - 1) > _NEAR_STAKE
    if pool == "win" and (unexplained or history.sound[odd.index].all()):
        return
    raise GayauError(
        f"The {pool} dividends are {odd.median():.2g} times what the odds imply, as in "
        f"{history.race_name(odd.index[0])}.\nIf they are all for a stake of {stake:g}, import them with "
        f"--dividend-stake {stake:g}; gayau takes them to be for {DIVIDEND_STAKE}."
    )


def _refuse_overpaid(history: History, pool: str, ratio: pd.Series) -> None:
    """Dividends that no stake explains, and that would make a profit of any bet."""
    for length, most in _MOST_PAID.get(pool, _MOST_PAID[""]).items():
        if ((median := ratio.rolling(length).median()) > most).any():
            raise GayauError(
                f"The {pool} dividends are {median.max():.2f} times what the odds imply, in the {length} "
                f"races to {history.race_name(median.idxmax())}.\nEach must be what a stake of 10 returned "
                "in that pool, counting the stake once. --dividend-stake converts them from another stake."
            )


def _refuse_winners_boards(history: History, imported: np.ndarray) -> None:
    """Odds that are listed mostly for the combinations that won would give the results away."""
    key = ["race", "pool", "combination"]
    odds = history.odds[imported[history.odds["race"].to_numpy()] & (history.odds["pool"] != "win")]
    for pool, quoted in odds.drop_duplicates(key, keep="last").groupby("pool"):
        paid = history.dividends.loc[history.dividends["pool"] == pool, key].drop_duplicates()
        share = (1 / quoted["odds"]).groupby(quoted["race"]).transform("sum")
        partial = quoted[
            (share < math.comb(POOLS[pool].places, POOLS[pool].picks)) & quoted["race"].isin(paid["race"])
        ]
        won, expected = len(partial.merge(paid, on=key)), (1 / partial["odds"]).sum()
        if too_many_won(won, expected):
            raise GayauError(
                f"These odds give {pool} results away: {won:,} of {len(partial):,} combinations won, where "
                f"their odds imply at most {expected:,.0f}.\n"
                "Import the losers' odds too or, if these are dividends, name their column with --map."
            )


def _widespread_faults(history: History, run: np.ndarray) -> list[str]:
    remarks = []
    for state, why in soundness.WHY.items():
        faulty = run & (history.races["state"] == state).to_numpy()
        if not faulty.sum() > _WIDESPREAD * run.sum():
            continue
        share = f"{faulty.sum():,} of {counted(run.sum(), 'race')}"
        if state != soundness.INCOMPLETE:
            remarks.append(f"{share} are not bet on, {why}. {_CURES[state]}")
            continue
        usual = history.rules.usual_book(history.fields.sizes, history.days)
        remarks.append(
            f"The fields are not whole in {share}, which are not bet on: 1/odds sums to about "
            f"{np.median(history.books[faulty]):.2f}, where {np.median(usual[faulty]):.2f} is usual. Import "
            "every starter or, if the market's margin is smaller, give its rules with --rules."
        )
    return remarks
