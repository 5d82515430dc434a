"""The stored history and new parts, made into one history."""

import dataclasses
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gayau.data.history import History
from gayau.data.importing.merging.by_horse import look_up
from gayau.data.importing.merging.dividends import whole_pools
from gayau.data.importing.merging.false_results import drop_false_results
from gayau.data.importing.merging.horses import link_horses
from gayau.data.importing.merging.names import NOT_LATIN, all_different
from gayau.data.importing.merging.numbering import give_numbers
from gayau.data.importing.merging.overlay import Disagreement, best_first, flatten
from gayau.data.importing.merging.people import link_people
from gayau.data.importing.merging.ranks import RANKS, noted, recall
from gayau.data.importing.merging.replacing import drop_stale_terms, keep_final_odds, replace_stored
from gayau.data.importing.merging.stack import RANK, STORED, Stack, stack
from gayau.data.importing.readers.formats import CARDS, OWN
from gayau.data.importing.readers.parts import Part
from gayau.data.order import running_order
from gayau.data.rules import Rules
from gayau.data.tables import WHOLE, Tables, pool_codes
from gayau.support.errors import GayauError

_PEOPLE = ("jockey", "trainer")
_SOURCE = ["layer", "priority", RANKS]
_PRICE_KEYS = {
    "dividends": ["race", "pool", "combination"],
    "odds": ["race", "read_at", "pool", "combination"],
    "pool_sizes": ["race", "read_at", "pool"],
}


@dataclass(frozen=True, eq=False)
class Merged:
    history: History
    notes: dict[str, pd.DataFrame]
    """For the next merge: `origins`, each race's rank and whether its numbers are made up, the ranks of
    cells that differ from their race's, and `aliases`."""
    remarks: list[str] = field(default_factory=list)
    disagreements: list[Disagreement] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    """How many of the new rows were dropped, for each reason."""
    imported: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=bool))
    """Whether the new rows say anything about each race."""

    @classmethod
    def of(
        cls, history: History | None, notes: dict[str, pd.DataFrame], rules: Rules | None = None
    ) -> "Merged":
        """What a store holds, with blank notes if it has none, to be merged under its own rules or these."""
        history = history or History.of(Tables.of())
        history = dataclasses.replace(history, rules=rules or history.rules)
        blank = {
            "origins": _origins(history, np.full(len(history.races), OWN.rank), False),
            "aliases": pd.DataFrame(columns=["role", "alias", "name"], dtype="str"),
        }
        return cls(history, blank | notes, imported=np.zeros(len(history.races), dtype=bool))


def merge(stored: Merged, parts: list[Part], replace: bool = False) -> Merged:
    """Add the parts. With `replace`, their rows for a race take the place of the stored ones."""
    origins = stored.notes["origins"]
    by_horse = [part for part in parts if part.format.by_horse]
    parts = [part for part in parts if not part.format.by_horse]
    layers = stack(stored.history, origins["rank"].to_numpy(), parts)
    recall(layers, stored.notes, parts)
    given = _runners_and_prices(layers)
    remarks = drop_false_results(layers, replace)
    drop_stale_terms(layers)
    layers.restore_unknown_venues(stored.history)
    left_out = Counter({"of races given twice, or never run": given - _runners_and_prices(layers)})
    made_up = np.isin(np.arange(len(layers.keys)), layers.stored[origins["made_up"]])
    if replace:
        replace_stored(layers, parts, made_up)
    made_up &= np.isin(np.arange(len(made_up)), _stored_races(layers.frames["runners"]))
    ranks = pd.concat([frame["priority"].groupby(frame["race"]).max() for frame in layers.frames.values()])
    ranks = ranks.groupby(level=0).max() // RANK
    new = np.concatenate(
        [frame["race"][frame["layer"] != STORED].unique() for frame in layers.frames.values()]
    )

    # The stacked runners are most of the memory that an import takes, so only one copy of them is held.
    runners = layers.frames.pop("runners")
    runners["number"], made_up = give_numbers(runners, made_up)
    remarks += [] if replace else keep_final_odds(runners, parts)
    runners, aliases = identify(layers, runners, stored.notes["aliases"])
    runners, disagreements = _flatten_runners(layers, runners, remarks, left_out)
    races, over_races = flatten(layers, layers.frames["races"], ["race"])
    if by_horse:
        races, runners = look_up(layers, races, runners, by_horse, aliases, remarks, left_out)
    prices = {table: _numbered(layers, table, made_up) for table in ("dividends", "odds")}
    prices["pool_sizes"] = layers.frames["pool_sizes"]
    places = races.set_index("race")["places"].reindex(layers.keys.index).to_numpy()
    prices["dividends"], partial = whole_pools(prices["dividends"], runners, places, stored.history.rules)
    if len(partial):
        left_out["of pools that lack some of their dividends"] += _new_rows(
            layers.frames["dividends"].merge(partial)
        )
        example = f"{layers.race_name(partial['race'].iloc[0])}, {partial['pool'].iloc[0]}"
        remarks.append(
            f"{len(partial):,} pools lack some of their dividends and are left out, such as {example}."
        )

    present = np.union1d(races["race"], runners["race"])
    flat = {"runners": runners.astype({"number": WHOLE})}
    for table, frame in prices.items():
        frame, over_prices = flatten(layers, frame, _PRICE_KEYS[table])
        moment = frame["read_at"].to_numpy().view(np.int64) if "read_at" in frame else frame["race"]
        ticket = frame["combination"].factorize(sort=True)[0] if "combination" in frame else frame["race"]
        order = ticket, pool_codes(frame), moment, frame["race"]
        flat[table] = frame.take(np.lexsort(order))
        disagreements += over_prices
    listed = (
        layers.keys.assign(made_up=made_up).take(present).join(races.set_index("race").drop(columns=_SOURCE))
    )
    listed = listed.take(running_order(listed))
    history, present = _history(listed, flat, stored.history.rules), listed.index.to_numpy()

    ranks = ranks.loc[present]
    notes = stored.notes | {
        "origins": _origins(history, ranks.to_numpy(), history.made_up),
        "aliases": aliases,
    }
    run = ranks[history.was_run]
    for table, frame in (flat | {"races": races}).items():
        notes |= noted(table, frame, layers.keys, run)
    remarks += _untranslated(runners)
    return Merged(history, notes, remarks, disagreements + over_races, +left_out, np.isin(present, new))


def identify_card(stored: Merged, card: Part) -> dict[str, pd.Series]:
    """Return the card's `horse_id`, `jockey` and `trainer` as they are stored.

    An import may rename what is stored, but a card must not.
    """
    layers = stack(stored.history, stored.notes["origins"]["rank"].to_numpy(), [card])
    rows = layers.frames["runners"]
    old = (rows["layer"] == STORED).to_numpy()
    made_up = np.isin(rows["race"], layers.stored[stored.history.made_up])
    linked, _ = identify(
        layers, rows.assign(number=rows["number"].mask(old & made_up)), stored.notes["aliases"]
    )
    known = {}
    for column in ("horse_id", *_PEOPLE):
        was = rows[column][old].groupby(linked[column][old]).last()
        now = linked[column][~old]
        known[column] = now.map(was).astype("str").fillna(now).set_axis(card.frame.index)
    return known


def _stored_races(frame: pd.DataFrame) -> np.ndarray:
    return frame["race"][frame["layer"] == STORED].unique()


def _new_rows(frame: pd.DataFrame) -> int:
    return int((frame["layer"] != STORED).sum())


def _runners_and_prices(layers: Stack) -> int:
    """The new rows, less those of races, which may only have been drawn from their runners'."""
    return sum(_new_rows(frame) for table, frame in layers.frames.items() if table != "races")


def identify(
    layers: Stack, runners: pd.DataFrame, aliases: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The stacked runners with one id for each horse and one name for each person, and the aliases."""
    known = {role: list(zip(of["alias"], of["name"], strict=True)) for role, of in aliases.groupby("role")}
    days = layers.keys["date"].to_numpy()[runners["race"]]
    horses, pairs = link_horses(runners, days, set(known.get("horse", [])))
    runners, learnt = runners.assign(**horses), [("horse", *pair) for pair in pairs]
    superseded = (runners["layer"] == STORED) & (runners["priority"] // RANK).isin(layers.placeholder_ranks)
    for role in _PEOPLE:
        runners[role], names = link_people(runners, role, dict(known.get(role, [])), superseded)
        learnt += [(role, *pair) for pair in names.items()]
    return runners, pd.DataFrame(sorted(learnt), columns=aliases.columns, dtype="str")


def _flatten_runners(
    layers: Stack, runners: pd.DataFrame, remarks: list[str], left_out: Counter[str]
) -> tuple[pd.DataFrame, list[Disagreement]]:
    runners, displaced = _one_horse_a_number(layers, runners)
    runners, disagreements = flatten(layers, runners, ["race", "number"])
    if (nameless := runners["horse_id"].isna()).any():
        race, number = runners.loc[nameless, ["race", "number"]].iloc[0]
        which = "a runner" if np.isnan(number) else f"no. {number:.0f}"
        raise GayauError(
            f"Nothing says which horse is {which} in {layers.race_name(int(race))}.\n"
            "Give its name or id in a horse or horse_id column, or name that column with --map."
        )
    # A result lists who ran, so anyone whom only the card lists did not.
    ran = runners["status"].notna() | runners["win_odds"].notna()
    settled = (
        (runners["position"].notna() & runners["win_odds"].notna()).groupby(runners["race"]).transform("any")
    )
    if (idle := settled & ~ran).any():
        race = layers.race_name(runners["race"][idle].iloc[0])
        remarks.append(
            f"{idle.sum():,} runners are on a card but not in its result, and are left out, as in {race}."
        )
        left_out["on a card but not in its result"] += _new_rows(runners[idle])
        runners = runners[~idle]
    return runners, displaced + disagreements


def _one_horse_a_number(layers: Stack, runners: pd.DataFrame) -> tuple[pd.DataFrame, list[Disagreement]]:
    """Less the rows that give a number to another horse, or a horse another number, than a better source."""
    disagreements = []
    for key, column in (("number", "horse_id"), ("horse_id", "number")):
        if all_different(runners["race"].to_numpy() << 32 | runners[key].factorize()[0] + 1):
            continue
        rivals = runners[["race", "layer", "priority", "status", key, column]].dropna(subset="horse_id")
        rivals = rivals[rivals.duplicated(["race", key], keep=False)]
        rivals = rivals[rivals.groupby(["race", key])[column].transform("nunique") > 1]
        if rivals.empty:
            continue
        # A row without a result never displaces one with a result, whatever their sources.
        rivals["priority"] += rivals["status"].notna() * (OWN.rank + 1) * RANK
        rivals, group = best_first(rivals.reset_index(), ["race", key])
        best = rivals.take(np.searchsorted(group, group)).reset_index(drop=True)
        lost = rivals[(rivals[column] != best[column]) & (rivals["layer"] != best["layer"])]
        if len(lost):
            row = lost.index[0]
            kept, other = (
                f"{side[column][row]} ({layers.layers[side['layer'][row]]})" for side in (best, lost)
            )
            example = f"{layers.race_name(lost['race'][row])}: {kept} over {other}"
            disagreements.append(Disagreement(column, len(lost), example))
            runners = runners.drop(lost["index"])
    return runners, disagreements


def _numbered(layers: Stack, table: str, made_up: np.ndarray) -> pd.DataFrame:
    frame = layers.frames[table]
    if (blind := frame["race"][made_up[frame["race"]]]).size:
        raise GayauError(
            f"The {table} of {layers.race_name(blind.iloc[0])} name horses by number, "
            "but its runners have none.\nAdd a column of horse numbers to the runners."
        )
    return frame


def _history(races: pd.DataFrame, flat: dict[str, pd.DataFrame], rules: Rules) -> History:
    """The flattened frames as a history of these races, which are numbered afresh."""
    frames = {
        table: frame.drop(columns=_SOURCE).assign(race=races.index.get_indexer(frame["race"]))
        for table, frame in flat.items()
    }
    return History.of_rows(races.reset_index(drop=True), frames, rules)


def _origins(history: History, ranks: np.ndarray, made_up: np.ndarray | bool) -> pd.DataFrame:
    """Any result outranks a card, whoever brought the card."""
    ranks = np.where(history.was_run, ranks, CARDS.rank).astype(np.int64)
    return pd.DataFrame({"rank": ranks, "made_up": np.broadcast_to(made_up, len(ranks))})


def _untranslated(runners: pd.DataFrame) -> list[str]:
    names = pd.concat([runners[role][runners["layer"] != STORED].drop_duplicates() for role in _PEOPLE])
    foreign = names[names.str.contains(NOT_LATIN)]
    if foreign.empty or not any(map(str.isascii, runners["horse"].dropna().unique())):
        return []
    return [
        f"Jockeys and trainers known only in another script: {len(foreign):,}, such as {foreign.iloc[0]}. "
        "One of their races imported in English would join the two names."
    ]
