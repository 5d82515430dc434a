"""Choosing among stores, and taking changes back."""

import os
from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

from gayau.data.importing.cells import conditions
from gayau.data.store import FORMAT, Store, homes
from gayau.support.arguments import Day, as_day, check_period
from gayau.support.errors import GayauError, unknown
from gayau.support.notebook import Displayed
from gayau.support.words import counted


@dataclass(frozen=True)
class StoreSummary:
    name: str
    folder: Path
    chosen: bool
    """Whether commands work on this one."""
    circuit: str
    races: int
    first: date | None
    last: date | None
    fault: str | None = None
    """Why it cannot be read."""
    recordings: bool = False
    """Whether it holds recorded odds."""
    journal: bool = False


@dataclass(frozen=True)
class Change(Displayed):
    what: str
    """The change that was made or undone."""
    races_before: int
    races: int


def use_store(name: str) -> str:
    """Work on this store from now on, and give the name of the one before. The first import makes a store."""
    before = homes.chosen_name()
    os.environ[homes.VARIABLE] = homes.checked(name)
    return before


def stores() -> list[StoreSummary]:
    """The stores in `GAYAU_HOME`."""
    return [_summary(name) for name in homes.names()]


def undo() -> Change:
    """Take back the store's last import or removal."""
    store = _existing()
    with store.lock():
        undone = store.undo()
    return Change(undone.change, undone.races, undone.previous.races if undone.previous else 0)


def remove(start: Day = None, end: Day = None, venue: str | None = None) -> Change:
    """Remove the races of a period, of a venue, or of both, with their runners, dividends and boards."""
    first, last = as_day(start), as_day(end)
    if not (first or last or venue):
        raise GayauError("Say which races to remove, with --from, --to or --venue.")
    check_period(first, last)
    store = _existing()
    with store.lock():
        if not (found := store.read()):
            raise GayauError("No races are stored, so none can be removed.")
        history, notes = found[0], store.notes()
        gone = history.between(first, last)
        if venue:
            venues = history.races["venue"]
            spellings = {venue.strip().casefold(), (conditions.venue(venue) or venue).casefold()}
            if not (there := venues.str.casefold().isin(spellings).to_numpy()).any():
                raise unknown("stored venue", venue, sorted(set(venues) - {""}))
            gone &= there
        if not gone.any():
            raise GayauError(
                f"No such race is stored. They run from {history.days[0]} to {history.days[-1]}."
            )
        if "origins" in notes:
            notes["origins"] = notes["origins"][~gone]
        what = f"the removal of {counted(gone.sum(), 'race')}"
        kept = store.write(history.only(~gone).judged_by(history.rules), notes, what)
    return Change(what, len(history.races), kept.races)


def _existing() -> Store:
    homes.check_exists()
    if (store := Store.home()).manifest() is None:
        raise GayauError("Nothing is stored, so there is nothing to take back.")
    return store


def _summary(name: str) -> StoreSummary:
    store, held = Store(homes.folder_of(name)), homes.contents(name)
    summary = partial(
        StoreSummary,
        name,
        store.folder,
        name == homes.chosen_name(),
        recordings="recordings" in held,
        journal="journal" in held,
    )
    try:
        manifest = store.manifest()
        races, period = (manifest.races, manifest.period) if manifest else (0, None)
        if manifest and manifest.format < FORMAT and (found := store.read()):
            races, period = len(found[0].races), tuple(found[0].days[[0, -1]].tolist())
        return summary(store.rules().title, races, *(period or (None, None)))
    except GayauError as error:
        return summary("", 0, None, None, error.brief)
