"""Bringing races into the store, from files."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from gayau.api.storing.inspecting import DataCheck, check_of
from gayau.data.checks.imports import check_import
from gayau.data.history import History
from gayau.data.importing.cells.units import Units
from gayau.data.importing.merging.merge import Merged, merge
from gayau.data.importing.merging.overlay import Disagreement
from gayau.data.importing.merging.simulated import make_room
from gayau.data.importing.readers.finding import Found, find
from gayau.data.importing.readers.hints import Hints
from gayau.data.store import Store
from gayau.data.store.circuit import rules_for
from gayau.support.errors import GayauError
from gayau.support.notebook import Displayed

_HONG_KONG = "hong-kong"


@dataclass(frozen=True)
class Rows:
    """What became of the rows of the tables that were read."""

    read: int
    used: int
    left_out: dict[str, int]
    """The others, by the reason."""


@dataclass(frozen=True)
class Imported(Displayed):
    read: dict[str, int]
    """How many files there were of each format."""
    circuit: str
    """The store's, in words."""
    credits: list[str]
    skipped: dict[str, str]
    """Each file that was not read, and why."""
    rows: Rows
    added: dict[str, int]
    """How many more races, runners, dividends and odds the store now holds."""
    changed: bool
    own_columns: list[str]
    """The columns that were not recognised, and are kept as the user's own."""
    remarks: list[str]
    disagreements: list[Disagreement]
    check: DataCheck
    dry_run: bool = False
    """If so, the store is as it was, and the rest says what an import would do."""


def import_data(
    *places: str | Path,
    mapping: dict[str, str] | None = None,
    date_order: str | None = None,
    rules: str | Path | None = None,
    replace: bool = False,
    dry_run: bool = False,
    encoding: str | None = None,
    odds_unit: str | None = None,
    dividend_stake: float | None = None,
    weight_unit: str | None = None,
    distance_unit: str | None = None,
) -> Imported:
    """Merge the files, folders, zip archives and URLs into the store, wholly or not at all.

    The place "hong-kong" is that circuit's whole history, which is downloaded.

    `mapping` says which column each unrecognised header holds. With `replace`, these files' rows for a
    race take the place of the stored ones instead of being merged with them. The units are those of the
    user's own tables. `rules` gives the store its circuit, with or without any places.
    """
    if not (places or rules):
        raise GayauError("Name a file, folder, zip archive or URL to import.")
    units = Units(odds_unit, dividend_stake, weight_unit, distance_unit)
    hints, store = Hints.of(mapping, date_order, encoding, units), Store.home()
    if not store.manifest() and not places:
        raise GayauError("The store is empty. Give --rules with the first files that you import.")
    files = [place for place in places if place != _HONG_KONG or Path(place).exists()]
    try:
        found = find(files, hints) if files else Found()
        merged = partial(
            keep, hints=hints, store=store, replace=replace, dry_run=dry_run, given_rules=rules, places=places
        )
        if len(files) == len(places):
            return merged(found)
        from gayau.data.circuits.hong_kong.fetch.repositories import import_history

        return import_history(store, found, merged, replace, dry_run)
    except MemoryError:
        raise GayauError(
            "There is not enough memory for these files. Import fewer races at a time."
        ) from None


def keep(
    found: Found,
    hints: Hints,
    store: Store,
    replace: bool = False,
    dry_run: bool = False,
    given_rules: str | Path | None = None,
    places: Sequence[str | Path] = (),
    official: bool = False,
) -> Imported:
    """Merge what was found into the store. `official` results are in known units, however odd they look."""
    with store.lock(), ThreadPoolExecutor(1) as beside:
        held = store.read()
        rules = rules_for(store, given_rules, (format.circuit for format in found.files.values()), places)
        stored = Merged.of(held and held[0], store.notes(), rules)
        parts = found.parts(dataclasses.replace(hints, time_zone=rules.time_zone), stored.history.races)
        before, remarks = make_room(stored, parts)
        after = merge(before, parts, replace)
        if not len(after.history.races):
            raise GayauError("These files hold no races.")
        remarks += [] if official else check_import(after.history, after.imported)
        check = beside.submit(check_of, after.history)
        changed = rules != store.rules() or not _same(_frames(stored.history), _frames(after.history))
        if not dry_run and (changed or not _same(stored.notes, after.notes)):
            store.write(after.history, after.notes)
    read, left_out = found.tally.read, found.tally.left_out + after.left_out
    formats = Counter(found.files.values())
    had = _counts(before.history)
    return Imported(
        read={format.name: files for format, files in formats.items()},
        circuit=rules.title,
        credits=list(dict.fromkeys(format.credit for format in formats if format.credit)),
        skipped=found.skipped,
        rows=Rows(read, read - left_out.total(), dict(left_out.most_common())),
        added={table: rows - had[table] for table, rows in _counts(after.history).items()},
        changed=changed,
        own_columns=list(dict.fromkeys(name for part in parts for name in part.own_columns)),
        remarks=remarks + _reading_remarks(found) + after.remarks,
        disagreements=after.disagreements,
        check=check.result(),
        dry_run=dry_run,
    )


def _reading_remarks(found: Found) -> list[str]:
    remarks = list(found.tally.remarks)
    for encoding, files in Counter(found.encodings.values()).items():
        first = next(file for file, its in found.encodings.items() if its == encoding)
        which = f"{first} and {files - 1:,} more were" if files > 1 else f"{first} was"
        remarks.append(f"{which} read as {encoding}. If names look wrong, give --encoding.")
    if found.forgiven:
        remarks.append(f"Cells that could not be read were left empty, such as {found.forgiven[0]}")
    return remarks


def _frames(history: History) -> dict[str, pd.DataFrame]:
    return {name: frame for name, frame in vars(history).items() if isinstance(frame, pd.DataFrame)}


def _same(old: dict[str, pd.DataFrame], new: dict[str, pd.DataFrame]) -> bool:
    old, new = ({name: frame for name, frame in frames.items() if len(frame)} for frames in (old, new))
    return old.keys() == new.keys() and all(old[name].equals(frame) for name, frame in new.items())


def _counts(history: History) -> dict[str, int]:
    rows = {name: len(frame) for name, frame in _frames(history).items()}
    return {
        "races": rows["races"],
        "runners": rows["starters"] + rows["withdrawn"],
        "dividends": int(history.dividends["dividend"].count()),
        "odds": rows["odds"],
    }
