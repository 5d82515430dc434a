"""Adding races to the store: from files, from a circuit's archive, or from its website."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

import pandas as pd

from gayau.data.checks.imports import check_import
from gayau.data.circuits.circuit import PageCache, load_circuit, published_formats, update_command
from gayau.data.history import History
from gayau.data.importing.merging.flattening import Disagreement
from gayau.data.importing.merging.merge import Merged, discard_simulation, merge
from gayau.data.importing.merging.selecting import without_copies, without_other_circuits
from gayau.data.importing.readers.finding import Found, find
from gayau.data.importing.readers.hints import Hints
from gayau.data.rules import CIRCUIT_FILE, CIRCUITS, Rules, load_rules
from gayau.data.store import SOURCES, Store
from gayau.data.store.migration.placeholders import remove_placeholders
from gayau.data.summary import DataCheck, check_history
from gayau.support.errors import GayauError
from gayau.support.notebook import Displayed


@dataclass(frozen=True)
class Rows:
    """What became of the rows of the tables that were read."""

    read: int
    used: int
    left_out: dict[str, int]
    """How many were not used, for each reason."""


@dataclass(frozen=True)
class Imported(Displayed):
    """The outcome of an import or a fetch."""

    read: dict[str, int]
    """How many files there were of each format."""
    circuit: str
    """The title of the store's circuit."""
    credits: list[str]
    skipped: dict[str, str]
    """Each file that was not read, and why."""
    rows: Rows
    added: dict[str, int]
    """How many more races, runners, dividends and odds the store now holds."""
    changed: bool
    own_columns: list[str]
    """The columns that were not recognised, and are stored as the user's own."""
    remarks: list[str]
    disagreements: list[Disagreement]
    check: DataCheck
    dry_run: bool = False
    """If true, the store is unchanged, and the other fields say what an import would do."""


def import_places(
    store: Store,
    places: Sequence[str | Path],
    hints: Hints,
    rules: str | Path | None,
    replace: bool,
    dry_run: bool,
) -> Imported:
    """Merge files, folders, URLs and the archive of any circuit that is named into the store."""
    if not (places or rules):
        raise GayauError("Name a file, folder, zip archive or URL to import.")
    if not (places or store.manifest()):
        raise GayauError("The store is empty. Give --rules with the first files that you import.", "no_data")
    hints = dataclasses.replace(hints, formats=published_formats())
    archives = {
        name: archive
        for name in CIRCUITS
        if name in places and not Path(name).exists() and (archive := load_circuit(name).archive)
    }
    files = [place for place in places if place not in archives]
    rules_file = next((path for place in files if (path := Path(place) / CIRCUIT_FILE).is_file()), None)
    choose = partial(_choose_rules, given=rules, exported=rules_file, with_files=bool(places))
    merge_found = partial(_merge_into, store, hints=hints, choose=choose, replace=replace, dry_run=dry_run)
    try:
        found = find(files, hints) if files else Found()
        if not archives:
            return merge_found(found)
        from gayau.data.circuits.downloads import import_archive

        # This refuses two circuits, or another than the store's, before anything is downloaded.
        circuit_rules = _choose_rules(store, set(archives))
        archive = archives[circuit_rules.name]
        return import_archive(archive, circuit_rules, store, found, merge_found, replace, dry_run)
    except MemoryError:
        raise GayauError(
            "There is not enough memory for these files. Import fewer races at a time.", "too_large"
        ) from None


def fetch_results(store: Store, start: date | None, end: date | None) -> Imported:
    """Import a period's results from the site of the store's circuit, by default from the last stored day."""
    from gayau.support.web.client import connect

    rules = store.rules()
    make_fetcher = load_circuit(rules.name).fetcher
    if not make_fetcher:
        cure = f"Import them with `{update_command(rules.name)}`."
        raise GayauError(f"gayau cannot fetch results for {rules.title}. {cure}", "no_data")
    cache = PageCache(store.folder / "fetched-pages", today(rules))
    first, last = start or _last_result(store), min(end or cache.today, cache.today)
    if first > last:
        raise GayauError(
            f"The period starts on {first}, after its end on {last}. Check --from and --to.",
            "conflicting_arguments",
        )
    retry = [] if start else [day for day in cache.unfinished_days() if day < first]
    with connect() as client:
        fetcher = make_fetcher(client)
        fetched = fetcher.results(first, last, retry, cache)

    found = Found(skipped=fetched.skipped)
    for url, sheets in fetched.pages.items():
        found.add(url, sheets)
    if not found.files and (fetched.error or store.manifest() is None):
        cache.remove(fetched.finished)
        why = next(iter([*fetched.skipped.values(), *fetched.remarks]), "Try a longer period.")
        message = f"{fetcher.publisher} shows no results from {first} to {last}.\n{why}"
        raise fetched.error or GayauError(message, "no_data")
    imported = _merge_into(store, found, Hints(), _choose_rules, official=True)
    cache.remove(fetched.finished)
    if fetched.error:
        resume = "What came before is stored, and the same command goes on from there."
        raise GayauError(f"{fetched.error}\n{resume}", fetched.error.kind)
    imported.remarks.extend(fetched.remarks)
    return imported


def today(rules: Rules) -> date:
    """Return the date on the circuit."""
    return datetime.now(ZoneInfo(rules.time_zone)).date()


def _last_result(store: Store) -> date:
    stored = store.read()
    days = stored[0].days[stored[0].was_run] if stored and not stored[0].simulated else []
    if not len(days):
        # An empty store has no circuit yet.
        names = [store.rules().name] if store.manifest() else CIRCUITS
        commands = " or ".join(f"`gayau data import {name}`" for name in names if load_circuit(name).archive)
        raise GayauError(
            "No real results are stored, so there is no last day to go on from.\n"
            f"Run {commands} first, or give --from DATE.",
            "no_data",
        )
    return days[-1].item()


def _choose_rules(
    store: Store,
    circuits: set[str],
    given: str | Path | None = None,
    exported: Path | None = None,
    with_files: bool = True,
) -> Rules:
    """Return the rules that the store will have. A store holds one circuit.

    `circuits` are those of the files' formats, `given` is `--rules`, and `exported` is an export's own file.
    """
    if len(circuits) > 1:
        titles = " and of ".join(load_rules(name).title for name in sorted(circuits))
        raise _other_circuit(f"These files are of {titles}, and a store holds one circuit.", "each")
    current = store.rules()
    base = load_rules(min(circuits, default=current.name))
    if base.name == current.name and base.title != current.title:
        base = current
    source = given or exported
    rules = load_rules(source, base) if source or base.name != current.name else current
    if circuits and rules.name not in circuits:
        raise GayauError(
            f"These files are of {base.title}, not of {rules.title}.\n"
            f'Leave out --rules, or give a file that has based_on = "{base.name}".',
            "conflicting_arguments",
        )

    same_circuit = (rules.name, rules.title) == (current.name, current.title)
    if rules == current or (given and (same_circuit or not with_files)):
        return rules
    stored = store.read()
    if not stored or stored[0].simulated:
        return rules
    if same_circuit:
        return current
    if given and _has_default_rules_by_omission(stored[0]):
        return rules
    cause = f"This store's circuit is {current.title}, and these races are of {rules.title}."
    raise _other_circuit(cause, "them", rules.name)


def _has_default_rules_by_omission(history: History) -> bool:
    """Return whether the races are from another circuit, and were imported without `--rules`."""
    rules = history.rules
    return rules == load_rules() and not history.races["venue"].isin(["", *rules.venues]).any()


def _other_circuit(cause: str, what: str, name: str = "NAME") -> GayauError:
    cure = f"Put {what} in another store, with --store NAME: gayau --store {name} data import ..."
    return GayauError(f"{cause}\n{cure}", "inconsistent_data")


def _merge_into(
    store: Store,
    found: Found,
    hints: Hints,
    choose: Callable[[Store, set[str]], Rules],
    replace: bool = False,
    dry_run: bool = False,
    official: bool = False,
) -> Imported:
    """Merge what was read into the store. `official` results skip the checks for wrong units."""
    formats = Counter(found.files.values())
    with store.lock():
        current = store.read()
        rules = choose(store, {format.circuit for format in formats if format.circuit})
        stored = Merged.of(current and current[0], store.notes(), rules)
        hints = hints.with_rules(rules)
        parts = without_copies(without_other_circuits(found.parts(hints, stored.history.races), rules))
        before, remarks = discard_simulation(stored, parts)
        after = merge(before, parts, replace) if parts or rules != store.rules() else before
        if any(part.format.has_placeholders for part in parts):
            after = remove_placeholders(after)
        if found.versions:
            after = _with_sources(after, found.versions)
        if not len(after.history.races):
            raise GayauError("These files hold no races.", "no_data")
        if not official:
            remarks += check_import(after.history, after.imported)
        changed = rules != store.rules() or not _equal(_frames(stored.history), _frames(after.history))
        if not dry_run and (changed or not _equal(stored.notes, after.notes)):
            store.write(after.history, after.notes)
    read, left_out = found.tally.read, found.tally.left_out + after.left_out
    rows_before = before.history.row_counts()
    return Imported(
        read={format.name: files for format, files in formats.items()},
        circuit=rules.title,
        credits=list(dict.fromkeys(format.credit for format in formats if format.credit)),
        skipped=found.skipped,
        rows=Rows(read, read - left_out.total(), dict(left_out.most_common())),
        added={table: rows - rows_before[table] for table, rows in after.history.row_counts().items()},
        changed=changed,
        own_columns=list(dict.fromkeys(name for part in parts for name in part.own_columns)),
        remarks=remarks + _reading_remarks(found) + after.remarks,
        disagreements=after.disagreements,
        check=check_history(after.history),
        dry_run=dry_run,
    )


def _with_sources(merged: Merged, versions: dict[str, str]) -> Merged:
    """Note the archive's files with the races that they gave, so that an undo takes back both."""
    read = pd.DataFrame(versions.items(), columns=["file", "version"], dtype="str")
    sources = pd.concat([merged.notes.get(SOURCES), read]).drop_duplicates("file", keep="last")
    notes = merged.notes | {SOURCES: sources.sort_values("file", ignore_index=True)}
    return dataclasses.replace(merged, notes=notes)


def _reading_remarks(found: Found) -> list[str]:
    remarks = list(found.tally.remarks)
    for encoding, files in Counter(found.encodings.values()).items():
        first = next(file for file, guessed in found.encodings.items() if guessed == encoding)
        which = f"{first} and {files - 1:,} more were" if files > 1 else f"{first} was"
        remarks.append(f"{which} read as {encoding}. If names look wrong, give --encoding.")
    if found.tolerated_faults:
        remarks.append(f"Cells that could not be read were left empty, such as {found.tolerated_faults[0]}")
    return remarks


def _frames(history: History) -> dict[str, pd.DataFrame]:
    return {name: frame for name, frame in vars(history).items() if isinstance(frame, pd.DataFrame)}


def _equal(old: dict[str, pd.DataFrame], new: dict[str, pd.DataFrame]) -> bool:
    """Return whether two sets of frames are equal, where an empty frame counts as an absent one."""
    old, new = ({name: frame for name, frame in frames.items() if len(frame)} for frames in (old, new))
    return old.keys() == new.keys() and all(old[name].equals(frame) for name, frame in new.items())
