"""Finding the race data among a user's files, and reading all the files of one shape together."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

import pandas as pd

from gayau.data.clock import is_24_hour
from gayau.data.importing.readers.formats import OWN, Format, Sheets
from gayau.data.importing.readers.hints import Hints
from gayau.data.importing.readers.parts import Part, timed_by_the_off
from gayau.data.importing.readers.placings import refuse_unconfirmed_ranks
from gayau.data.importing.readers.recognition import Contents, recognise_file
from gayau.data.importing.readers.table import read_parts
from gayau.data.importing.sheets.headers import recognise
from gayau.data.importing.sheets.sheet import Sheet, Tally
from gayau.data.rules import CIRCUIT_FILE
from gayau.data.tables import COLUMNS
from gayau.data.text import name_key
from gayau.support.errors import GayauError, NotATable
from gayau.support.files.archives import NamedFile, archived, files_in
from gayau.support.jobs import Workers

_TABLE_ENDING = re.compile(r"\.(csv|tsv|xlsx?|ods|parquet|sqlite3?|db)(\.gz)?$", re.IGNORECASE)
_OTHER_ENDING = re.compile(r"\.(md|rst|log|py|ipynb|r|[jt]s|sql|png|jpe?g|pdf)$", re.IGNORECASE)
"""Pictures, and documents and code, which may quote a few rows of a table."""
_DEEPEST_ARCHIVE = 2
_ONLY_EXPORTED = {"journal.csv": "journal.sqlite"}
_OTHER_KIND = "it is not race data"
_BATCH, _LARGE = 100, 100_000
_WORTH_WORKERS = 1000
"""So many files take longer to read than other processes take to start."""


@dataclass
class Found:
    """What a user's files hold."""

    sheets: Sheets = field(default_factory=list)
    files: dict[str, Format] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """Each file that was not read, and why."""
    encodings: dict[str, str] = field(default_factory=dict)
    """Each file that is not UTF-8, and what it was taken to be."""
    forgiven: list[str] = field(default_factory=list)
    """Faults in published files, which users cannot mend. Such a cell is read as empty."""
    tally: Tally = field(default_factory=Tally)

    def add(self, file: str, sheets: Iterable[tuple[Format, Sheet]]) -> None:
        for format, sheet in sheets:
            self.sheets.append((format, sheet))
            self.files[file] = format

    def add_contents(self, file: str, contents: Contents) -> None:
        self.add(file, contents.sheets)
        self.skipped |= {part: error.brief for part, error in contents.skipped.items()}
        if contents.guessed_encoding:
            self.encodings[file] = contents.guessed_encoding

    def absorb(self, other: "Found") -> None:
        self.sheets += other.sheets
        self.files |= other.files
        self.skipped |= other.skipped
        self.encodings |= other.encodings

    def parts(self, hints: Hints, stored_races: pd.DataFrame | None = None) -> list[Part]:
        """The rows of all the sheets. Boards that are timed from the off may need the stored races' times."""
        stacks: dict[Format, list[Sheet]] = defaultdict(list)
        for format, sheet in _stacked(self.sheets):
            stacks[format].append(self._answering(format, sheet))
            if format is OWN and _has_24_hour_offs(sheet, hints):
                hints = replace(hints, has_24_hour_offs=True)
        parts = [
            part
            for format, sheets in stacks.items()
            for sheet in _converted(format, sheets)
            for part in read_parts(self._answering(format, sheet), format, _hints_for(format, hints))
        ]
        refuse_unconfirmed_ranks(parts)
        return timed_by_the_off(parts, stored_races)

    def _answering(self, format: Format, sheet: Sheet) -> Sheet:
        """The sheet, set to report its faults and its lost rows here."""
        return replace(sheet, forgiven=None if format.hand_made else self.forgiven, tally=self.tally)


def find(places: Sequence[str | Path], hints: Hints) -> Found:
    """Read every file in the places. A table that the user named must be race data; others may be skipped."""
    found = Found()
    for place in map(str, places):
        files = files_in(place)
        if [entry.name for entry in files] != [place]:
            found.absorb(search(place, files, hints))
            continue
        try:
            found.add_contents(place, recognise_file(place, files[0].read(), hints, named=True))
        except NotATable:
            if len(places) == 1 or _TABLE_ENDING.search(place):
                raise
            found.skipped[place] = _OTHER_KIND
    if not found.sheets:
        reasons = [why for why in found.skipped.values() if why != _OTHER_KIND]
        why = reasons[0] if reasons else "It takes tables, result pages and the published sets."
        raise GayauError(
            f"{', '.join(map(str, places))} holds no race data that gayau can read.\n{why}", "no_data"
        )
    hints.check_used({header for _, sheet in found.sheets for header in sheet.headers})
    return found


def search(place: str, files: list[NamedFile], hints: Hints) -> Found:
    """The race data among the files of a folder or archive."""
    batches = [slice(start, start + _BATCH) for start in range(0, len(files), _BATCH)]
    workers = Workers(None if len(files) >= _WORTH_WORKERS else 1)
    read = dict(workers.run(_read_batch, (files, hints), batches, f"Reading {place}"))
    return _together([read[batch] for batch in sorted(read)])


_Batch = tuple[Found, dict[str, Contents]]
"""Files that are sure to be wanted, and the user's own tables."""


def _read_batch(shared: tuple[list[NamedFile], Hints], batch: slice, depth: int = 1) -> _Batch:
    (files, hints), found, own = shared, Found(), {}
    for name, content in files[batch]:
        if PurePath(name).name == CIRCUIT_FILE:
            continue
        if PurePath(name).name in _ONLY_EXPORTED:
            found.skipped[name] = (
                f"{name} is not imported. Copy {_ONLY_EXPORTED[PurePath(name).name]} instead."
            )
            continue
        if _OTHER_ENDING.search(name):
            found.skipped[name] = _OTHER_KIND
            continue
        # A broken file that is called runners.csv is surely meant, and must not pass as unrelated.
        meant = bool(_TABLE_ENDING.search(name)) and PurePath(name.lower()).name.split(".")[0] in COLUMNS
        data = content()
        try:
            inner = archived(name, data) if depth <= _DEEPEST_ARCHIVE else None
            contents = Contents() if inner else recognise_file(name, data, hints, meant)
        except GayauError as error:
            if meant or not (isinstance(error, NotATable) or error.kind == "damaged"):
                raise
            telling = error.kind == "damaged" or _TABLE_ENDING.search(name)
            found.skipped[name] = error.brief if telling else _OTHER_KIND
            continue
        if inner:
            found.absorb(_together([_read_batch((inner, hints), slice(None), depth + 1)]))
        elif any(format is OWN for format, _ in contents.sheets):
            own[name] = contents
        else:
            found.add_contents(name, contents)
    # Thousands of small tables take far more room than a few large ones.
    found.sheets = [
        (format, replace(s, cells=s.cells.combine_chunks()) if len(s) < _LARGE else s)
        for format, s in _stacked(found.sheets)
    ]
    return found, own


def _together(batches: list[_Batch]) -> Found:
    found = Found()
    for wanted, _ in batches:
        found.absorb(wanted)
    # A scraper's repository also holds trials, tips and form lines, which look like results and are not.
    scraped = any(format.keeps_out_others for format in set(found.files.values()))
    for name, contents in (file for _, own in batches for file in own.items()):
        if scraped and not all(_in_our_words(sheet) for _, sheet in contents.sheets):
            found.skipped[name] = "it lies among a published set but is no part of it; name it to import it"
        else:
            found.add_contents(name, contents)
    return found


def _has_24_hour_offs(sheet: Sheet, hints: Hints) -> bool:
    header = recognise(sheet.headers, hints.mapping).get("off_time")
    return header is not None and any(map(is_24_hour, sheet.distinct(header)))


def _hints_for(format: Format, hints: Hints) -> Hints:
    """A format's own reader has settled its headers and units."""
    order = hints.date_order if format.hand_made else None
    return hints if format is OWN else Hints(date_order=order, time_zone=hints.time_zone)


def _in_our_words(sheet: Sheet) -> bool:
    return any({*map(name_key, sheet.headers)} <= {*map(name_key, table)} for table in COLUMNS.values())


def _stacked(sheets: Sheets) -> Sheets:
    shapes: dict[tuple, list[Sheet]] = defaultdict(list)
    for format, sheet in sheets:
        shapes[format, tuple(sheet.headers), tuple(sheet.cells.schema.types)].append(sheet)
    return [(format, Sheet.stack(alike)) for (format, *_), alike in shapes.items()]


def _converted(format: Format, sheets: list[Sheet]) -> list[Sheet]:
    try:
        return format.convert(sheets)
    except KeyError as error:
        raise GayauError(
            f"The set '{format.name}' lacks a column. {error.args[0]}.", "missing_column"
        ) from error
