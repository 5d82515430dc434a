"""Merging new parts into the stored history."""

import dataclasses
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.horses import NOT_LATIN
from gayau.data.importing.merging.dividends import choose_dividends
from gayau.data.importing.merging.false_results import drop_false_results
from gayau.data.importing.merging.flattening import Disagreement, flatten
from gayau.data.importing.merging.identities import ROLES, link_identities
from gayau.data.importing.merging.legs import infer_legs
from gayau.data.importing.merging.ranks import RANK_STEP, RANKS, ranks_note, row_key
from gayau.data.importing.merging.replacing import drop_stale_terms, protect_final_odds, replace_stored
from gayau.data.importing.merging.runners import add_horse_records, assign_numbers, flatten_runners
from gayau.data.importing.merging.stack import STORED, Stack, build_stack, count_new_rows
from gayau.data.importing.readers.formats import CARDS, OWN
from gayau.data.importing.readers.parts import Part
from gayau.data.order import running_order
from gayau.data.rules import Rules
from gayau.data.tables import SIMULATED_ID, WHOLE, Tables, pool_codes
from gayau.support.errors import GayauError

_SOURCE_COLUMNS = ["layer", "priority", RANKS]
_MIN_SHARED_RUNNERS, _MIN_AGREEMENT = 50, 0.9
"""Two simulations differ if so many shared runners agree less than this. Both are judgements: two seeds agree
on a placing only by chance, and a corrected file on nearly all."""


@dataclass(frozen=True, eq=False)
class Merged:
    """A history with what the next merge needs to know of its sources, and a report on the last merge."""

    history: History
    notes: dict[str, pd.DataFrame]
    """Three kinds of frame: `origins` (each race's rank), `ranks_of_TABLE` (the exceptions) and `aliases`."""
    imported: np.ndarray
    """Whether the new rows say anything about each race."""
    remarks: list[str] = field(default_factory=list)
    disagreements: list[Disagreement] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    """How many of the new rows were dropped, for each reason."""

    @classmethod
    def of(
        cls, history: History | None, notes: dict[str, pd.DataFrame], rules: Rules | None = None
    ) -> "Merged":
        """Wrap what a store holds, if anything, for merging under its own rules or these."""
        history = history or History.of(Tables.of())
        history = dataclasses.replace(history, rules=rules or history.rules)
        origins = notes["origins"][["rank"]] if "origins" in notes else _origins(history, OWN.rank)
        aliases = notes.get("aliases", pd.DataFrame(columns=["role", "alias", "name"], dtype="str"))
        notes = notes | {"origins": origins, "aliases": aliases}
        return cls(history, notes, imported=np.zeros(len(history.races), dtype=bool))


def merge(stored: Merged, parts: list[Part], replace: bool = False) -> Merged:
    """Add the parts. With `replace`, their rows for a race take the place of the stored ones."""
    horse_records = [part for part in parts if part.format.by_horse]
    stack = _stack_true_results(stored, [part for part in parts if not part.format.by_horse], replace)
    ranks = pd.concat([frame["priority"].groupby(frame["race"]).max() for frame in stack.frames.values()])
    ranks = ranks.groupby(level=0).max() // RANK_STEP
    imported = stack.has_new_rows(*stack.frames)

    # The stacked runners are most of the memory that an import takes, so only one copy of them is held.
    runners = stack.frames.pop("runners")
    runners["number"], stack.made_up = assign_numbers(runners, stack.made_up)
    if not replace:
        protect_final_odds(stack, runners)
    runners, aliases = link_identities(stack, runners, stored.notes["aliases"])
    runners, disagreements = flatten_runners(stack, runners)
    races, race_disagreements = flatten(stack, stack.frames["races"], ["race"])
    if horse_records:
        races, runners = add_horse_records(stack, races, runners, horse_records, aliases)
    _refuse_prices_without_numbers(stack)
    choose_dividends(stack, races, runners, stored.history.rules)
    _remark_on_untranslated(stack, runners)

    flat = {"races": races, "runners": runners.astype({"number": WHOLE})}
    for table in ("dividends", "odds", "pool_sizes"):
        prices, price_disagreements = flatten(stack, stack.frames[table], row_key(table))
        flat[table] = _sort_prices(prices)
        disagreements += price_disagreements
    history, order = _build_history(stack, flat, stored.history.rules)
    history, remarks = infer_legs(history, imported[order])

    ranks = ranks.loc[order]
    notes = stored.notes | {"origins": _origins(history, ranks.to_numpy()), "aliases": aliases}
    for table, frame in flat.items():
        notes |= ranks_note(table, frame, stack.keys, ranks[history.was_run])
    disagreements += race_disagreements
    return Merged(history, notes, imported[order], stack.remarks + remarks, disagreements, +stack.left_out)


def identify_card(stored: Merged, card: Part) -> dict[str, pd.Series]:
    """Return the card's `horse_id`, `jockey` and `trainer` as they are stored.

    An import may rename what is stored, but a card must not.
    """
    stack = build_stack(stored.history, stored.notes["origins"]["rank"].to_numpy(), [card])
    rows = stack.frames["runners"]
    old = (rows["layer"] == STORED).to_numpy()
    real_numbers = rows["number"].mask(old & stack.made_up[rows["race"]])
    linked, _ = link_identities(stack, rows.assign(number=real_numbers), stored.notes["aliases"])
    known = {}
    for column in ("horse_id", *ROLES):
        stored_labels = rows[column][old].groupby(linked[column][old]).last()
        labels = linked[column][~old]
        known[column] = labels.map(stored_labels).astype("str").fillna(labels).set_axis(card.frame.index)
    return known


def discard_simulation(stored: Merged, parts: list[Part]) -> tuple[Merged, list[str]]:
    """Return what the parts are to be merged with, and a remark if that is not what is stored.

    Simulated races are never mixed with real ones, nor with another simulation's.
    """
    frames = [part.frame for part in parts if part.table == "runners" and len(part.frame)]
    history = stored.history
    simulated = {flag for frame in frames for flag in _simulated_flags(frame, history.simulated)}
    if True in simulated and (False in simulated or (len(history.starters) and not history.simulated)):
        raise GayauError(
            "Simulated races cannot be mixed with real ones.\n"
            "Import them by themselves, into another store: gayau --store NAME data import .",
            "inconsistent_data",
        )
    if history.simulated and False in simulated:
        remark = "The real races replace the simulated ones that were stored."
    elif history.simulated and any(_is_another_simulation(history, frame) for frame in frames):
        remark = "This simulation replaces the one that was stored."
    else:
        return stored, []
    return Merged.of(None, {}, history.rules), [remark]


def _simulated_flags(runners: pd.DataFrame, default: bool) -> set[bool]:
    """Return whether any runners are simulated and any real. Rows that name no horse have the default."""
    if "horse_id" in runners and runners["horse_id"].notna().any():
        return set(runners["horse_id"].dropna().str.startswith(SIMULATED_ID).unique().tolist())
    return {False} if "horse" in runners else {default}


def _is_another_simulation(history: History, runners: pd.DataFrame) -> bool:
    compared = [name for name in ("horse_id", "position") if name in runners]
    if not compared or "number" not in runners:
        return False
    key = ["date", "race_no", "number"]
    old = history.with_race_keys(history.starters[["race", "number", *compared]]).dropna()
    both = old.merge(runners[key + compared].dropna(), on=key)
    agreement = [(both[f"{name}_x"] == both[f"{name}_y"]).mean() for name in compared]
    return len(both) >= _MIN_SHARED_RUNNERS and min(agreement) < _MIN_AGREEMENT


def _stack_true_results(stored: Merged, parts: list[Part], replace: bool) -> Stack:
    """Stack all sources, without false results and without the stored rows that are to be replaced."""
    stack = build_stack(stored.history, stored.notes["origins"]["rank"].to_numpy(), parts)
    stack.add_cell_ranks(stored.notes)
    # Rows of races are not counted, since they may only have been derived from their runners' rows.
    counted = stack.frames.keys() - {"races"}
    given = sum(count_new_rows(stack.frames[table]) for table in counted)
    drop_false_results(stack, replace)
    remaining = sum(count_new_rows(stack.frames[table]) for table in counted)
    stack.left_out["of races given twice, or never run"] = given - remaining
    drop_stale_terms(stack)
    # A stored race without a venue must not keep one that came from rows that have now been dropped.
    no_venue = stack.stored[stored.history.races["venue"] == ""]
    stack.keys.loc[no_venue[~stack.has_new_rows("races", "runners")[no_venue]], "venue"] = ""
    if replace:
        replace_stored(stack)
    return stack


def _refuse_prices_without_numbers(stack: Stack) -> None:
    for table in ("dividends", "odds"):
        race = stack.frames[table]["race"].to_numpy()
        if (unnumbered := race[stack.made_up[race]]).size:
            raise GayauError(
                f"The {table} of {stack.race_name(unnumbered[0])} name horses by number, "
                "but its runners have none.\nAdd a column of horse numbers to the runners.",
                "missing_column",
            )


def _remark_on_untranslated(stack: Stack, runners: pd.DataFrame) -> None:
    names = pd.concat([runners[role][runners["layer"] != STORED].drop_duplicates() for role in ROLES])
    foreign = names[names.str.contains(NOT_LATIN)]
    if len(foreign) and any(map(str.isascii, runners["horse"].dropna().unique())):
        stack.remarks.append(
            f"Jockeys and trainers known only in another script: {len(foreign):,}, "
            f"such as {foreign.iloc[0]}. One of their races imported in English would join the two names."
        )


def _sort_prices(prices: pd.DataFrame) -> pd.DataFrame:
    """Sort by race, time, pool and combination, so that the order of imports leaves no trace."""
    moment = prices["read_at"].to_numpy().view(np.int64) if "read_at" in prices else prices["race"]
    combination = prices["combination"].factorize(sort=True)[0] if "combination" in prices else prices["race"]
    return prices.take(np.lexsort((combination, pool_codes(prices), moment, prices["race"])))


def _build_history(stack: Stack, flat: dict[str, pd.DataFrame], rules: Rules) -> tuple[History, np.ndarray]:
    """Return the flattened tables as a history, and the stack's race for each of its races."""
    frames = {table: frame.drop(columns=_SOURCE_COLUMNS) for table, frame in flat.items()}
    present = np.union1d(frames["races"]["race"], frames["runners"]["race"])
    races = stack.keys.assign(made_up=stack.made_up).take(present).join(frames.pop("races").set_index("race"))
    races = races.take(running_order(races))
    frames = {
        table: rows.assign(race=races.index.get_indexer(rows["race"])) for table, rows in frames.items()
    }
    return History.of_rows(races.reset_index(drop=True), frames, rules), races.index.to_numpy()


def _origins(history: History, ranks: np.ndarray | int) -> pd.DataFrame:
    """Return each race's rank. One without a result has a card's rank, so that any result outranks it."""
    return pd.DataFrame({"rank": np.where(history.was_run, ranks, CARDS.rank).astype(np.int64)})
