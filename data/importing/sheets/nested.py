"""JSON as scrapers save it: races that hold their runners, perhaps within meetings, or plain records."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from gayau.data.importing.cells.bets import pool_named
from gayau.data.importing.sheets.headers import column_of, recognise
from gayau.data.importing.sheets.layout import from_records
from gayau.data.importing.sheets.sheet import Sheet
from gayau.data.tables import COLUMNS
from gayau.support import limits
from gayau.support.errors import NotATable, damaged

Record = dict[str, Any]
Path = tuple[str, ...]

_OF_A_RUNNER = COLUMNS["runners"].keys() - COLUMNS["races"].keys()
_ONLY_OF_A_RUNNER = {"win_odds", "preoff_odds", "position", "jockey", "draw"}
_FIELD = re.compile("runners|horses|entries|entrants|starters|selections|field", re.IGNORECASE)


def from_json(name: str, content: bytes) -> list[Sheet]:
    """A table for each list of records, with what the records around it say."""
    tables: dict[Path, list[Record]] = defaultdict(list)
    try:
        for path, record in _records(_by_row(_parsed(name, content)), (), {}):
            tables[path].append(record)
    except RecursionError:
        raise NotATable(f"{name} is nested far too deeply to be races and their runners.") from None
    sheets = []
    for path, records in tables.items():
        headers = list(dict.fromkeys(header for record in records for header in record))
        if 0 < len(headers) <= limits.COLUMNS:
            rows = ([record.get(header) for header in headers] for record in records)
            sheets.append(from_records(", ".join([name, *path[-1:]]), headers, rows, first_row=1))
    if not sheets:
        raise NotATable(f"{name} is JSON, but not a list of races with their runners.")
    return sheets


def _parsed(name: str, content: bytes) -> Any:
    try:
        try:
            return json.loads(content)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            return [json.loads(line) for line in content.splitlines() if line.strip()]
    except ValueError as error:
        raise damaged(name, error) from error


def _by_row(top: Any) -> Any:
    """Records, if the JSON is a data frame that pandas has written by column."""
    by_column = isinstance(top, dict) and all(isinstance(column, dict) for column in top.values())
    if not (by_column and {"date", "race_no"} <= recognise(list(top)).keys()):
        return top
    rows = dict.fromkeys(row for column in top.values() for row in column)
    return [{header: column.get(row) for header, column in top.items()} for row in rows]


def _records(node: Any, path: Path, around: Record) -> Iterator[tuple[Path, Record]]:
    if isinstance(node, list):
        for each in node:
            yield from _records(each, path, around)
    elif isinstance(node, dict):
        cells, lists = _parted(node)
        of_a_runner = {column_of(header) for header in cells} & _OF_A_RUNNER
        # A runner's own lists, such as its past runs, are not rows of this race.
        is_runner = len(of_a_runner) > 1 and of_a_runner & _ONLY_OF_A_RUNNER
        if not lists or (is_runner and not any(map(_FIELD.fullmatch, lists))):
            yield path, around | cells
            return
        around = around | {_of_the_race(header): cell for header, cell in cells.items()}
        for key, inner in lists.items():
            if column := _keyed_by(key):
                if column == "race_no" and "race_no" in recognise(list(around)):
                    column = "number"
                yield from _records(inner, path, around | {column: key})
            else:
                yield from _records(inner, (*path, key), around)


def _parted(node: Record) -> tuple[Record, Record]:
    """An object's cells, with those of the objects in it, and whatever in it holds lists of records."""
    cells: Record = {}
    lists: Record = {}
    for key, value in node.items():
        if isinstance(value, dict):
            inner, deeper = _parted(value)
            if deeper or _keyed_by(key) in ("date", "race_no"):
                lists[key] = value
            else:
                cells |= {_within(key, header, node): cell for header, cell in inner.items()}
        elif not isinstance(value, list):
            cells[key] = value
        elif any(isinstance(each, dict | list) for each in value):
            lists[key] = value
        elif value:
            cells[key] = "-".join(map(str, value))
    return cells, lists


def _within(key: str, header: str, node: Record) -> str:
    """'jockey name' for a jockey's name, but 'position' for a result's position."""
    bare = not column_of(f"{key} {header}") and column_of(header) and header not in node
    return header if bare and header.lower() not in ("name", "number", "no") else f"{key} {header}"


def _of_the_race(header: str) -> str:
    """A race has a name, a number and a status, which must not be taken for its runners'."""
    return f"race {header}" if column_of(header) in _OF_A_RUNNER or header.lower() == "id" else header


def _keyed_by(key: str) -> str | None:
    """The column whose value a key is, as in {"2024-04-03": {"1": [...]}}."""
    if re.fullmatch(r"\d{4}\D\d\d\D\d\d", key):
        return "date"
    return "race_no" if key.isdecimal() else "pool" if pool_named(key) else None
