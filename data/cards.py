"""Race cards: races not yet run, with their horses, jockeys and trainers as the store knows them."""

import re
from dataclasses import replace
from datetime import date
from pathlib import Path

import pandas as pd

from gayau.data.circuits.circuit import load_circuit, published_formats
from gayau.data.importing.cells import BadCell, dates
from gayau.data.importing.merging.merge import Merged, identify_card, merge
from gayau.data.importing.readers.finding import Found, find
from gayau.data.importing.readers.formats import CARDS, OWN
from gayau.data.importing.readers.hints import Hints
from gayau.data.importing.readers.parts import Part
from gayau.data.importing.sheets.files import read_table
from gayau.data.rules import Rules
from gayau.data.store import Store
from gayau.data.tables import AFTER_THE_OFF, RACE_KEY, WITHDRAWN, Tables
from gayau.support.cache import Frames, cached_frames
from gayau.support.errors import GayauError


def read_card(
    card: str | Path | date | pd.DataFrame,
    store: Store,
    mapping: dict[str, str] | None = None,
    date_order: str | None = None,
) -> Tables:
    """Read a card from a file or data frame, or fetch the one for a date. Scratched horses have status WV."""
    rules = store.rules()
    hints = replace(Hints.of(mapping, date_order).with_rules(rules), card=True)
    parts = [part for part in _find(card, hints, rules).parts(hints) if part.table != "dividends"]
    entered = [part for part in parts if part.table == "runners" and len(part.frame)]
    if not entered:
        name = "The card" if isinstance(card, pd.DataFrame) else card
        raise GayauError(f"{name} lists no runners.", "no_data")
    for part in entered:
        if "number" not in part.frame:
            raise GayauError(
                f"{part.sheet.name} has no horse numbers, and bets need them. Add a number column.",
                "missing_column",
            )
    # Only the stored aliases know whom a source's id stands for.
    aliases = {name: note for name, note in store.notes().items() if name == "aliases"}
    merged = merge(Merged.of(None, aliases, rules), [_before_the_off(part) for part in parts])
    tables = merged.history.tables()
    known = _stored_identities(Part(CARDS, "runners", tables.runners, entered[0].sheet), store)
    return replace(tables, runners=tables.runners.assign(**known))


def _find(card: str | Path | date | pd.DataFrame, hints: Hints, rules: Rules) -> Found:
    if isinstance(card, pd.DataFrame):
        return Found([(OWN, read_table(card))])
    if not (day := _as_date(card)):
        return find([str(card)], replace(hints, formats=published_formats()))
    if not (make_fetcher := load_circuit(rules.name).fetcher):
        message = f"gayau cannot fetch race cards for {rules.title}. Give the card as a file."
        raise GayauError(message, "no_data")
    from gayau.support.web.client import connect

    try:
        with connect() as client:
            return Found(make_fetcher(client).card(day))
    except GayauError as error:
        raise GayauError(f"{error}\nYou can also give the card as a file.", error.kind) from error


def _as_date(card: str | Path | date) -> date | None:
    if isinstance(card, date):
        return date(card.year, card.month, card.day)
    if Path(card).exists() or not re.fullmatch(r"[\d/.-]+", str(card)):
        return None
    try:
        return dates.parse_date(str(card))
    except BadCell as error:
        raise GayauError(
            f"'{card}' names no file and {error}. Write a date like 2026-07-15.", "not_found"
        ) from None


def _before_the_off(part: Part) -> Part:
    """Drop all that is known only after the off, except scratchings. Any odds become pre-off odds."""
    if part.table != "runners":
        return part
    frame = part.frame.reindex(
        columns=part.frame.columns.union(["status", "preoff_odds", "win_odds"], sort=False)
    )
    early = frame["preoff_odds"].notna().groupby([frame[name] for name in RACE_KEY]).transform("any")
    known = frame.drop(columns=[*AFTER_THE_OFF, "win_odds"], errors="ignore").assign(
        preoff_odds=frame["preoff_odds"].where(early, frame["win_odds"]),
        status=pd.Series(WITHDRAWN[0], frame.index).where(frame["status"].isin(WITHDRAWN)),
    )
    return replace(part, frame=known)


def _stored_identities(card: Part, store: Store) -> dict[str, pd.Series]:
    """Return the card's ids and names as stored. The cache saves 0.8 s of 1.2 when only its odds change."""
    if (manifest := store.manifest()) is None:
        return identify_card(Merged.of(None, {}), card)

    def identify() -> Frames:
        found = store.read()
        stored = Merged.of(found[0], store.notes(found[1])) if found else Merged.of(None, {})
        return {"ids": pd.DataFrame(identify_card(stored, card))}

    names = pd.util.hash_pandas_object(card.frame.drop(columns=["preoff_odds", "status"])).sum()
    cached = cached_frames(store.folder / "cards/names", (manifest.generation, names), ["ids"], identify)
    return dict(cached["ids"].astype("str"))
