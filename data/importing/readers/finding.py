"""Finding the race data among a user's files, recognising each file's format by its content."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

import pandas as pd

from gayau.data.clock import is_24_hour
from gayau.data.importing.readers.columns import classify_table, unpivot_runners
from gayau.data.importing.readers.formats import OWN, Format, Sheets
from gayau.data.importing.readers.hints import AT, IGNORE, Hints
from gayau.data.importing.readers.parts import Part, resolve_minutes_before
from gayau.data.importing.readers.placings import refuse_unconfirmed_ranks
from gayau.data.importing.readers.table import read_parts
from gayau.data.importing.sheets.encoding import UTF8, as_utf8, detect_encoding, is_utf16
from gayau.data.importing.sheets.files import is_json, is_text, read_sheets, unzipped
from gayau.data.importing.sheets.headers import recognise
from gayau.data.importing.sheets.reshaping import join_by_race_id
from gayau.data.importing.sheets.sheet import Sheet, Tally
from gayau.data.rules import CIRCUIT_FILE
from gayau.data.tables import COLUMNS, RACE_KEY
from gayau.data.text import name_key
from gayau.support.errors import GayauError, NotATable
from gayau.support.files.archives import NamedFile, files_in, zip_members
from gayau.support.jobs import Workers

_TABLE_EXTENSION = re.compile(r"\.(csv|tsv|xlsx?|ods|parquet|sqlite3?|db)(\.gz)?$", re.IGNORECASE)
_IGNORED_EXTENSION = re.compile(r"\.(md|rst|log|py|ipynb|r|[jt]s|sql|png|jpe?g|pdf)$", re.IGNORECASE)
"""Pictures, documents and code are never read, although they may quote a few rows of a table."""
_MAX_ARCHIVE_DEPTH = 2
_NOT_RACE_DATA = "it is not race data"
_FILES_A_BATCH, _LARGE_SHEET_ROWS = 100, 100_000
_MIN_FILES_FOR_WORKERS = 1000
"""An estimate of the number of files that take longer to read than worker processes take to start."""
_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<")
_BOARD_HEADER = re.compile(rf"{AT}|^\d\d?:\d\d")
_PAGE_START = re.compile(rb"<(?:html|HTML)[\s>]")


@dataclass
class Found:
    """The sheets found in some files, and what became of the other files."""

    sheets: Sheets = field(default_factory=list)
    files: dict[str, Format] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    encodings: dict[str, str] = field(default_factory=dict)
    """The encoding that was guessed for each file that is not UTF-8."""
    tolerated_faults: list[str] = field(default_factory=list)
    """Faults in published files, which users cannot correct. Such a cell is read as empty."""
    tally: Tally = field(default_factory=Tally)
    versions: dict[str, str] = field(default_factory=dict)
    """The version of each file that came from a circuit's archive, which the store keeps a note of."""

    def add(self, file: str, sheets: Sheets) -> None:
        self.sheets += sheets
        self.files[file] = sheets[-1][0]

    def extend(self, other: "Found") -> None:
        self.sheets += other.sheets
        self.files |= other.files
        self.skipped |= other.skipped
        self.encodings |= other.encodings
        self.versions |= other.versions

    def parts(self, hints: Hints, stored_races: pd.DataFrame | None = None) -> list[Part]:
        """Parse all the sheets, and let them go. Boards timed from the off may need `stored_races`."""
        stacks: dict[Format, list[Sheet]] = defaultdict(list)
        for format, sheet in _stack_alike(self.sheets):
            stacks[format].append(self._prepared(format, sheet, hints))
            if format is OWN and _has_24_hour_offs(sheet, hints):
                hints = replace(hints, has_24_hour_offs=True)
        self.sheets = []
        parts: list[Part] = []
        for format in list(stacks):
            parts += self._parse(format, _convert(format, stacks.pop(format)), hints)
        refuse_unconfirmed_ranks(parts)
        return resolve_minutes_before(parts, stored_races)

    def _parse(self, format: Format, sheets: list[Sheet], hints: Hints) -> Iterator[Part]:
        while sheets:
            sheet = self._prepared(format, sheets.pop(0), hints)
            for part in read_parts(sheet, format, _hints_for(format, hints)):
                # Only a user's own cells are quoted later. A whole history's would double the memory needed.
                yield part if format is OWN else replace(part, sheet=part.sheet.with_only_columns({}))

    def _prepared(self, format: Format, sheet: Sheet, hints: Hints) -> Sheet:
        faults = None if format.user_made else self.tolerated_faults
        return replace(sheet, tolerated_faults=faults, tally=self.tally, preferred_order=hints.date_order)


def find(places: Sequence[str | Path], hints: Hints) -> Found:
    """Read every file in the places. A table that the user named must be race data; others may be skipped."""
    found = Found()
    for place in map(str, places):
        files = files_in(place)
        if [entry.name for entry in files] != [place]:
            found.extend(search(place, files, hints))
            continue
        try:
            found.extend(_read_file(place, files[0].read(), hints, required=True))
        except NotATable:
            if len(places) == 1 or _TABLE_EXTENSION.search(place):
                raise
            found.skipped[place] = _NOT_RACE_DATA
    if not found.sheets:
        reasons = [why for why in found.skipped.values() if why != _NOT_RACE_DATA]
        why = reasons[0] if reasons else "It takes tables, result pages and the published sets."
        raise GayauError(
            f"{', '.join(map(str, places))} holds no race data that gayau can read.\n{why}", "no_data"
        )
    hints.check_mapped_headers({header for _, sheet in found.sheets for header in sheet.headers})
    return found


Batch = tuple[Found, dict[str, Found]]
"""The files of published formats, and the user's own tables, which `_combine_batches` may skip."""


def search(
    place: str, files: list[NamedFile], hints: Hints, reader: Callable[..., Batch] | None = None
) -> Found:
    """Return the race data among the files of a folder or archive. `reader` stands in for `read_batch`."""
    batches = [slice(start, start + _FILES_A_BATCH) for start in range(0, len(files), _FILES_A_BATCH)]
    workers = Workers(None if len(files) >= _MIN_FILES_FOR_WORKERS else 1)
    read = dict(workers.run(reader or read_batch, (files, hints), batches, f"Reading {place}"))
    return _combine_batches([read[batch] for batch in sorted(read)])


def read_batch(shared: tuple[list[NamedFile], Hints], batch: slice, depth: int = 1) -> Batch:
    """Read some of the files. `depth` counts the archives that they lie within."""
    (files, hints), found, own = shared, Found(), {}
    for name, content, _ in files[batch]:
        if PurePath(name).name == CIRCUIT_FILE:
            continue
        if PurePath(name).name == "journal.csv":
            found.skipped[name] = f"{name} is not imported. Copy journal.sqlite instead."
            continue
        if _IGNORED_EXTENSION.search(name):
            found.skipped[name] = _NOT_RACE_DATA
            continue
        # A broken file that is called runners.csv must be reported, not skipped as unrelated.
        tabular = bool(_TABLE_EXTENSION.search(name))
        required = tabular and PurePath(name.lower()).name.split(".")[0] in COLUMNS
        data = content()
        try:
            inner = zip_members(name, data) if depth <= _MAX_ARCHIVE_DEPTH else None
            contents = Found() if inner else _read_file(name, data, hints, required)
        except GayauError as error:
            if required or not (isinstance(error, NotATable) or error.kind == "damaged"):
                raise
            found.skipped[name] = error.brief if tabular or error.kind == "damaged" else _NOT_RACE_DATA
            continue
        if inner:
            found.extend(_combine_batches([read_batch((inner, hints), slice(None), depth + 1)]))
        elif any(format is OWN for format, _ in contents.sheets):
            own[name] = contents
        else:
            found.extend(contents)
    # Thousands of small tables take far more memory than a few large ones.
    found.sheets = [
        (format, replace(s, cells=s.cells.combine_chunks()) if len(s) < _LARGE_SHEET_ROWS else s)
        for format, s in _stack_alike(found.sheets)
    ]
    return found, own


def _combine_batches(batches: list[Batch]) -> Found:
    found = Found()
    for published, _ in batches:
        found.extend(published)
    # A scraper's repository also holds trials, tips and form lines, which look like results and are not.
    scraped = any(format.excludes_other_tables for format in set(found.files.values()))
    for name, contents in (file for _, own in batches for file in own.items()):
        if scraped and not all(_has_standard_headers(sheet) for _, sheet in contents.sheets):
            found.skipped[name] = "it lies among a published set but is no part of it; name it to import it"
        else:
            found.extend(contents)
    return found


def _has_24_hour_offs(sheet: Sheet, hints: Hints) -> bool:
    header = recognise(sheet.headers, hints.mapping).get("off_time")
    return header is not None and any(map(is_24_hour, sheet.distinct(header)))


def _hints_for(format: Format, hints: Hints) -> Hints:
    """Return the hints that apply to a format. A published one has fixed headers and units."""
    if format is OWN:
        return hints
    order = hints.date_order if format.user_made else None
    circuit = format.circuit or hints.circuit
    return Hints(date_order=order, time_zone=hints.time_zone, circuit=circuit, multi_race=hints.multi_race)


def _has_standard_headers(sheet: Sheet) -> bool:
    return any({*map(name_key, sheet.headers)} <= {*map(name_key, table)} for table in COLUMNS.values())


def _stack_alike(sheets: Sheets) -> Sheets:
    shapes: dict[tuple, list[Sheet]] = defaultdict(list)
    for format, sheet in sheets:
        shapes[format, tuple(sheet.headers), tuple(sheet.cells.schema.types)].append(sheet)
    return [(format, Sheet.stack(alike)) for (format, *_), alike in shapes.items()]


def _convert(format: Format, sheets: list[Sheet]) -> list[Sheet]:
    try:
        return format.convert(sheets)
    except KeyError as error:
        raise GayauError(
            f"The set '{format.name}' lacks a column. {error.args[0]}.", "missing_column"
        ) from error


def _read_file(name: str, content: bytes, hints: Hints, required: bool) -> Found:
    """Return the race data in a file. Unless it is `required`, a bare list of races is skipped."""
    content, found = unzipped(name, content), Found()
    # A page says which encoding it is in, or its format knows.
    if is_text(content) and (hints.encoding or is_utf16(content) or not _PAGE.match(content)):
        encoding = hints.encoding or detect_encoding(name, content)
        if encoding != UTF8 and not hints.encoding:
            found.encodings[name] = encoding
        content = as_utf8(name, content, encoding)
    errors: dict[str, GayauError] = {}
    if _PAGE.match(content):
        for page, html in _split_pages(name, content):
            try:
                if not (sheets := _read_published(page, html, hints)):
                    raise NotATable(f"{page} is not a result page or race card that shows a race.")
                found.add(name, sheets)
            except NotATable as error:
                errors[page] = error
    elif is_json(content) and (sheets := _read_published(name, content, hints)):
        found.add(name, sheets)
    else:
        for sheet in join_by_race_id(read_sheets(name, content), hints.mapping):
            try:
                found.add(name, [_recognise_table(sheet, hints, required)])
            except GayauError as error:
                errors[sheet.name] = error
    if not found.sheets:
        first = next(iter(errors.values()))
        raise NotATable(str(first), first.kind)
    found.skipped = {part: error.brief for part, error in errors.items()}
    return found


def _split_pages(name: str, content: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield the name and HTML of each page in a file, since a scraper may append many to one."""
    starts = [start.start() for start in _PAGE_START.finditer(content)][1:]
    for n, (start, end) in enumerate(zip([0, *starts], [*starts, None], strict=True), 1):
        yield f"{name}, page {n}" if starts else name, content[start:end]


def _read_published(name: str, content: bytes, hints: Hints) -> Sheets:
    for format in hints.formats:
        matches = format.signature and re.search(format.signature, content)
        if matches and format.read and (sheets := format.read(name, content)):
            return sheets
    return []


def _recognise_table(sheet: Sheet, hints: Hints, required: bool) -> tuple[Format, Sheet]:
    lowered = sheet.with_only_columns({header.lower().replace(" ", "_"): header for header in sheet.headers})
    for format in hints.formats:
        if format.is_table and format.is_table(lowered):
            return format, _apply_mapping(lowered, hints) if format.user_made else lowered
    sheet = unpivot_runners(sheet, hints)
    table, columns = classify_table(sheet, hints)
    if not len(sheet) and table in ("races", "runners"):
        raise NotATable(f"{sheet.name} has a header but no rows.", "no_data")
    informative = columns.keys() & {*COLUMNS[table], "read_at"} - {*RACE_KEY, "number", "off_time"}
    if not (required or informative or any(map(_BOARD_HEADER.search, [*columns, *sheet.headers]))):
        raise NotATable(f"{sheet.name} names races but gives no results.")
    return OWN, sheet


def _apply_mapping(sheet: Sheet, hints: Hints) -> Sheet:
    """Rename the columns of `--map`, and leave an empty column under each original header."""
    mapped = {header: name for header in sheet.headers if (name := hints.mapped_to(header))}
    original = {header: [None] * len(sheet) if header in mapped else header for header in sheet.headers}
    renamed = {name: header for header, name in mapped.items() if name != IGNORE}
    return sheet.with_only_columns(original | renamed)
