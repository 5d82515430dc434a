"""Bringing races into the store, from files or from the HKJC's site."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd

from gayau.api.storing.inspecting import DataCheck, check_of
from gayau.data.history import History
from gayau.data.merging.merge import Merged, merge
from gayau.data.merging.overlay import Disagreement
from gayau.data.merging.simulated import make_room
from gayau.data.readers.formats import Found, find
from gayau.data.readers.hong_kong.formats import PAGES
from gayau.data.readers.parts import Hints
from gayau.data.soundness import UNRUN
from gayau.data.store import Store
from gayau.support.errors import GayauError
from gayau.support.period import Day, as_day


@dataclass(frozen=True)
class Imported:
    read: dict[str, int]
    """How many files there were of each format."""
    credits: list[str]
    skipped: dict[str, str]
    """Each file that was not read, and why."""
    added: dict[str, int]
    """How many more races, runners, dividends and odds the store now holds."""
    changed: bool
    own_columns: list[str]
    """The columns that were not recognised, and are kept as the user's own."""
    remarks: list[str]
    disagreements: list[Disagreement]
    check: DataCheck


def import_data(
    *places: str | Path,
    mapping: dict[str, str] | None = None,
    date_order: str | None = None,
    replace: bool = False,
) -> Imported:
    """Merge the files, folders, zip archives and URLs into the store, wholly or not at all.

    `mapping` says which column each unrecognised header holds. With `replace`, these files' rows for a
    race take the place of the stored ones instead of being merged with them.
    """
    if not places:
        raise GayauError("Name a file, folder, zip archive or URL to import.")
    hints, store = Hints.of(mapping, date_order), Store.home()
    store.manifest()
    return _keep(find(places, hints), hints, store, replace)


def fetch(start: Day = None, end: Day = None) -> Imported:
    """Import results and dividends from the HKJC's site, by default from the last stored day to today."""
    from gayau.data.fetch.hkjc import Site, today
    from gayau.support.web import connect

    store = Store.home()
    store.manifest()
    first, last = as_day(start) or _last_result(store), min(as_day(end) or today(), today())
    if first > last:
        raise GayauError(f"The period starts on {first}, after its end on {last}. Check --from and --to.")
    found = Found()
    with connect() as client:
        site = Site(client, journal=store.folder / "fetched-pages")
        try:
            for meeting in site.meetings(first, last):
                for page in meeting:
                    found.add(f"{page.day} {page.race_no}", [(PAGES, sheet) for sheet in page.sheets])
        except GayauError as error:
            if not found.files:
                raise
            _keep(found, Hints(), store)
            raise GayauError(f"{error} The {len(found.files)} races before that day are stored.") from error
    if not found.files and store.manifest() is None:
        site.finish()
        raise GayauError(f"The HKJC shows no results from {first} to {last}. Try a longer period.")
    imported = _keep(found, Hints(), store)
    site.finish()
    if site.missing:
        imported.remarks.append(f"The site lists, but shows no result for: {', '.join(site.missing)}.")
    return imported


def _last_result(store: Store) -> date:
    found = store.read()
    days = found[0].days[found[0].races["state"] != UNRUN] if found and not found[0].simulated else []
    if not len(days):
        raise GayauError(
            "No real results are stored, so there is no last day to go on from. Give --from DATE."
        )
    return days[-1].item()


def _keep(found: Found, hints: Hints, store: Store, replace: bool = False) -> Imported:
    parts = found.parts(hints)
    with store.lock():
        held = store.read()
        stored = Merged.of(held and held[0], store.notes())
        before, remarks = make_room(stored, parts)
        after = merge(before, parts, replace)
        if not len(after.history.races):
            raise GayauError("These files hold no races.")
        changed = not _same(_frames(stored.history), _frames(after.history))
        if changed or not _same(stored.notes, after.notes):
            store.write(after.history, after.notes)
    if found.forgiven:
        remarks.append(
            f"{len(found.forgiven):,} kinds of faulty cell were left empty, such as {found.forgiven[0]}"
        )
    formats = Counter(found.files.values())
    check = check_of(after.history)
    had = _counts(before.history)
    return Imported(
        read={format.name: files for format, files in formats.items()},
        credits=[format.credit for format in formats if format.credit],
        skipped=found.skipped,
        added={table: rows - had[table] for table, rows in _counts(after.history).items()},
        changed=changed,
        own_columns=list(dict.fromkeys(name for part in parts for name in part.own_columns)),
        remarks=remarks + after.remarks,
        disagreements=after.disagreements,
        check=check,
    )


def _frames(history: History) -> dict[str, pd.DataFrame]:
    return {name: frame for name, frame in vars(history).items() if isinstance(frame, pd.DataFrame)}


def _same(old: dict[str, pd.DataFrame], new: dict[str, pd.DataFrame]) -> bool:
    return all(old[name].equals(frame) or (old[name].empty and frame.empty) for name, frame in new.items())


def _counts(history: History) -> dict[str, int]:
    rows = {name: len(frame) for name, frame in _frames(history).items()}
    return {
        "races": rows["races"],
        "runners": rows["starters"] + rows["withdrawn"],
        "dividends": rows["dividends"],
        "odds": rows["odds"],
    }
