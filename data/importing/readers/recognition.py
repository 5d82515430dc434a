"""Recognising a file's format by its content."""

import re
from codecs import BOM_UTF8
from dataclasses import dataclass, field

from gayau.data.importing.readers.columns import classify_table, unpivot_runners
from gayau.data.importing.readers.formats import OWN, Format, Sheets
from gayau.data.importing.readers.hints import AT, IGNORE, Hints
from gayau.data.importing.sheets.encoding import UTF8, as_utf8, detect_encoding, is_utf16
from gayau.data.importing.sheets.files import is_json, is_text, read_sheets, unzipped
from gayau.data.importing.sheets.reshaping import join_by_race_id
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.tables import COLUMNS, RACE_KEY
from gayau.support.errors import GayauError, NotATable

_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<")
_BOARD_HEADER = re.compile(rf"{AT}|^\d\d?:\d\d")
_PAGE_START = re.compile(rb"<(?:html|HTML)[\s>]")


@dataclass
class Contents:
    """The sheets found in one file."""

    sheets: Sheets = field(default_factory=list)
    skipped: dict[str, GayauError] = field(default_factory=dict)
    """The error for each sheet or page that was not read."""
    guessed_encoding: str | None = None


def recognise_file(name: str, content: bytes, hints: Hints, required: bool) -> Contents:
    """Return the race data in a file. Unless it is `required`, a bare list of races is skipped."""
    content, found = unzipped(name, content), Contents()
    # A page says which encoding it is in, or its format knows.
    if is_text(content) and (hints.encoding or is_utf16(content) or not _PAGE.match(content)):
        encoding = hints.encoding or detect_encoding(name, content)
        found.guessed_encoding = None if hints.encoding or encoding == UTF8 else encoding
        if hints.encoding or found.guessed_encoding or content.startswith(BOM_UTF8):
            content = as_utf8(name, content, encoding)
    if _PAGE.match(content):
        _read_pages(name, content, hints, found)
    elif is_json(content) and (sheets := _read_published(name, content, hints)):
        found.sheets = sheets
    else:
        _read_tables(join_by_race_id(read_sheets(name, content, UTF8), hints.mapping), hints, required, found)
    if not found.sheets:
        first = next(iter(found.skipped.values()))
        raise NotATable(str(first), first.kind)
    return found


def _read_pages(name: str, content: bytes, hints: Hints, found: Contents) -> None:
    """Read each HTML page in a file, since a scraper may append many to one."""
    starts = [start.start() for start in _PAGE_START.finditer(content)][1:]
    for n, (start, end) in enumerate(zip([0, *starts], [*starts, None], strict=True), 1):
        page = f"{name}, page {n}" if starts else name
        try:
            if not (sheets := _read_published(page, content[start:end], hints)):
                raise NotATable(f"{page} is not a result page or race card that shows a race.")
            found.sheets += sheets
        except NotATable as error:
            found.skipped[page] = error


def _read_published(name: str, content: bytes, hints: Hints) -> Sheets:
    for format in hints.formats:
        matches = format.sign and re.search(format.sign, content)
        if matches and format.read and (sheets := format.read(name, content)):
            return sheets
    return []


def _read_tables(sheets: list[Sheet], hints: Hints, required: bool, found: Contents) -> None:
    for sheet in sheets:
        try:
            found.sheets.append(_recognise_table(sheet, hints, required))
        except GayauError as error:
            found.skipped[sheet.name] = error


def _recognise_table(sheet: Sheet, hints: Hints, required: bool) -> tuple[Format, Sheet]:
    lowered = sheet.having({re.sub(r"\s", "_", header.lower()): header for header in sheet.headers})
    for format in hints.formats:
        if format.is_table and format.is_table(lowered):
            return format, _apply_mapping(lowered, hints) if format.hand_made else lowered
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
    return sheet.having(original | {name: header for header, name in mapped.items() if name != IGNORE})
