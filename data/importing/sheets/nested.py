"""Reading JSON: plain records, or races that hold their runners, perhaps within meetings."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from gayau.data.importing.cells.bets import pool_named
from gayau.data.importing.sheets.headers import RUNNER_COLUMNS, column_of, recognise
from gayau.data.importing.sheets.layout import from_records
from gayau.data.importing.sheets.sheet import Sheet
from gayau.support import limits
from gayau.support.errors import NotATable, damaged

Record = dict[str, Any]
KeyPath = tuple[str, ...]

_RUNNER_ONLY_COLUMNS = {"win_odds", "preoff_odds", "position", "jockey", "draw"}
_RUNNERS_KEY = re.compile("runners|horses|entries|entrants|starters|selections|field", re.IGNORECASE)


def from_json(name: str, content: bytes) -> list[Sheet]:
    """Return a table for each list of records, with the fields of the objects that enclose them."""
    tables: dict[KeyPath, list[Record]] = defaultdict(list)
    try:
        for path, record in _flatten(_transpose_if_by_column(_parse(name, content)), (), {}):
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


def _parse(name: str, content: bytes) -> Any:
    try:
        try:
            return json.loads(content)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            return [json.loads(line) for line in content.splitlines() if line.strip()]
    except ValueError as error:
        raise damaged(name, error) from error


def _transpose_if_by_column(top: Any) -> Any:
    """Convert a data frame that pandas wrote by column to records, and return other JSON as it is."""
    by_column = isinstance(top, dict) and all(isinstance(column, dict) for column in top.values())
    if not (by_column and {"date", "race_no"} <= recognise(list(top)).keys()):
        return top
    rows = dict.fromkeys(row for column in top.values() for row in column)
    return [{header: column.get(row) for header, column in top.items()} for row in rows]


def _flatten(node: Any, path: KeyPath, inherited: Record) -> Iterator[tuple[KeyPath, Record]]:
    """Yield each innermost record, with the keys that lead to it and the fields that it inherits."""
    if isinstance(node, list):
        for each in node:
            yield from _flatten(each, path, inherited)
    elif isinstance(node, dict):
        cells, lists = _split_object(node)
        runner_columns = {column_of(header) for header in cells} & RUNNER_COLUMNS
        # A runner's own lists, such as its past runs, are not rows of this race.
        is_runner = len(runner_columns) > 1 and runner_columns & _RUNNER_ONLY_COLUMNS
        if not lists or (is_runner and not any(map(_RUNNERS_KEY.fullmatch, lists))):
            yield path, inherited | cells
            return
        inherited = inherited | {_race_header(header): cell for header, cell in cells.items()}
        for key, inner in lists.items():
            if column := _column_of_key(key):
                if column == "race_no" and "race_no" in recognise(list(inherited)):
                    column = "number"
                yield from _flatten(inner, path, inherited | {column: key})
            else:
                yield from _flatten(inner, (*path, key), inherited)


def _split_object(node: Record) -> tuple[Record, Record]:
    """Split an object into its cells, nested objects' included, and the members that hold records."""
    cells: Record = {}
    lists: Record = {}
    for key, value in node.items():
        if isinstance(value, dict):
            inner, deeper = _split_object(value)
            if deeper or _column_of_key(key) in ("date", "race_no"):
                lists[key] = value
            else:
                cells |= {_nested_header(key, header, node): cell for header, cell in inner.items()}
        elif not isinstance(value, list):
            cells[key] = value
        elif any(isinstance(each, dict | list) for each in value):
            lists[key] = value
        elif value:
            cells[key] = "-".join(map(str, value))
    return cells, lists


def _nested_header(key: str, header: str, node: Record) -> str:
    """Return 'jockey name' for a jockey's name, but 'position' for a result's position."""
    bare = not column_of(f"{key} {header}") and column_of(header) and header not in node
    return header if bare and header.lower() not in ("name", "number", "no") else f"{key} {header}"


def _race_header(header: str) -> str:
    """Prefix a race's name, number or status, so that it is not taken for a runner's."""
    return f"race {header}" if column_of(header) in RUNNER_COLUMNS or header.lower() == "id" else header


def _column_of_key(key: str) -> str | None:
    """Return the column that a key is a value of, as in {"2024-04-03": {"1": [...]}}."""
    if re.fullmatch(r"\d{4}\D\d\d\D\d\d", key):
        return "date"
    return "race_no" if key.isdecimal() else "pool" if pool_named(key) else None
