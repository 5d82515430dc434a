"""Recognising each file by its content, and reading all the files of one shape together."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

from gayau.data.cells.text import spelling
from gayau.data.readers.britain import formats as britain
from gayau.data.readers.exchange import formats as exchange
from gayau.data.readers.hong_kong import formats as hong_kong
from gayau.data.readers.japan import formats as japan
from gayau.data.readers.parts import OWN, Format, Hints, Part, Sheets
from gayau.data.readers.table import identify, read_parts
from gayau.data.sheets.files import read_sheets, unzipped
from gayau.data.sheets.sheet import Sheet
from gayau.data.tables import COLUMNS, RACE_KEY
from gayau.support.archives import Entry, archived, entries
from gayau.support.errors import Damaged, GayauError, NotATable
from gayau.support.progress import track

PUBLISHED = [*hong_kong.FORMATS, *japan.FORMATS, *britain.FORMATS, *exchange.FORMATS]
"""A file is of the first of these that recognises it, or else is the user's own."""

_TABLE_ENDING = re.compile(r"\.(csv|tsv|xlsx?|ods|parquet)(\.gz)?$", re.IGNORECASE)
_PROSE_ENDING = re.compile(r"\.(md|rst|log|py|r|[jt]s|sql)$", re.IGNORECASE)
"""Documents and code, which may quote a few rows of a table."""
_DEEPEST_ARCHIVE = 2
_OTHER_KIND = "it is not race data"


@dataclass
class Found:
    """What a user's files hold."""

    sheets: Sheets = field(default_factory=list)
    files: dict[str, Format] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """Each file that was not read, and why."""
    forgiven: list[str] = field(default_factory=list)
    """Faults in published files, which users cannot mend. Such a cell is read as empty."""

    def add(self, file: str, sheets: Iterable[tuple[Format, Sheet]]) -> None:
        for format, sheet in sheets:
            self.sheets.append((format, sheet))
            self.files[file] = format

    def parts(self, hints: Hints) -> list[Part]:
        shapes: dict[tuple, list[Sheet]] = defaultdict(list)
        for format, sheet in self.sheets:
            shapes[format, tuple(sheet.cells.schema)].append(sheet)
        stacks: dict[Format, list[Sheet]] = defaultdict(list)
        for (format, _), sheets in shapes.items():
            stacks[format].append(
                replace(Sheet.stack(sheets), forgiven=None if format is OWN else self.forgiven)
            )
        return [
            part
            for format, sheets in stacks.items()
            for sheet in _converted(format, sheets)
            for part in read_parts(sheet, format, hints if format is OWN else Hints())
        ]


def find(places: Sequence[str | Path], hints: Hints) -> Found:
    """Read every file in the places. A table that the user named must be race data; others may be skipped."""
    found = Found()
    for place in map(str, places):
        files = entries(place)
        if [entry.name for entry in files] != [place]:
            _search(track(files, f"Reading {place}"), found, hints, depth=1)
            continue
        try:
            found.add(place, _recognise(place, files[0].read(), hints, named=True))
        except NotATable:
            if len(places) == 1 or _TABLE_ENDING.search(place):
                raise
            found.skipped[place] = _OTHER_KIND
    if not found.sheets:
        reasons = [why for why in found.skipped.values() if why != _OTHER_KIND]
        why = reasons[0] if reasons else "It takes tables, result pages and the published sets."
        raise GayauError(f"{', '.join(map(str, places))} holds no race data that gayau can read.\n{why}")
    hints.check_used({header for _, sheet in found.sheets for header in sheet.headers})
    return found


def _search(files: Iterable[Entry], found: Found, hints: Hints, depth: int) -> None:
    read = {}
    for name, content in files:
        if _PROSE_ENDING.search(name):
            found.skipped[name] = _OTHER_KIND
            continue
        # A broken file that is called runners.csv is surely meant, and must not pass as unrelated.
        meant = bool(_TABLE_ENDING.search(name)) and PurePath(name.lower()).name.split(".")[0] in COLUMNS
        data = content()
        try:
            inner = archived(name, data) if depth <= _DEEPEST_ARCHIVE else None
            if not inner:
                read[name] = _recognise(name, data, hints, meant)
        except (NotATable, Damaged) as error:
            if meant:
                raise
            telling = isinstance(error, Damaged) or _TABLE_ENDING.search(name)
            found.skipped[name] = str(error).splitlines()[0] if telling else _OTHER_KIND
        else:
            _search(inner or [], found, hints, depth + 1)
    # A scraper's repository also holds trials, tips and form lines, which look like results and are not.
    scraped = any(format.keeps_out_others for sheets in read.values() for format, _ in sheets)
    for name, sheets in read.items():
        if scraped and any(format is OWN and not _in_our_words(sheet) for format, sheet in sheets):
            found.skipped[name] = "it lies among a published set but is no part of it; name it to import it"
        else:
            found.add(name, sheets)


def _recognise(name: str, content: bytes, hints: Hints, named: bool) -> Sheets:
    content = unzipped(name, content)
    start = content[:256].removeprefix(b"\xef\xbb\xbf").lstrip()
    if re.match(rb'<|\[\s*[{\]]|\{\s*["}]', start):
        return _document(name, content, is_page=start.startswith(b"<"))
    sheets, faults = [], []
    for sheet in read_sheets(name, content):
        try:
            sheets.append(_table(sheet, hints, named))
        except GayauError as error:
            faults.append(str(error))
    if not sheets:
        raise NotATable(faults[0])
    return sheets


def _document(name: str, content: bytes, is_page: bool) -> Sheets:
    for format in PUBLISHED:
        signed = format.sign and re.search(format.sign, content)
        if signed and format.read and (sheets := format.read(name, content)):
            return sheets
    if is_page:
        raise NotATable(f"{name} is not a result page or race card that shows a race.")
    raise NotATable(f"{name} is JSON, but not a list of races with their runners.")


def _table(sheet: Sheet, hints: Hints, named: bool) -> tuple[Format, Sheet]:
    lowered = sheet.having({re.sub(r"\s", "_", header.lower()): header for header in sheet.headers})
    for format in PUBLISHED:
        if format.is_table and format.is_table(lowered):
            return format, lowered
    table, columns = identify(sheet, hints)
    if not len(sheet) and table in ("races", "runners"):
        raise NotATable(f"{sheet.name} has a header but no rows.")
    if not (named or columns.keys() & COLUMNS[table].keys() - {*RACE_KEY, "number"}):
        raise NotATable(f"{sheet.name} names races but gives no results.")
    return OWN, sheet


def _in_our_words(sheet: Sheet) -> bool:
    return any({*map(spelling, sheet.headers)} <= {*map(spelling, table)} for table in COLUMNS.values())


def _converted(format: Format, sheets: list[Sheet]) -> list[Sheet]:
    try:
        return format.convert(sheets)
    except KeyError as error:
        raise GayauError(f"The set '{format.name}' lacks a column. {error.args[0]}.") from error
